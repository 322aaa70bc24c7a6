"""Every source format and generator type. A new one is a file and a line here."""

from synthgen.component import StreamOptions
from synthgen.generators.crop import Crop
from synthgen.generators.dcgan.options import Dcgan
from synthgen.generators.signs.options import RenderSigns
from synthgen.sources.folders import Folders
from synthgen.sources.masks import Masks
from synthgen.sources.objects.formats import OBJECT_FORMATS
from synthgen.sources.signs import BelgiumTs, Gtsrb, Tsrd

FORMATS: dict[str, type[StreamOptions]] = {
    "folders": Folders,
    "masks": Masks,
    "gtsrb": Gtsrb,
    "belgiumts": BelgiumTs,
    "tsrd": Tsrd,
    **OBJECT_FORMATS,
}
GENERATORS: dict[str, type[StreamOptions]] = {"render_signs": RenderSigns, "dcgan": Dcgan, "crop": Crop}

# A recipe's section -> the key that picks a kind there, and the kinds.
SECTIONS = {"sources": ("format", FORMATS), "generators": ("type", GENERATORS)}
