"""The types that everything else passes around."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]

IGNORE = 255


@dataclass(frozen=True, slots=True)
class Objects:
    """Boxes as pixel-edge x0, y0, x1, y1, each with a class id. Empty is an ordinary value."""

    boxes: Floats
    labels: NDArray[np.int64]

    def __post_init__(self) -> None:
        if self.boxes.shape != (len(self.labels), 4):
            raise ValueError(f"{len(self.labels)} labels need as many boxes, not an array of {self.boxes.shape}")


@dataclass(slots=True)
class Sample:
    """An RGB image (height, width, 3) and its labels, as ids into its stream's `classes`.

    Copies of a sample share their arrays, so nothing may change one in place.
    """

    image: Pixels
    label: int | None = None
    mask: Pixels | None = None
    objects: Objects | None = None
    provenance: Mapping[str, str | int] = field(default_factory=dict)
    augmentations: tuple[str, ...] = ()

    def shown(self) -> set[int]:
        """The classes that any of its labels name."""
        shown = set() if self.label is None else {self.label}
        if self.mask is not None:
            import cv2

            shown.update(np.flatnonzero(cv2.calcHist([self.mask], [0], None, [IGNORE], [0, IGNORE])).tolist())
        if self.objects is not None:
            shown.update(self.objects.labels.tolist())
        return shown


@dataclass(frozen=True)
class Symmetry:
    """What a class id becomes when its image is flipped. A class that is missing has no declared mirror image."""

    horizontal: Mapping[int, int] = field(default_factory=dict)
    vertical: Mapping[int, int] = field(default_factory=dict)


class Stream(ABC):
    """A source or a generator. The same index always gives the same sample."""

    classes: tuple[str, ...]
    digest: str  # changes whenever any sample would
    size: int | None = None  # None: endless
    symmetry: Symmetry = Symmetry()

    @abstractmethod
    def take(self, indices: Iterable[int]) -> Iterator[Sample]: ...
