"""Every source format and generator type. A new one is a file and a line here."""

from collections import UserDict
from pkgutil import resolve_name
from typing import Any

from synthgen.component import StreamOptions


class Kinds(UserDict[str, Any]):
    """A kind is imported when it is asked for, so that having many slows no command."""

    def __getitem__(self, name: str) -> type[StreamOptions]:
        kind = self.data[name]
        return resolve_name(f"synthgen.{kind}") if isinstance(kind, str) else kind


_FORMATS = {
    "folders": "folders:Folders",
    "images": "folders:Images",
    "masks": "segmentation.masks:Masks",
    "cityscapes": "segmentation.cityscapes:Cityscapes",
    "camvid": "segmentation.camvid:CamVid",
    "bdd100k": "segmentation.bdd100k:Bdd100k",
    "gta5": "segmentation.cityscapes:Gta5",
    "synthia": "segmentation.synthia:Synthia",
    "kitti_masks": "segmentation.cityscapes:KittiMasks",
    "gtsrb": "signs:Gtsrb",
    "belgiumts": "signs:BelgiumTs",
    "tsrd": "signs:Tsrd",
    "csv": "listed:Csv",
    "webdataset": "shards:WebDataset",
    # A folder that holds several of these four is proposed as the first, since it keeps the most.
    "coco": "objects.formats:Coco",
    "voc": "objects.formats:Voc",
    "kitti": "objects.formats:Kitti",
    "yolo": "objects.formats:Yolo",
}
_GENERATORS = {
    "render_signs": "signs.options:RenderSigns",
    "dcgan": "dcgan.options:Dcgan",
    "crop": "crop:Crop",
    "discover": "discover.options:Discover",
    "hallucinate": "hallucinate.options:Hallucinate",
    "place": "place.options:Place",
    "soil": "soil.options:Soil",
    "weather": "weather.options:Weather",
    "translate": "translate.options:Translate",
    "sensor_faults": "faults.options:SensorFaults",
    "adversarial": "adversarial.options:Adversarial",
}

FORMATS = Kinds({name: f"sources.{kind}" for name, kind in _FORMATS.items()})
GENERATORS = Kinds({name: f"generators.{kind}" for name, kind in _GENERATORS.items()})

# A recipe's section -> the key that picks a kind there, and the kinds.
SECTIONS = {"sources": ("format", FORMATS), "generators": ("type", GENERATORS)}
