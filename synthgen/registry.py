"""Every source format and generator type. A new one is a file and a line here."""

from synthgen.component import StreamOptions
from synthgen.generators.crop import Crop
from synthgen.generators.dcgan.options import Dcgan
from synthgen.generators.signs.options import RenderSigns
from synthgen.sources.folders import Folders, Images
from synthgen.sources.listed import Csv
from synthgen.sources.objects.formats import OBJECT_FORMATS
from synthgen.sources.segmentation.bdd100k import Bdd100k
from synthgen.sources.segmentation.camvid import CamVid
from synthgen.sources.segmentation.cityscapes import Cityscapes, Gta5, KittiMasks
from synthgen.sources.segmentation.masks import Masks
from synthgen.sources.segmentation.synthia import Synthia
from synthgen.sources.shards import WebDataset
from synthgen.sources.signs import BelgiumTs, Gtsrb, Tsrd

FORMATS: dict[str, type[StreamOptions]] = {
    "folders": Folders,
    "images": Images,
    "masks": Masks,
    "cityscapes": Cityscapes,
    "camvid": CamVid,
    "bdd100k": Bdd100k,
    "gta5": Gta5,
    "synthia": Synthia,
    "kitti_masks": KittiMasks,
    "gtsrb": Gtsrb,
    "belgiumts": BelgiumTs,
    "tsrd": Tsrd,
    **OBJECT_FORMATS,
    "csv": Csv,
    "webdataset": WebDataset,
}
GENERATORS: dict[str, type[StreamOptions]] = {"render_signs": RenderSigns, "dcgan": Dcgan, "crop": Crop}

# A recipe's section -> the key that picks a kind there, and the kinds.
SECTIONS = {"sources": ("format", FORMATS), "generators": ("type", GENERATORS)}
