"""Every source format and generator type. A new one is a file and a line here."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name

from synthgen.component import StreamOptions
from synthgen.generators.crop import Crop
from synthgen.generators.dcgan.options import Dcgan
from synthgen.generators.signs.options import RenderSigns

Kinds = Mapping[str, type[StreamOptions]]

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
}
_OBJECT_FORMATS = "synthgen.sources.objects.formats:OBJECT_FORMATS"


class _Formats(Kinds):
    """A format is imported when a recipe names it, so that having many slows no command."""

    def __getitem__(self, name: str) -> type[StreamOptions]:
        if name in _FORMATS:
            return resolve_name(f"synthgen.sources.{_FORMATS[name]}")
        return resolve_name(_OBJECT_FORMATS)[name]

    def __iter__(self) -> Iterator[str]:
        return iter([*_FORMATS, *resolve_name(_OBJECT_FORMATS)])

    def __len__(self) -> int:
        return sum(1 for _ in self)


FORMATS: Kinds = _Formats()
GENERATORS: dict[str, type[StreamOptions]] = {"render_signs": RenderSigns, "dcgan": Dcgan, "crop": Crop}

# A recipe's section -> the key that picks a kind there, and the kinds.
SECTIONS = {"sources": ("format", FORMATS), "generators": ("type", GENERATORS)}
