"""Curves from each level to another."""

import cv2
import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.fused.operation import Fused, Parameters, uniform
from synthgen.augment.outlines import Reals
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import Ints
from synthgen.sample import Floats, Pixels

LEVELS = np.linspace(0, 1, 256)


def _look_up(batch: Batch, rows: Rows, curves: Reals) -> None:
    for draft, table in zip(batch.settled(rows), np.rint(255 * curves.clip(0, 1)).astype(np.uint8), strict=True):
        draft.take(cv2.LUT(draft.image, table, draft.spare()))


def gamma(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    _look_up(batch, rows, drawn["gain_factor"][:, None] * LEVELS ** drawn["gamma_factor"][:, None])


def solarize(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    raised = (LEVELS + drawn["additions"][:, None]).clip(0, 1)
    _look_up(batch, rows, np.where(raised < drawn["thresholds"][:, None], raised, 1 - raised))


def draw_bits(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    low, high = arguments["bits"]
    reach = 0.5 if low % 1 == high % 1 == 0 else 0  # whole ends are as likely as the numbers between them
    return {"bits_factor": np.rint(rng.uniform(low - reach, high + reach, len(sizes))).astype(int)}


def posterize(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    for draft, bits in zip(batch.settled(rows), drawn["bits_factor"].tolist(), strict=True):
        draft.take(np.bitwise_and(draft.image, 256 - (256 >> bits), out=draft.spare()))


def _histograms(image: Pixels) -> list[Floats]:
    return [cv2.calcHist([image], [channel], None, [256], [0, 256]).ravel() for channel in range(3)]


def equalize(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    """Pillow's rule, as in kornia: the brightest level's own pixels do not count."""
    counts = np.array([_histograms(draft.image) for draft in batch.settled(rows)], np.int64)
    darker = counts.cumsum(axis=2) - counts
    steps = darker.max(axis=2, where=counts > 0, initial=0, keepdims=True) // 255
    curves = np.where(steps > 0, (darker + steps // 2) // steps.clip(1) / 255, LEVELS)
    _look_up(batch, rows, np.ascontiguousarray(curves.swapaxes(1, 2))[:, None])


def equalize_tiles(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    for draft, limit in zip(batch.settled(rows), drawn["clip_limit_factor"].tolist(), strict=True):
        height, width = size = draft.image.shape[:2]
        down, across = map(min, arguments["grid_size"], size)  # a tile is at least a pixel
        # OpenCV would pad both sides where only one needs it.
        padded = cv2.copyMakeBorder(draft.image, 0, -height % down, 0, -width % across, cv2.BORDER_REFLECT_101)
        clahe = cv2.createCLAHE(limit, (across, down))
        draft.take(cv2.merge([clahe.apply(channel)[:height, :width] for channel in cv2.split(padded)]))


FUSED = {
    "RandomGamma": Fused(gamma, uniform(gamma_factor="gamma", gain_factor="gain")),
    "RandomSolarize": Fused(solarize, uniform(thresholds="thresholds", additions="additions")),
    "RandomPosterize": Fused(posterize, draw_bits),
    "RandomEqualize": Fused(equalize),
    "RandomClahe": Fused(equalize_tiles, uniform(clip_limit_factor="clip_limit")),
}
