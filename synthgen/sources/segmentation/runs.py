"""Masks by their runs of equal pixels, of which a frame has a hundred times fewer than pixels."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.errors import InputError
from synthgen.sample import IGNORE, MAX_INSTANCES, Instances, Pixels
from synthgen.sources.legend import Colour

Codes = NDArray[Any]  # whole numbers, one a pixel, or three for a colour


def packed(colours: Codes) -> Codes:
    """One number a colour."""
    return colours[..., 0].astype(np.int64) << 32 | colours[..., 1].astype(np.int64) << 16 | colours[..., 2]


def unpacked(colour: int) -> Colour:
    return colour >> 32, colour >> 16 & 0xFFFF, colour & 0xFFFF


class Runs:
    """The stretches of a row in which none of these layers changes."""

    def __init__(self, *layers: Codes) -> None:
        self._shape = layers[0].shape[:2]
        is_start = np.zeros(self._shape, bool)
        is_start[:, 0] = True
        for layer in layers:
            if layer.ndim == 3:  # four channels compare as one number
                layer = cv2.cvtColor(layer, cv2.COLOR_RGB2RGBA).view(f"u{4 * layer.itemsize}")[..., 0]
            is_start[:, 1:] |= layer[:, 1:] != layer[:, :-1]
        starts = np.flatnonzero(is_start)
        self.rows, self.columns = np.divmod(starts, self._shape[1])
        self.lengths = np.diff(starts, append=is_start.size)

    def of(self, layer: Codes) -> Codes:
        """Each run's value."""
        return layer[self.rows, self.columns]

    def codes(self, layer: Codes) -> Codes:
        """Each run's id, or its colour `packed`."""
        return packed(self.of(layer)) if layer.ndim == 3 else self.of(layer).astype(np.int64)

    def spread(self, values: Codes) -> Codes:
        """The mask with these values, one a run."""
        return np.repeat(values, self.lengths).reshape(self._shape)


def present(layer: Codes) -> list[int]:
    return np.unique(Runs(layer).codes(layer)).tolist()


class Regions:
    """The pixels of each code in an instance mask, in the order of the codes. `classes` is the class mask below."""

    def __init__(self, instances: Codes, classes: Pixels | None, owner: object) -> None:
        self._runs = runs = Runs(instances) if classes is None else Runs(instances, classes)
        self._classes = np.zeros(len(runs.lengths), np.uint8) if classes is None else runs.of(classes)
        self.codes, self._owners = np.unique(runs.codes(instances), return_inverse=True)
        if (count := np.count_nonzero(self.codes)) > MAX_INSTANCES:
            raise InputError(f"{owner}: {count:,} instances, over the limit of {MAX_INSTANCES:,}.")

    def boxes(self) -> NDArray[np.intp]:
        runs, order = self._runs, np.argsort(self._owners, kind="stable")
        firsts = np.searchsorted(self._owners[order], np.arange(len(self.codes)))
        corners = np.column_stack([runs.columns, runs.rows, runs.columns + runs.lengths, runs.rows + 1])[order]
        return np.hstack([np.minimum.reduceat(corners[:, :2], firsts), np.maximum.reduceat(corners[:, 2:], firsts)])

    def votes(self) -> NDArray[np.int32]:
        """(regions, 256): how many of a region's pixels each class has, void included."""
        votes = np.zeros((len(self.codes), IGNORE + 1), np.int32)
        np.add.at(votes, (self._owners, self._classes), self._runs.lengths.astype(np.int32))
        return votes

    def spread(self, values: Codes) -> Codes:
        """The mask with these values, one a region."""
        return self._runs.spread(values[self._owners])

    def numbered(self, chosen: NDArray[np.intp]) -> Instances:
        """The mask in which k marks the k-th of these regions."""
        numbers = np.zeros(len(self.codes), np.uint16)
        numbers[chosen] = np.arange(1, len(chosen) + 1)
        return self.spread(numbers)
