"""Pascal VOC's class and object masks, saved with a palette or as colours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from synthgen.errors import InputError
from synthgen.sample import IGNORE
from synthgen.sources.legend import Colour, Legend
from synthgen.sources.objects.records import Box, Corners, Size
from synthgen.sources.objects.shapes import VOID, Painted, window
from synthgen.sources.objects.voc_rules import PALETTE, VOID_COLOUR
from synthgen.sources.segmentation.pixels import MaskFile, MaskReader

Ids = NDArray[np.int32]

_MOST = 0.5


def empty(size: Size) -> Painted:
    return Painted(np.zeros(size[::-1], np.uint16), np.zeros(size[::-1], np.int32))


def class_reader(count: int, colours: Mapping[Colour, int]) -> MaskReader:
    """Gives each pixel's position in a list of `count` classes."""
    if count > IGNORE:
        raise InputError(f"The source lists {count} classes, but a mask holds at most {IGNORE}.")
    numbers = colours or {colour: number for number, colour in enumerate(PALETTE[:count])}
    legend = Legend.listing(map(str, range(count)))
    legend = replace(legend, colours={VOID_COLOUR: None} | {colour: str(n) for colour, n in numbers.items()})
    return MaskReader(legend, {name: int(name) for name in legend.names})


def read_ids(reader: MaskReader, mask: MaskFile) -> Ids:
    ids = reader(mask).astype(np.int32)
    ids[ids == IGNORE] = VOID
    return ids


@cache
def _object_reader() -> MaskReader:
    return class_reader(IGNORE, {})


def read_instances(
    mask: MaskFile, boxes: Sequence[Box], classes: Ids | None, known: Sequence[str], is_in_order: bool
) -> Painted:
    """In the original, k marks the XML file's k-th object. Other tools' numbers are matched by place and class.

    `boxes` are in pixels, and `is_in_order` says that the file's maker is known to number as the original does.
    """
    ids = np.maximum(read_ids(_object_reader(), mask), 0)
    if is_in_order and ids.max() <= len(boxes):
        return Painted(ids.astype(np.uint16), classes)
    found = {number: _region(ids == number, classes, known) for number in np.unique(ids).tolist() if number}

    def share(number: int, row: int) -> float:
        """How much of the region lies in the box, if their classes can agree."""
        if row >= len(boxes) or found[number].name not in ("", boxes[row].name):
            return 0
        return np.count_nonzero(ids[window(boxes[row].corners)] == number) / found[number].attributes["pixels"]

    rows = {number: number - 1 for number in found}
    if not all(share(number, row) >= _MOST for number, row in rows.items()):
        # A mask may spill far out of its box, so the box of its own number needs only to touch it.
        choices = {(number, row) for number, row in rows.items() if share(number, row)}
        choices |= {(number, row) for number in found for row in range(len(boxes)) if share(number, row) >= _MOST}
        rows = {}
        for _, number, row in sorted((_distance(found[n].corners, boxes[r].corners), n, r) for n, r in choices):
            if number not in rows and row not in rows.values():
                rows[number] = row
    further = [number for number in found if number not in rows]
    for position, number in enumerate(further):
        if not found[number].name:
            raise InputError(f"{mask.path}: the object {number} lies in no box, and no class mask says what it is.")
        rows[number] = len(boxes) + position
    numbers = np.zeros(ids.max() + 1, np.uint16)
    numbers[list(rows)] = [row + 1 for row in rows.values()]
    return Painted(numbers.take(ids), classes, [Box(found[n].name, found[n].corners, "") for n in further])


def _region(pixels: NDArray[np.bool_], classes: Ids | None, known: Sequence[str]) -> Box:
    """Its extent, and the class of most of it."""
    rows, columns = (np.flatnonzero(pixels.any(axis=axis)).tolist() for axis in (1, 0))
    votes = np.empty(0, np.int32) if classes is None else classes[pixels & (classes != VOID)]
    name = known[int(np.bincount(votes).argmax())] if len(votes) else ""
    return Box(name, (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1), "", {"pixels": np.count_nonzero(pixels)})


def _distance(one: Corners, other: Corners) -> float:
    return sum(abs(a - b) for a, b in zip(one, other, strict=True))
