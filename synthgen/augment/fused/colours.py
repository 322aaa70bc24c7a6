"""Colour changes. Most are 4 x 4 matrices on (red, green, blue, 1), which the batch multiplies together."""

from collections.abc import Callable

import cv2
import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.fused.operation import Fused, Parameters, uniform
from synthgen.augment.outlines import Reals
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import Ints
from synthgen.sample import Pixels

LUMA = np.array([0.299, 0.587, 0.114])
IDENTITY = np.eye(3)
# Turns about the grey axis: red towards green, green towards blue.
HUE_TANGENT = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / np.sqrt(3)
# In whole turns. Up to here a rotation stands in for the shift in HSV, which costs several passes.
SMALL_HUE_SHIFT = 0.025


def _matrices(weights: Reals, offsets: Reals | float = 0.0, *, count: int) -> Reals:
    matrices = np.zeros((count, 4, 4))
    matrices[:, :3, :3], matrices[:, :3, 3], matrices[:, 3, 3] = weights, offsets, 1
    return matrices


def _scale(batch: Batch, rows: Rows, factors: Reals, clip: bool = True) -> None:
    batch.recolour(rows, _matrices(factors[:, None, None] * IDENTITY, count=len(rows)), clip)


def _blend_with_mean(batch: Batch, rows: Rows, factors: Reals) -> None:
    offsets = (1 - factors) * (batch.mean_colours(rows) @ LUMA)
    batch.recolour(rows, _matrices(factors[:, None, None] * IDENTITY, offsets[:, None], count=len(rows)))


def _blend_with_grey(batch: Batch, rows: Rows, factors: Reals) -> None:
    shares = factors[:, None, None]
    batch.recolour(rows, _matrices(shares * IDENTITY + (1 - shares) * LUMA, count=len(rows)))


def _shift_hue(batch: Batch, rows: Rows, turns: Reals) -> None:
    small = np.abs(turns) <= SMALL_HUE_SHIFT
    angles = 2 * np.pi * turns[small, None, None]
    rotations = IDENTITY + np.sin(angles) * HUE_TANGENT + (1 - np.cos(angles)) * (HUE_TANGENT @ HUE_TANGENT)
    batch.recolour(rows[small], _matrices(rotations, count=len(rotations)), clip=False)
    for draft, turn in zip(batch.settled(rows[~small]), turns[~small].tolist(), strict=True):
        draft.take(_changed_in_hsv(draft.image, turn=turn))


def _changed_in_hsv(image: Pixels, turn: float = 0, saturation: float = 1) -> cv2.typing.MatLike:
    # In floats, because 8-bit HSV alone moves colours by several levels.
    pixels = image.astype(np.float32)
    cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV, pixels)
    if turn:
        hues = pixels[..., 0] + 360 * (turn % 1)
        pixels[..., 0] = hues - np.float32(360) * (hues >= 360)
    if saturation != 1:
        pixels[..., 1] = np.minimum(pixels[..., 1] * saturation, 1)
    return cv2.convertScaleAbs(cv2.cvtColor(pixels, cv2.COLOR_HSV2RGB, pixels))


# In the order by which kornia numbers them: the argument, the value that changes nothing, and the change.
JITTER_STEPS: tuple[tuple[str, float, Callable[[Batch, Rows, Reals], None]], ...] = (
    ("brightness", 1, _scale),
    ("contrast", 1, _blend_with_mean),
    ("saturation", 1, _blend_with_grey),
    ("hue", 0, _shift_hue),
)


def draw_jitter(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    factors = uniform(**{f"{name}_factor": name for name, _, _ in JITTER_STEPS})(arguments, sizes, rng)
    orders = np.tile(arguments["order"] or range(len(JITTER_STEPS)), (len(sizes), 1))
    return {**factors, "order": orders if arguments["order"] else rng.permuted(orders, axis=1)}


def jitter(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    for due in drawn["order"].T:
        for number, (name, neutral, change) in enumerate(JITTER_STEPS):
            factors = drawn[f"{name}_factor"]
            if (chosen := (due == number) & (factors != neutral)).any():
                change(batch, rows[chosen], factors[chosen])


def brightness(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    # On its own, kornia's brightness adds; in ColorJitter it multiplies.
    offsets = 255 * (drawn["brightness_factor"][:, None] - 1)
    batch.recolour(rows, _matrices(IDENTITY, offsets, count=len(rows)), arguments["clip_output"])


def contrast(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    # On its own, kornia's contrast multiplies; in ColorJitter it blends with the mean.
    _scale(batch, rows, drawn["contrast_factor"], arguments["clip_output"])


def saturation(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    for draft, factor in zip(batch.settled(rows), drawn["saturation_factor"].tolist(), strict=True):
        draft.take(_changed_in_hsv(draft.image, saturation=factor))


def hue(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    _shift_hue(batch, rows, drawn["hue_factor"])


def gamma(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    curves = drawn["gain_factor"][:, None] * np.linspace(0, 1, 256) ** drawn["gamma_factor"][:, None]
    for draft, table in zip(batch.settled(rows), np.rint(255 * curves.clip(0, 1)).astype(np.uint8), strict=True):
        draft.take(cv2.LUT(draft.image, table, draft.spare()))


def grayscale(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    batch.recolour(rows, _matrices(np.array(arguments["rgb_weights"] or LUMA), count=len(rows)))


def shift_channels(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    offsets = 255 * np.stack([drawn[f"{channel}_shift"] for channel in "rgb"], axis=1)
    batch.recolour(rows, _matrices(IDENTITY, offsets, count=len(rows)))


def invert(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    batch.recolour(rows, _matrices(-IDENTITY, 255 * arguments["max_val"], count=len(rows)))


FUSED = {
    "ColorJitter": Fused(jitter, draw_jitter),
    "RandomBrightness": Fused(brightness, uniform(brightness_factor="brightness")),
    "RandomContrast": Fused(contrast, uniform(contrast_factor="contrast")),
    "RandomSaturation": Fused(saturation, uniform(saturation_factor="saturation")),
    "RandomHue": Fused(hue, uniform(hue_factor="hue")),
    "RandomGamma": Fused(gamma, uniform(gamma_factor="gamma", gain_factor="gain")),
    "RandomGrayscale": Fused(grayscale),
    "RandomRGBShift": Fused(shift_channels, uniform(**{f"{c}_shift": f"{c}_shift_limit" for c in "rgb"})),
    "RandomInvert": Fused(invert),
}
