"""Blur and noise. Labels stay as they are."""

from collections.abc import Callable
from functools import lru_cache, partial

import cv2
import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.draft import Draft
from synthgen.augment.fused.operation import BORDERS, Fused, Parameters, uniform
from synthgen.augment.fused.warps import rotation_matrices
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import INTERPOLATIONS, Ints, Sampling, warped
from synthgen.sample import Floats, Pixels
from synthgen.seeds import rng_for

LEAST_NOISE_STARTS = 2**19  # places in the bank at which an image's noise can begin


def _filter(draft: Draft, run: Callable[..., cv2.typing.MatLike], kernel_size: tuple[int, int], border: str) -> None:
    if border != "circular":
        draft.take(run(draft.image, borderType=BORDERS[border]))
        return
    # OpenCV's filters cannot wrap around.
    (height, width), (y, x) = draft.image.shape[:2], (taps // 2 for taps in kernel_size)
    wrapped = cv2.copyMakeBorder(draft.image, y, y, x, x, BORDERS[border])
    draft.take(run(wrapped)[y : y + height, x : x + width].copy())


def _gaussian_kernels(taps: int, sigmas: Floats) -> Floats:
    weights = np.exp(-0.5 * ((np.arange(taps) - taps // 2) / np.maximum(sigmas, 1e-3)[:, None]) ** 2)
    weights[weights < 1e-6] = 0  # too small to matter, and subnormal floats are slow
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def gaussian_blur(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    size = arguments["kernel_size"]
    down, across = (_gaussian_kernels(taps, drawn["sigma"]) for taps in size)
    for draft, x, y in zip(batch.settled(rows), across, down, strict=True):
        _filter(draft, partial(cv2.sepFilter2D, ddepth=-1, kernelX=x, kernelY=y), size, arguments["border_type"])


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


@lru_cache(maxsize=16)
def _noise_bank(mean: float, std: float, length: int) -> tuple[Pixels, Pixels]:
    """Noise as what to add and what to take away, because saturating uint8 arithmetic is the fastest there is."""
    normal = rng_for("noise bank", mean, std).standard_normal(length, np.float32)
    noise = np.rint(255 * (mean + std * normal))
    return noise.clip(0, 255).astype(np.uint8), (-noise).clip(0, 255).astype(np.uint8)


def draw_noise(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    return {"position": rng.random(len(sizes))}


def with_noise(image: Pixels, mean: float, std: float, position: float, spare: Pixels | None) -> Pixels:
    """Drawing fresh noise would cost more than all other steps together, so each image takes a stretch of a bank."""
    shape, count = image.shape, image.size
    length = 1 << (count + LEAST_NOISE_STARTS).bit_length()  # a power of two, so that sizes share banks
    gains, losses = _noise_bank(mean, std, length)
    start = int(position * (length - count))
    raised = cv2.add(image, gains[start : start + count].reshape(shape), spare)
    return cv2.subtract(raised, losses[start : start + count].reshape(shape), raised)


def add_noise(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    for draft, position in zip(batch.settled(rows), drawn["position"].tolist(), strict=True):
        draft.take(with_noise(draft.image, arguments["mean"], arguments["std"], position, draft.spare()))


FUSED = {
    "RandomGaussianBlur": Fused(gaussian_blur, uniform(sigma="sigma")),
    "RandomBoxBlur": Fused(box_blur),
    "RandomMotionBlur": Fused(motion_blur, draw_motion),
    "RandomGaussianNoise": Fused(add_noise, draw_noise),
}
