"""Images whose boxes come from a list."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from synthgen.errors import InputError
from synthgen.images import read_image
from synthgen.sample import Objects, Pixels, Sample
from synthgen.sources.bad_files import BadFiles, readable_checksums
from synthgen.sources.base import FileStream, SourceOptions


class Boxes(NamedTuple):
    """One image's."""

    where: str  # the file and line, for messages
    objects: Objects  # with labels into the source's own names
    are_shares: bool = False  # of the image's width and height


class BoxedFiles(FileStream):
    def __init__(self, options: SourceOptions, names: Sequence[str], boxes: Mapping[str, Boxes], bad: BadFiles) -> None:
        self.classes, self._ids = options.map_classes(names)
        checksums = readable_checksums(options.path, boxes, bad)
        self.skipped = bad.settle()
        if not checksums:
            raise InputError(f"{options.path}: no labelled images are left.")
        super().__init__(options.path, list(checksums), list(checksums.values()))
        self._boxes = [boxes[file] for file in self.files]
        self.symmetry = options.symmetry(self.classes, self.root)
        self.digest = self.content_digest()

    def annotation(self, index: int) -> object:
        objects = self._boxes[index].objects.relabelled(self._ids)
        return objects.boxes.tobytes().hex(), objects.labels.tolist(), objects.attributes

    def read(self, index: int) -> Sample:
        return self.labelled(index, read_image(self.root / self.files[index]))

    def labelled(self, index: int, image: Pixels) -> Sample:
        where, objects, are_shares = self._boxes[index]
        file, (height, width) = self.files[index], image.shape[:2]
        objects, limits = objects.relabelled(self._ids), np.array([width, height] * 2, np.float32)
        boxes = np.clip(objects.boxes * limits if are_shares else objects.boxes, 0, limits)
        if (empty := (boxes[:, 2:] <= boxes[:, :2]).any(axis=1)).any():
            corners = ", ".join(f"{corner:g}" for corner in objects.boxes[empty][0])
            raise InputError(f"{where}: the box {corners} holds none of {file}, which is {width}x{height}.")
        return Sample(image, objects=Objects(boxes, objects.labels, objects.attributes), provenance={"source": file})
