"""What the writers are given, whether it comes from a built dataset or straight from a source."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from synthgen.sample import Instances, Lidar, Objects, Pixels
from synthgen.store.members import FURTHER

CLASS, BOXES, INSTANCES, MASK = "image classes", "boxes", "instance masks", "semantic masks"
LIDAR = FURTHER["lidar"].words


class Labelled(ABC):
    """An image's file and its labels. Ask only for the kinds of label that its split has."""

    key: str  # a file name without its suffix, unique in the whole export
    image: bytes
    image_format: str
    label: int
    size: tuple[int, int]  # width and height, of a sample with boxes
    objects: Objects
    boxes: list[list[float]]  # those of `objects`, in their shortest decimals
    facts: Mapping[str, Any] = {}  # a built sample's JSON

    @property
    def file(self) -> str:
        return f"{self.key}.{self.image_format}"

    @abstractmethod
    def instances(self) -> Instances: ...

    @abstractmethod
    def mask(self) -> Pixels: ...

    @abstractmethod
    def mask_png(self) -> bytes: ...

    @abstractmethod
    def lidar(self) -> Lidar: ...


class Split(NamedTuple):
    size: int
    kinds: Sequence[str]  # of label
    samples: Callable[[], Iterator[Labelled]]


class Contents(NamedTuple):
    name: str
    path: Path
    classes: Sequence[str]
    splits: Mapping[str, Split]
    attributes: Collection[str]  # holds the names of the per-box attributes that it has
    notes: Sequence[str] = ()  # complete only when all samples have been read
