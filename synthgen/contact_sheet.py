"""Many pictures as one."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps

from synthgen.sample import Pixels

_GAP, _PAPER = 2, (96, 96, 96)


def contact_sheet(images: Sequence[Pixels], cell: tuple[int, int] = (192, 144), columns: int = 8) -> Image.Image:
    """RGB or RGBA images in rows, each fitted into a cell of this width and height."""
    columns = max(1, min(columns, len(images)))
    width, height = cell[0] + _GAP, cell[1] + _GAP
    sheet = Image.new("RGB", (columns * width + _GAP, math.ceil(len(images) / columns) * height + _GAP), _PAPER)
    for number, pixels in enumerate(images):
        tile = ImageOps.pad(Image.fromarray(np.ascontiguousarray(pixels)).convert("RGBA"), cell)
        sheet.paste(tile, (_GAP + number % columns * width, _GAP + number // columns * height), tile)
    return sheet
