"""Boxes laid on their image, and the stream of images whose boxes come from a list."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from synthgen.errors import InputError
from synthgen.sample import Floats, Objects, Pixels, Sample
from synthgen.sources.bad_files import BadFiles
from synthgen.sources.base import SourceOptions
from synthgen.sources.stream import FileStream

FARTHEST = 1e9  # no number in a label file is as large


def clipped(corners: ArrayLike, size: tuple[int, ...], image: str, place: Callable[[int], str]) -> Floats:
    """To an image of this width and height. One that misses it is refused, at the `place` of its row."""
    given = np.reshape(corners, (-1, 4))
    boxes = np.minimum(np.maximum(given, 0), size * 2).astype(np.float32)
    if (is_empty := boxes[:, 2:] <= boxes[:, :2]).any():
        row = int(is_empty.any(axis=1).argmax())
        x0, y0, x1, y1 = given[row].tolist()
        raise InputError(
            f"{place(row)}: the box from ({x0:g}, {y0:g}) to ({x1:g}, {y1:g}) holds nothing of {image}, "
            f"which is {size[0]}x{size[1]}."
        )
    return boxes


class Boxes(NamedTuple):
    """One image's."""

    where: str  # the file and line, for messages
    objects: Objects  # with labels into the source's own names
    are_shares: bool = False  # of the image's width and height


class BoxedFiles(FileStream):
    def __init__(self, options: SourceOptions, names: Sequence[str], boxes: Mapping[str, Boxes], bad: BadFiles) -> None:
        self.classes, self._ids = options.map_classes(names)
        checksums = bad.checksums(boxes)
        self.skipped = bad.settle()
        if not checksums:
            raise InputError(f"{options.path}: no labelled images are left.")
        super().__init__(options.path, list(checksums), list(checksums.values()))
        self._boxes = [boxes[file] for file in self.files]
        self.symmetry = options.symmetry(self.classes, self.root)

    def annotation(self, index: int) -> object:
        objects = self._boxes[index].objects.relabelled(self._ids)
        return objects.boxes.tobytes().hex(), objects.labels.tolist(), objects.attributes

    def labelled(self, index: int, image: Pixels) -> Sample:
        where, objects, are_shares = self._boxes[index]
        file, size, objects = self.files[index], image.shape[1::-1], objects.relabelled(self._ids)
        corners = objects.boxes * np.array(size * 2, np.float32) if are_shares else objects.boxes
        objects = Objects(clipped(corners, size, file, lambda _: where), objects.labels, objects.attributes)
        return Sample(image, objects=objects, provenance={"source": file})
