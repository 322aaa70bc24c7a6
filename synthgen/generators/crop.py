"""type: crop. Each box of a source as an image of its class."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field

from synthgen.component import Context, StreamOptions
from synthgen.errors import InputError, nearest
from synthgen.fields import Name
from synthgen.generators.base import merged_symmetry
from synthgen.sample import Pixels, Sample, Stream
from synthgen.seeds import digest
from synthgen.sources.stream import FileStream

VERSION = 1


class Crop(StreamOptions):
    """Cuts out a source's boxes, each as a sample of its class. Crowds are left out."""

    labels: ClassVar[frozenset[str]] = frozenset({"label"})
    input_keys: ClassVar[tuple[str, ...]] = ("from",)
    input_labels: ClassVar[frozenset[str]] = frozenset({"objects"})
    essential: ClassVar[str] = "from"

    source: Name = Field(alias="from")
    """A source with boxes."""
    classes: Annotated[tuple[Name, ...], Field(min_length=1)] | None = None
    """The classes to cut out. The default is all."""
    margin: Annotated[float, Field(strict=True, ge=0, le=2)] = 0.1
    """What to keep around a box on each side, as a share of its size. It ends at the image's edge."""
    min_size: Annotated[float, Field(strict=True, ge=0)] = 0
    """Boxes whose shorter side has fewer pixels are left out."""

    def open(self, context: Context) -> Stream:
        if not isinstance(source := context.streams[self.source], FileStream):
            raise InputError(f"generators.{context.name}.from: should name a source, and '{self.source}' is not one.")
        return Crops(self, source, context.name)


class _Box(NamedTuple):
    image: int
    row: int
    name: str
    corners: list[float]


class Crops(Stream):
    def __init__(self, options: Crop, source: FileStream, name: str) -> None:
        self.source, self._margin = source, options.margin
        wanted = options.classes or source.classes
        for unknown in sorted(set(wanted) - set(source.classes)):
            hint = nearest(unknown, source.classes)
            raise InputError(f"generators.{name}.classes: '{options.source}' has no class '{unknown}'. {hint}")
        self._boxes = [
            box
            for box in _single_objects(source)
            if box.name in wanted and _shorter_side(box.corners) >= options.min_size
        ]
        if not self._boxes:
            raise InputError(
                f"generators.{name}: no box is left to cut out of the {source.size:,} images that a split reads of "
                f"'{options.source}', such as {source.files[0]}. Widen classes or min_size, or that split's share."
            )
        # A class without a box would be one that a generator fitted on these crops has never seen.
        present = {box.name for box in self._boxes}
        self.classes = tuple(name for name in dict.fromkeys(wanted) if name in present)
        self._ids = {name: number for number, name in enumerate(self.classes)}
        self.symmetry = merged_symmetry([source], self.classes)
        self.size = len(self._boxes)
        self.digest = digest(VERSION, source.digest, self.classes, options.margin, options.min_size)

    def take(self, indices: Iterable[int]) -> Iterator[Sample]:
        for image, boxes in itertools.groupby((self._boxes[index] for index in indices), lambda box: box.image):
            whole = self.source.read(image)
            for box in boxes:
                provenance = {**whole.provenance, "box": box.row}
                yield Sample(self._cut(whole.image, box.corners), self._ids[box.name], provenance=provenance)

    def _cut(self, image: Pixels, corners: list[float]) -> Pixels:
        x0, y0, x1, y1 = corners
        return image[self._span(y0, y1), self._span(x0, x1)].copy()

    def _span(self, start: float, stop: float) -> slice:
        """Every pixel that the box and its margin touch, rounding errors aside."""
        margin = (stop - start) * self._margin
        first = max(0, math.floor(start - margin + 0.01))
        return slice(first, max(first + 1, math.ceil(stop + margin - 0.01)))


def _single_objects(source: FileStream) -> Iterator[_Box]:
    for image in range(len(source.files)):
        objects = source.objects_of(image)
        assert objects is not None
        rows = zip(objects.labels.tolist(), objects.boxes.tolist(), objects.attribute("crowd"), strict=True)
        for row, (label, corners, is_crowd) in enumerate(rows):
            if not is_crowd:
                yield _Box(image, row, source.classes[label], corners)


def _shorter_side(corners: list[float]) -> float:
    return min(corners[2] - corners[0], corners[3] - corners[1])
