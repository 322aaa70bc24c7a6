"""Pascal VOC's class and object masks, saved with a palette or as colours."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from synthgen.errors import InputError
from synthgen.images import opened
from synthgen.sample import IGNORE
from synthgen.sources.objects.records import Box, Corners, Size
from synthgen.sources.objects.shapes import VOID, Painted, window

Colour = tuple[int, ...]
Ids = NDArray[np.int32]

# The devkit deals an id's bits to red, green and blue in turn, from the highest bit down.
PALETTE: list[Colour] = [
    tuple(sum((number >> (3 * step + channel) & 1) << (7 - step) for step in range(3)) for channel in range(3))
    for number in range(256)
]
VOID_COLOUR = PALETTE[IGNORE]


def empty(size: Size) -> Painted:
    return Painted(np.zeros(size[::-1], np.uint16), np.zeros(size[::-1], np.int32))


def read_classes(path: Path, size: Size, count: int, colours: Mapping[Colour, int]) -> Ids:
    ids = _read(path, size, colours)
    if ids.max() >= count:
        raise InputError(f"{path}: holds the id {ids.max()}, but the class list ends at {count - 1}.")
    return ids


def read_instances(
    path: Path, size: Size, names: Sequence[str], corners: Sequence[Corners], classes: Ids | None, known: Sequence[str]
) -> Painted:
    """In the original, k marks the XML file's k-th object. Other tools' numbers are matched by place and class."""
    ids = np.maximum(_read(path, size, {colour: number for number, colour in enumerate(PALETTE[:IGNORE])}), 0)
    found = {number: _region(ids == number, classes, known) for number in np.unique(ids).tolist() if number}

    def fits(number: int, row: int) -> bool:
        region = found[number]
        is_inside = 2 * np.count_nonzero(ids[window(corners[row])] == number) >= region.attributes["pixels"]
        return is_inside and region.name in ("", names[row])

    rows = {number: number - 1 for number in found}
    if not all(row < len(names) and fits(number, row) for number, row in rows.items()):
        rows = {}
        choices = [(number, row) for number in found for row in range(len(names)) if fits(number, row)]
        for number, row in sorted(choices, key=lambda pair: _distance(found[pair[0]].corners, corners[pair[1]])):
            if number not in rows and row not in rows.values():
                rows[number] = row
    further = [number for number in found if number not in rows]
    for position, number in enumerate(further):
        if not found[number].name:
            raise InputError(f"{path}: the object {number} lies in no box, and no class mask says what it is.")
        rows[number] = len(names) + position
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


def _read(path: Path, size: Size, colours: Mapping[Colour, int]) -> Ids:
    values = read_mask_file(path, size)
    if values.ndim == 2:
        return np.where(values == IGNORE, VOID, values).astype(np.int32)
    packed, places = np.unique(values[..., :3] @ (1 << 16, 1 << 8, 1), return_inverse=True)
    ids = []
    for colour in (tuple(value.to_bytes(3)) for value in packed.tolist()):
        if colour not in colours and colour != VOID_COLOUR:
            raise InputError(f"{path}: holds the colour {colour}, which neither VOC nor labelmap.txt has.")
        ids.append(colours.get(colour, VOID))
    return np.array(ids, np.int32).take(places).reshape(size[::-1])


def read_mask_file(path: Path, size: Size) -> NDArray[np.int32]:
    """Ids as (height, width), or colours as (height, width, channels)."""
    with opened(path) as image:
        if image.size != size:
            raise InputError(f"{path}: the mask is {image.width}x{image.height}, but its image {size[0]}x{size[1]}.")
        return np.asarray(image.getchannel(0) if image.mode in ("LA", "PA") else image).astype(np.int32)
