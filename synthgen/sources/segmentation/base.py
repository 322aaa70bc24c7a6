"""What the formats with masks share."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from synthgen.component import Context
from synthgen.errors import InputError
from synthgen.sources.choices import label_fields
from synthgen.sources.depth import WithDepth
from synthgen.sources.segmentation.layouts import Layout
from synthgen.sources.stream import FileStream

if TYPE_CHECKING:
    from synthgen.sources.segmentation.pixels import MaskFile


class Segmented(WithDepth):
    @property
    def labels(self) -> frozenset[str]:
        return label_fields(getattr(self, "read", ["masks"])) | self.depth_label  # only some formats have a choice

    @property
    def has_own_splits(self) -> bool:
        return True

    @abstractmethod
    def layout(self) -> Layout: ...

    def open(self, context: Context) -> FileStream:
        from synthgen.sources.segmentation.stream import MaskedFiles

        return MaskedFiles(self, self.layout())


class WithInstances(Segmented):
    read: tuple[Literal["masks", "boxes", "instances"], ...] = Field(("masks",), min_length=1)
    """What to read: any of masks, boxes and instances. Instances come with their boxes."""


def peek(path: Path) -> "MaskFile | None":
    """A mask, to tell a format's variants apart by. A corrupt one is named when it is read."""
    from synthgen.sources.segmentation.pixels import read_mask_file

    try:
        return read_mask_file(path)
    except InputError:
        return None
