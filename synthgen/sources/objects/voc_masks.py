"""Pascal VOC's class and object masks, saved with a palette or as colours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from synthgen.errors import InputError
from synthgen.sample import IGNORE, Instances, Pixels
from synthgen.sources.legend import Colour, Legend
from synthgen.sources.objects.records import Box, Corners
from synthgen.sources.objects.shapes import window
from synthgen.sources.objects.voc_rules import PALETTE, VOID_COLOUR
from synthgen.sources.segmentation.pixels import MaskFile, MaskReader
from synthgen.sources.segmentation.runs import Regions

_MOST = 0.5


def class_reader(count: int, colours: Mapping[Colour, int]) -> MaskReader:
    """Gives each pixel's position in a list of `count` classes."""
    numbers = colours or {colour: number for number, colour in enumerate(PALETTE[:count])}
    legend = Legend.listing(map(str, range(count)))
    legend = replace(legend, colours={VOID_COLOUR: None} | {colour: str(n) for colour, n in numbers.items()})
    return MaskReader(legend, {name: int(name) for name in legend.names})


@cache
def _object_reader() -> MaskReader:
    return class_reader(IGNORE, {})


def read_instances(
    mask: MaskFile, boxes: Sequence[Box], classes: Pixels | None, known: Sequence[str], is_in_order: bool
) -> tuple[Instances, list[Box]]:
    """In the original, k marks the XML file's k-th object. Other tools' numbers are matched by place and class.

    `boxes` are in pixels, and `is_in_order` says that the file's maker is known to number as the original does.
    Also gives the objects that only the masks know.
    """
    ids = _object_reader()(mask)
    regions = Regions(ids, classes, mask.path)
    found, areas = {}, {}
    for number, corners, votes in zip(regions.codes.tolist(), regions.boxes().tolist(), regions.votes(), strict=True):
        if 0 < number < IGNORE:
            name = known[votes[:IGNORE].argmax()] if classes is not None and votes[:IGNORE].any() else ""
            found[number], areas[number] = Box(name, tuple(corners), ""), votes.sum()

    def share(number: int, row: int) -> float:
        """How much of the region lies in the box, if their classes can agree."""
        if row >= len(boxes) or found[number].name not in ("", boxes[row].name):
            return 0
        return np.count_nonzero(ids[window(boxes[row].corners)] == number) / areas[number]

    rows = {number: number - 1 for number in found}
    is_trusted = is_in_order and max(found, default=0) <= len(boxes)
    if not is_trusted and not all(share(number, row) >= _MOST for number, row in rows.items()):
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
    numbers = np.array([rows.get(number, -1) + 1 for number in regions.codes.tolist()], np.uint16)
    return regions.spread(numbers), [found[number] for number in further]


def _distance(one: Corners, other: Corners) -> float:
    return sum(abs(a - b) for a, b in zip(one, other, strict=True))
