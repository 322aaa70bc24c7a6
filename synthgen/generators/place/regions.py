"""A frame's real objects, however they are labelled."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from synthgen.generators.canvas import Flags
from synthgen.sample import Floats, Pixels, Sample


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, flags: Flags, left: int = 0, top: int = 0) -> "Box":
        x, y, width, height = cv2.boundingRect(flags.view(np.uint8))
        return cls(left + x, top + y, left + x + width, top + y + height)

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def at(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, margin: int) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def within(self, outer: "Box") -> "Box":
        """In the coordinates of `outer`."""
        return Box(self.left - outer.left, self.top - outer.top, self.right - outer.left, self.bottom - outer.top)

    def __and__(self, other: "Box") -> "Box":
        """Without width or height if they do not meet."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, top, max(left, min(self.right, other.right)), max(top, min(self.bottom, other.bottom)))

    def touches_edge_of(self, frame: "Box") -> bool:
        return self.grown(1) & frame != self.grown(1)

    def meets(self, other: "Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )


@dataclass(frozen=True)
class Region:
    label: int
    box: Box
    pixels: Flags | None  # within the box, if its outline is known
    row: int | None = None  # of the sample's boxes
    is_flawed: bool = False  # its source calls it a crowd, truncated or occluded

    def over(self, window: Box) -> Flags:
        """Its pixels, or else its box, in a window."""
        flags, both = np.zeros((window.height, window.width), bool), self.box & window
        if both.area:
            flags[both.within(window).at] = True if self.pixels is None else self.pixels[both.within(self.box).at]
        return flags


def frame_box(image: Pixels | Floats) -> Box:
    return Box(0, 0, image.shape[1], image.shape[0])


def regions_of(sample: Sample, labels: Iterable[int]) -> list[Region]:
    """Every box, then each connected piece of these classes in the mask that no box of its class accounts for."""
    boxed = list(_boxed(sample))
    return boxed + [region for label in labels for region in _pieces(sample.mask, label, boxed)]


def _boxed(sample: Sample) -> Iterator[Region]:
    if (objects := sample.objects) is None:
        return
    flaws = [objects.attribute(name) for name in ("crowd", "truncated", "occluded", "truncation", "occlusion")]
    for row, (label, corners) in enumerate(zip(objects.labels.tolist(), objects.boxes.round().tolist(), strict=True)):
        box, pixels = Box(*map(int, corners)) & frame_box(sample.image), None
        if objects.instances is not None:
            pixels = objects.instances[box.at] == row + 1
        elif sample.mask is not None:
            pixels = sample.mask[box.at] == label
        outline = pixels if pixels is not None and pixels.any() else None
        yield Region(label, box, outline, row, any(values[row] > 0 for values in flaws))


def _pieces(mask: Pixels | None, label: int, boxed: list[Region]) -> Iterator[Region]:
    if mask is None:
        return
    flags = mask == label
    for region in boxed:
        if region.label == label:
            flags[(region.box.grown(1) & frame_box(mask)).at] = False
    if not (span := Box.around(flags)).area:
        return
    _, numbers, facts, _ = cv2.connectedComponentsWithStats(flags[span.at].view(np.uint8))
    for number, (x, y, width, height, _) in enumerate(facts[1:].tolist(), 1):
        box = Box(span.left + x, span.top + y, span.left + x + width, span.top + y + height)
        yield Region(label, box, numbers[box.within(span).at] == number)
