"""Uneven light: a smooth field that is added to every channel, or taken from it."""

from collections.abc import Iterable

import cv2
import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.fused.operation import Fused, Parameters, uniform
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import Ints
from synthgen.sample import Floats

# The directions in which light can grow, as (down, right).
TO_AN_EDGE = ((1, 0), (-1, 0), (0, 1), (0, -1))
TO_A_CORNER = ((1, 1), (1, -1), (-1, 1), (-1, -1))

_draw_strength = uniform(gain="gain", sign="sign")


def _light(batch: Batch, rows: Rows, drawn: Parameters, fields: Iterable[Floats]) -> None:
    """Each field is stretched to run from 0 to its gain."""
    for draft, field, gain, sign in zip(batch.settled(rows), fields, drawn["gain"], drawn["sign"], strict=True):
        light = cv2.cvtColor(cv2.normalize(field, None, 0, 255 * gain, cv2.NORM_MINMAX, cv2.CV_8U), cv2.COLOR_GRAY2RGB)
        draft.take((cv2.add if sign >= 0 else cv2.subtract)(draft.image, light, light))


def _ramp_towards(directions: tuple[tuple[int, int], ...]) -> Fused:
    def draw(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
        return {**_draw_strength(arguments, sizes, rng), "slopes": rng.choice(directions, len(sizes))}

    def apply(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
        shapes = zip(batch.sizes(rows).tolist(), drawn["slopes"].tolist(), strict=True)
        _light(batch, rows, drawn, (np.add.outer(*map(_ramp, size, slopes)) for size, slopes in shapes))

    return Fused(apply, draw)


def _ramp(length: int, slope: int) -> Floats:
    return np.arange(length, dtype=np.float32) * (slope / max(length - 1, 1))


def draw_spot(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    ranges = {name: arguments[name] for name in ("center", "sigma")}
    shape = {name: rng.uniform(low, high, sizes.shape) * sizes for name, (low, high) in ranges.items()}
    return {**_draw_strength(arguments, sizes, rng), **shape}


def spot(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    shapes = zip(batch.sizes(rows).tolist(), drawn["center"].tolist(), drawn["sigma"].tolist(), strict=True)
    _light(batch, rows, drawn, (np.outer(*map(_bell, *shape)) for shape in shapes))


def _bell(length: int, centre: float, sigma: float) -> Floats:
    squares = np.square(np.arange(length, dtype=np.float32) + (0.5 - centre))
    return np.exp((squares - squares.min()) / (-2 * max(sigma, 1e-3) ** 2))


FUSED = {
    "RandomGaussianIllumination": Fused(spot, draw_spot),
    "RandomLinearIllumination": _ramp_towards(TO_AN_EDGE),
    "RandomLinearCornerIllumination": _ramp_towards(TO_A_CORNER),
}
