"""The types that everything else passes around."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Instances = NDArray[np.uint16]

IGNORE = 255
MAX_INSTANCES = 65535
TRANSPARENT, OPAQUE = 1, 2  # in a soiling map, where 0 is clean
ENTRY_STRIDE = 10**9  # each entry of a split reads its own range of an endless stream; fitting reads the first


class Attribute(NamedTuple):
    """A fact that each box may have."""

    unknown: bool | int | float | str | tuple[float, ...]  # its value where nothing says, which also gives its type
    needs_camera: bool = False  # it holds only while the image is the camera's own view


ATTRIBUTES = {
    "crowd": Attribute(False),  # a region to ignore, not one object: COCO's iscrowd, KITTI's DontCare
    "score": Attribute(1.0),
    # Pascal VOC
    "difficult": Attribute(False),
    "truncated": Attribute(False),
    "occluded": Attribute(False),
    "pose": Attribute("Unspecified", needs_camera=True),
    # KITTI, with its own values for unknown
    "truncation": Attribute(-1.0),
    "occlusion": Attribute(-1),
    "alpha": Attribute(-10.0, needs_camera=True),
    "dimensions": Attribute((-1.0, -1.0, -1.0)),
    "location": Attribute((-1000.0, -1000.0, -1000.0), needs_camera=True),
    "rotation_y": Attribute(-10.0, needs_camera=True),
}


@dataclass(frozen=True, slots=True)
class Objects:
    """Boxes as pixel-edge x0, y0, x1, y1, each with a class id. Empty is an ordinary value."""

    boxes: Floats
    labels: NDArray[np.int64]
    attributes: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # some of ATTRIBUTES: a plain value a box
    instances: Instances | None = None  # (height, width): k marks the k-th box counted from 1, and 0 none

    def __post_init__(self) -> None:
        if self.boxes.shape != (len(self.labels), 4):
            raise ValueError(f"{len(self.labels)} labels need as many boxes, not an array of {self.boxes.shape}")
        for name, values in self.attributes.items():
            if name not in ATTRIBUTES or len(values) != len(self.labels):
                raise ValueError(f"'{name}' should be one of ATTRIBUTES, with a value for each box")

    def attribute(self, name: str) -> Sequence[Any]:
        """Each box's value, whether or not the source knew it."""
        return self.attributes.get(name) or [ATTRIBUTES[name].unknown] * len(self.labels)

    def select(self, rows: Sequence[int]) -> "Objects":
        """These boxes in this order, with all that belongs to them. The pixels of the others become 0."""
        rows, instances = list(rows), self.instances
        if rows == list(range(len(self.labels))):
            return self
        if instances is not None:
            numbers = np.zeros(len(self.labels) + 1, np.uint16)
            numbers[1:][rows] = np.arange(1, len(rows) + 1)
            instances = numbers.take(instances)
        attributes = {name: [values[row] for row in rows] for name, values in self.attributes.items()}
        return Objects(self.boxes[rows], self.labels[rows], attributes, instances)

    def relabelled(self, ids: Sequence[int | None]) -> "Objects":
        """With `ids[label]` for each label, and without the boxes for which that is None."""
        labels = [ids[label] for label in self.labels.tolist()]
        kept = self.select([row for row, label in enumerate(labels) if label is not None])
        return replace(kept, labels=np.array([label for label in labels if label is not None], np.int64))


def relabelled_mask(mask: Pixels, ids: Sequence[int | None]) -> Pixels:
    """With `ids[label]` for each label, and IGNORE where that is None."""
    table = [IGNORE if new is None else new for new in ids] + [IGNORE] * (256 - len(ids))
    return np.frombuffer(bytearray(mask.data).translate(bytes(table)), np.uint8).reshape(mask.shape)


@dataclass(frozen=True, slots=True)
class Lidar:
    """A scan, and how it lies to the camera. The objects' attributes hold its 3D boxes."""

    points: Floats  # (count, 4): metres ahead, to the left and up, and reflectance
    calibration: Mapping[str, NDArray[np.float64]]  # KITTI's matrices by their names. P2 is this image's.


@dataclass(slots=True)
class Sample:
    """An RGB image (height, width, 3) and its labels, as ids into its stream's `classes`.

    Copies of a sample share their arrays, so nothing may change one in place.
    """

    image: Pixels
    label: int | None = None
    mask: Pixels | None = None
    objects: Objects | None = None
    provenance: Mapping[str, Any] = field(default_factory=dict)
    augmentations: tuple[str, ...] = ()
    encoded: bytes | None = None  # only from `take_stored`: the image's file, and then `image` has only its shape
    # Further members. A stream's `labels` name them as these fields do, and store/members.py says how they are stored.
    soiling: Pixels | None = None  # (height, width): 0, TRANSPARENT or OPAQUE
    clean: Pixels | None = None  # the image without its dirt
    depth: Floats | None = None  # (height, width): metres along the camera's axis, and 0 where unknown
    lidar: Lidar | None = None

    def shown(self) -> set[int]:
        """The classes that any of its labels name."""
        shown = set() if self.label is None else {self.label}
        if self.mask is not None:
            # Searching bytes for each id is faster than counting them. IGNORE + 1 wraps round to 0.
            pixels = self.mask.tobytes()
            shown.update(label for label in range((self.mask + 1).max()) if label in pixels)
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
    redraws: bool = False  # index + size is another random draw of the sample at index
    symmetry: Symmetry = Symmetry()

    @abstractmethod
    def take(self, indices: Iterable[int]) -> Iterator[Sample]: ...

    def take_stored(self, indices: Iterable[int], image_format: str) -> Iterator[Sample]:
        """For samples that go straight into a shard: an image that exists in this format may stay `encoded`."""
        return self.take(indices)
