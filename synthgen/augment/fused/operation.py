"""The shape of an operation that runs on uint8 pixels without torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import Ints

Parameters = Mapping[str, Any]  # one row a sample, under kornia's names where it has them
Draw = Callable[[Arguments, Ints, np.random.Generator], Parameters]  # given heights and widths
Apply = Callable[[Batch, Rows, Arguments, Parameters], None]

BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "reflect": cv2.BORDER_REFLECT_101,
    "replicate": cv2.BORDER_REPLICATE,
    "circular": cv2.BORDER_WRAP,
}


def uniform(**argument_by_parameter: str) -> Draw:
    """Draws each parameter evenly from the range in the argument that it names."""

    def draw(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
        ranges = {name: arguments[argument] for name, argument in argument_by_parameter.items()}
        return {name: rng.uniform(low, high, len(sizes)) for name, (low, high) in ranges.items()}

    return draw


@dataclass(frozen=True)
class Fused:
    """Drawing is apart from applying, so that tests can hold each of them to kornia."""

    apply: Apply
    draw: Draw = lambda arguments, sizes, rng: {}
    allowed: Callable[[Batch, Rows], Rows] = lambda batch, rows: rows


def levels(colour: tuple[float, ...]) -> tuple[float, ...]:
    """kornia gives colours from 0 to 1."""
    return tuple(round(255 * channel) for channel in colour)
