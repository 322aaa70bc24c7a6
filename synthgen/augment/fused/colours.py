"""Colour changes. Most are 4 x 4 matrices on (red, green, blue, 1), which the batch multiplies together."""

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
# In whole turns. Up to here ColorJitter lets a rotation stand in for the shift in HSV, which costs several passes.
SMALL_HUE_SHIFT = 0.025
STRIP_PIXELS = 1 << 14  # whose floats stay in the CPU's cache
JITTER_STEPS = ("brightness", "contrast", "saturation", "hue")  # as kornia numbers them
CONTRAST, HUE = JITTER_STEPS.index("contrast"), JITTER_STEPS.index("hue")


def colour_matrices(weights: Reals, offsets: Reals | float = 0.0, *, count: int) -> Reals:
    matrices = np.zeros((count, 4, 4))
    matrices[:, :3, :3], matrices[:, :3, 3], matrices[:, 3, 3] = weights, offsets, 1
    return matrices


def _scalings(factors: Reals) -> Reals:
    return colour_matrices(factors[:, None, None] * IDENTITY, count=len(factors))


def _blends_with_grey(factors: Reals) -> Reals:
    shares = factors[:, None, None]
    return colour_matrices(shares * IDENTITY + (1 - shares) * LUMA, count=len(factors))


def _hue_rotations(turns: Reals) -> Reals:
    angles = 2 * np.pi * turns[:, None, None]
    rotations = IDENTITY + np.sin(angles) * HUE_TANGENT + (1 - np.cos(angles)) * (HUE_TANGENT @ HUE_TANGENT)
    return colour_matrices(rotations, count=len(turns))


def _shift_hues_in_hsv(batch: Batch, rows: Rows, turns: Reals) -> None:
    for draft, turn in zip(batch.settled(rows), turns.tolist(), strict=True):
        draft.take(_changed_in_hsv(draft.image, turn=turn))


def _changed_in_hsv(image: Pixels, turn: float = 0, saturation: float = 1) -> Pixels:
    """In floats, because 8-bit HSV alone moves colours by several levels."""
    result, rows = np.empty(image.shape, np.uint8), max(STRIP_PIXELS // image.shape[1], 1)
    for top in range(0, len(image), rows):
        pixels = image[top : top + rows].astype(np.float32)
        cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV, pixels)
        if turn:
            hues = pixels[..., 0] + 360 * (turn % 1)
            pixels[..., 0] = hues - np.float32(360) * (hues >= 360)
        if saturation != 1:
            pixels[..., 1] = np.minimum(pixels[..., 1] * saturation, 1)
        cv2.convertScaleAbs(cv2.cvtColor(pixels, cv2.COLOR_HSV2RGB, pixels), result[top : top + rows])
    return result


def draw_jitter(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    factors = uniform(**{f"{name}_factor": name for name in JITTER_STEPS})(arguments, sizes, rng)
    orders = np.tile(arguments["order"] or range(len(JITTER_STEPS)), (len(sizes), 1))
    return {**factors, "order": orders if arguments["order"] else rng.permuted(orders, axis=1)}


def jitter(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    """Goes through the samples' orders side by side: everyone's first step, then everyone's second."""
    gains, contrasts, saturations, turns = (drawn[f"{name}_factor"] for name in JITTER_STEPS)
    steps = np.stack([_scalings(gains), _scalings(contrasts), _blends_with_grey(saturations), _hue_rotations(turns)])
    changes = np.stack([gains != 1, contrasts != 1, saturations != 1, turns != 0])
    everyone = np.arange(len(rows))
    for due in drawn["order"].T:
        matrices, changing = steps[due, everyone], changes[due, everyone]
        around_mean = changing & (due == CONTRAST)
        mean_greys = batch.mean_colours(rows[around_mean]) @ LUMA
        matrices[around_mean, :3, 3] = ((1 - contrasts[around_mean]) * mean_greys)[:, None]
        in_hsv = (due == HUE) & (np.abs(turns) > SMALL_HUE_SHIFT)
        _shift_hues_in_hsv(batch, rows[in_hsv], turns[in_hsv])
        linear = changing & ~in_hsv
        # A small rotation leaves the range by too little to be worth a pass of its own.
        batch.recolour(rows[linear], matrices[linear], clip=due[linear] != HUE)


def brightness(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    # On its own, kornia's brightness adds; in ColorJitter it multiplies.
    offsets = 255 * (drawn["brightness_factor"][:, None] - 1)
    batch.recolour(rows, colour_matrices(IDENTITY, offsets, count=len(rows)), arguments["clip_output"])


def contrast(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    # On its own, kornia's contrast multiplies; in ColorJitter it blends with the mean.
    batch.recolour(rows, _scalings(drawn["contrast_factor"]), arguments["clip_output"])


def saturation(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    for draft, factor in zip(batch.settled(rows), drawn["saturation_factor"].tolist(), strict=True):
        draft.take(_changed_in_hsv(draft.image, saturation=factor))


def hue(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    _shift_hues_in_hsv(batch, rows, drawn["hue_factor"])


def jiggle(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    """ColorJitter's draws, through the steps as they work on their own."""
    for due in drawn["order"].T:
        for number, step in enumerate((brightness, contrast, saturation, hue)):
            factors = drawn[key := f"{JITTER_STEPS[number]}_factor"]
            chosen = (due == number) & (factors != (0 if number == HUE else 1))
            step(batch, rows[chosen], {"clip_output": True}, {key: factors[chosen]})


def grayscale(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    batch.recolour(rows, colour_matrices(np.array(arguments["rgb_weights"] or LUMA), count=len(rows)))


def invert(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    batch.recolour(rows, colour_matrices(-IDENTITY, 255 * arguments["max_val"], count=len(rows)))


FUSED = {
    "ColorJitter": Fused(jitter, draw_jitter),
    "ColorJiggle": Fused(jiggle, draw_jitter),
    "RandomBrightness": Fused(brightness, uniform(brightness_factor="brightness")),
    "RandomContrast": Fused(contrast, uniform(contrast_factor="contrast")),
    "RandomSaturation": Fused(saturation, uniform(saturation_factor="saturation")),
    "RandomHue": Fused(hue, uniform(hue_factor="hue")),
    "RandomGrayscale": Fused(grayscale),
    "RandomInvert": Fused(invert),
}
