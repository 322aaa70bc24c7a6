"""Blurring and sharpening. Labels stay as they are."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.draft import Draft, UnfitImageError
from synthgen.augment.fused.operation import BORDERS, Fused, Parameters, uniform
from synthgen.augment.fused.warps import rotation_matrices
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import INTERPOLATIONS, Ints, Sampling, warped
from synthgen.sample import Floats, Pixels

LARGEST_OPENCV_MEDIAN = 255
CENTRE = np.pad([[1]], 1)


def _filter(draft: Draft, run: Callable[..., Pixels], kernel_size: tuple[int, int], border: str) -> None:
    if border == "circular":  # OpenCV's filters cannot wrap around
        _filter_padded(draft, run, kernel_size, border)
    else:
        draft.take(run(draft.image, borderType=BORDERS[border]))


def _filter_padded(draft: Draft, run: Callable[..., Pixels], kernel_size: tuple[int, int], border: str) -> None:
    (height, width), (y, x) = draft.image.shape[:2], (taps // 2 for taps in kernel_size)
    padded = cv2.copyMakeBorder(draft.image, y, y, x, x, BORDERS[border])
    draft.take(run(padded)[y : y + height, x : x + width].copy())


def gaussian_kernels(taps: int, sigmas: Floats) -> Floats:
    weights = np.exp(-0.5 * ((np.arange(taps) - taps // 2) / np.maximum(sigmas, 1e-3)[:, None]) ** 2)
    weights[weights < 1e-3] = 0  # too small to move a pixel by half a level
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def gaussian_blur(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    size = arguments["kernel_size"]
    down, across = (gaussian_kernels(taps, drawn["sigma"]) for taps in size)
    for draft, x, y in zip(batch.settled(rows), across, down, strict=True):
        run = partial(cv2.sepFilter2D, ddepth=-1, kernelX=x[x > 0], kernelY=y[y > 0])
        _filter(draft, run, size, arguments["border_type"])


def box_blur(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    # kornia averages whatever `normalized` says: there it only chooses between two ways to get the same result.
    size = arguments["kernel_size"]
    for draft in batch.settled(rows):
        _filter(draft, partial(cv2.blur, ksize=size[::-1]), size, arguments["border_type"])


def draw_motion(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    shortest, longest = arguments["kernel_size"]
    radii = rng.integers(shortest // 2, max(shortest // 2, (longest - 1) // 2), len(sizes), endpoint=True)
    lines = uniform(angle_factor="angle", direction_factor="direction")(arguments, sizes, rng)
    return {**lines, "ksize_factor": 2 * radii + 1}


def motion_blur(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    sampling = Sampling(INTERPOLATIONS[arguments["resample"]])
    lengths = drawn["ksize_factor"]
    turns = rotation_matrices({"degrees": drawn["angle_factor"]}, np.stack([lengths, lengths], axis=1))
    leads = (drawn["direction_factor"] + 1) / 2
    for draft, taps, turn, lead in zip(batch.settled(rows), lengths.tolist(), turns, leads.tolist(), strict=True):
        line = np.zeros((taps, taps), np.float32)
        line[taps // 2] = lead + (1 - 2 * lead) / (taps - 1) * np.arange(taps)
        kernel = warped(line, turn, sampling)
        run = partial(cv2.filter2D, ddepth=-1, kernel=kernel / kernel.sum())
        _filter(draft, run, (taps, taps), arguments["border_type"])


def median_blur(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    height, width = size = arguments["kernel_size"]
    if height == width <= LARGEST_OPENCV_MEDIAN:
        run = partial(cv2.medianBlur, ksize=width)
    else:
        from scipy.ndimage import median_filter

        run = partial(median_filter, size=(*size, 1))
    for draft in batch.settled(rows):
        if height // 2 > (sides := list(draft.image.shape[:2]))[0] or width // 2 > sides[1]:
            raise UnfitImageError(f"a kernel of {list(size)} is too large for an image of {sides}.")
        _filter_padded(draft, run, size, "reflect")


def sharpen(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    """Moves away from a smoothed image, whose rim is the image's own."""
    factors = drawn["sharpness"][:, None, None]
    kernels = factors * CENTRE + (1 - factors) * (1 + 4 * CENTRE) / 13
    for draft, kernel in zip(batch.settled(rows), kernels.astype(np.float32), strict=True):
        image = draft.image
        sharp = cv2.filter2D(image, -1, kernel)
        sharp[0], sharp[-1], sharp[:, 0], sharp[:, -1] = image[0], image[-1], image[:, 0], image[:, -1]
        draft.take(sharp)


FUSED = {
    "RandomGaussianBlur": Fused(gaussian_blur, uniform(sigma="sigma")),
    "RandomBoxBlur": Fused(box_blur),
    "RandomMotionBlur": Fused(motion_blur, draw_motion),
    "RandomMedianBlur": Fused(median_blur),
    "RandomSharpness": Fused(sharpen, uniform(sharpness="sharpness")),
}
