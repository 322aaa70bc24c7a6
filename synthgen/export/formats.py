"""The export formats. Each is imported only when it is used."""

from enum import StrEnum
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from synthgen.export.writer import Writer


class Format(StrEnum):
    coco = "coco"
    yolo = "yolo"
    voc = "voc"
    kitti = "kitti"
    folders = "folders"
    masks = "masks"

    @property
    def writer(self) -> "type[Writer]":
        return getattr(import_module(f"synthgen.export.{self}"), self.title())
