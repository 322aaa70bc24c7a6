"""format: coco, voc, kitti and yolo. Their options; the readers are imported only when a source is opened."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field

from synthgen.component import Context
from synthgen.fields import Name
from synthgen.sources.base import Proposal
from synthgen.sources.choices import label_fields
from synthgen.sources.depth import WithDepth
from synthgen.sources.stream import FileStream

if TYPE_CHECKING:
    from synthgen.sources.objects.reader import Reader


class ObjectOptions(WithDepth):
    has_own_splits: ClassVar[bool] = True

    read: Annotated[tuple[Literal["boxes", "instances", "masks"], ...], Field(min_length=1)] = ("boxes",)
    """The labels to read: boxes, instances (boxes with their masks), masks (a class a pixel)."""
    unlabelled: Literal["leave", "negative", "only"] | None = None
    """For images without a label file: leave them out, take them to show no object, or read only them."""

    @property
    def labels(self) -> frozenset[str]:
        labels = label_fields(self.read)
        return (labels & {"lidar"} if self.unlabelled == "only" else labels) | self.depth_label

    @abstractmethod
    def reader(self) -> "Reader": ...

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        defaults = cls.model_construct()  # type: ignore[call-arg]
        defaults._fetched = folder
        return defaults.reader().proposal()

    def open(self, context: Context) -> FileStream:
        from synthgen.sources.objects.stream import ObjectFiles

        (reader := self.reader()).index()
        return ObjectFiles(reader)

    def open_proposed(self, context: Context, proposal: Proposal) -> FileStream:
        from synthgen.sources.objects.reader import Reader
        from synthgen.sources.objects.stream import ObjectFiles

        if not isinstance(reader := proposal.indexed, Reader) or self.read != reader.options.read:
            return self.open(context)
        reader.options = self
        return ObjectFiles(reader)


class Coco(ObjectOptions):
    """JSON files of instances, stuff or panoptic segments, in the official, Roboflow or mmdetection layout."""

    annotations: Name | None = None
    """The JSON files to read, by their path in the source, which may hold the wildcard *."""

    def reader(self) -> "Reader":
        from synthgen.sources.objects.coco import CocoReader

        return CocoReader(self)


class Voc(ObjectOptions):
    """Pascal VOC: an XML file an image, and perhaps ImageSets, SegmentationClass and SegmentationObject."""

    first_pixel: Literal[0, 1] | None = None
    """Whether xmin and ymin count from 1, as in the original, or from 0. By default the files decide."""

    def reader(self) -> "Reader":
        from synthgen.sources.objects.voc import VocReader

        return VocReader(self)


class Kitti(ObjectOptions):
    """KITTI's object detection layout: image_2/<name>.png and label_2/<name>.txt."""

    read: Annotated[tuple[Literal["boxes", "lidar"], ...], Field(min_length=1)] = ("boxes",)  # type: ignore[assignment]
    """[boxes], or [boxes, lidar] for the scans in velodyne/ and the matrices in calib/ as well."""

    def reader(self) -> "Reader":
        from synthgen.sources.objects.kitti import KittiReader

        return KittiReader(self)


class Yolo(ObjectOptions):
    """A text file of boxes or polygons an image, in Darknet's or Ultralytics' layout."""

    def reader(self) -> "Reader":
        from synthgen.sources.objects.yolo import YoloReader

        return YoloReader(self)
