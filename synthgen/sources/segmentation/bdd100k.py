"""format: bdd100k."""

import re
from pathlib import Path
from typing import Literal

from synthgen.component import Context
from synthgen.files import files_under, visible
from synthgen.sources.base import Proposal
from synthgen.sources.segmentation.base import Segmented
from synthgen.sources.segmentation.known import TRAIN_IDS
from synthgen.sources.segmentation.layouts import Layout, folders_of, images_in, masks_in, named_in, required
from synthgen.sources.stream import FileStream

_MASKS = ("labels/sem_seg/masks", "labels/sem_seg/colormaps", "seg/labels", "labels")
_FRAME = r"[0-9a-f]{8}-[0-9a-f]{8}"


class Bdd100k(Segmented):
    """images/10k with labels/sem_seg, images/100k with JSON files of boxes, or <name>.jpg beside <name>.png."""

    read: tuple[Literal["masks", "boxes"]] = ("masks",)
    """[masks] or [boxes], which BDD100K has for different images."""

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        masks = masks_in(folder, *_MASKS)
        if masks and re.search(rf"/{_FRAME}(_train_id)?$", masks[0][0]):
            return Proposal(certainty=3)
        if folders_of(folder, ["images/100k", "100k"]) and box_files(folder):
            return Proposal({"read": ["boxes"]}, 3)
        names = {entry.name for entry in visible(folder)}
        is_beside = any(re.fullmatch(rf"{_FRAME}\.jpg", name) and f"{name[:-3]}png" in names for name in names)
        return Proposal(certainty=3) if is_beside else None

    def layout(self) -> Layout:
        root = self.path
        if masks := masks_in(root, *_MASKS):
            return Layout(TRAIN_IDS, images_in(root, "images/10k", "seg/images", "10k", "images"), masks)
        images, masks = (named_in(root, {"": None}, kinds) for kinds in ((".jpg", ".jpeg"), (".png",)))
        return Layout(
            TRAIN_IDS, required(images, root, "images", "images/10k"), required(masks, root, "masks", _MASKS[0])
        )

    def open(self, context: Context) -> FileStream:
        if "mask" in self.labels:
            return super().open(context)
        from synthgen.sources.segmentation.bdd_boxes import open_boxes

        return open_boxes(self, box_files(self.path))


def box_files(root: Path) -> list[str]:
    """Those of the newest release that is there."""
    files = files_under(root, [".json"])
    for pattern in (r"det_\w+", r"bdd100k_labels_images_\w+", _FRAME):
        if found := [file for file in files if re.search(rf"(^|/){pattern}\.json$", file)]:
            return found
    return []
