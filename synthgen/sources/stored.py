"""Image files that can go into a shard as they are."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from synthgen.images import MAX_PIXELS
from synthgen.sample import Pixels

_FORMATS = {"jpg": ("JPEG", b"\xff\xd8"), "png": ("PNG", b"\x89P")}
_PNG_BIT_DEPTH = 24  # its place in the file; Pillow calls 16-bit colour RGB too
_BLACK = np.zeros(3, np.uint8)


class Stored(NamedTuple):
    content: bytes
    blank: Pixels  # stands in for the pixels: their shape, and no memory


def as_stored(path: Path | str, image_format: str, content: bytes | None = None) -> Stored | None:
    """The file, if it is whole, upright, 8-bit RGB and in this format. Otherwise decoding converts it or names it."""
    name, signature = _FORMATS[image_format]
    try:
        with open(path, "rb", buffering=0) if content is None else io.BytesIO(content) as file:  # noqa: PTH123
            if file.read(len(signature)) != signature:
                return None
            content = signature + file.read()
        with Image.open(io.BytesIO(content), formats=[name]) as image:
            width, height = image.size
            if (image.format, image.mode) != (name, "RGB") or width * height > MAX_PIXELS:
                return None
            if name == "PNG" and (content[_PNG_BIT_DEPTH] != 8 or image.info.keys() & {"transparency", "loop"}):
                return None
            image.draft("L", (1, 1))  # a JPEG's thumbnail reads all of its data, in a fraction of the time
            image.load()
            if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
                return None
    except (OSError, SyntaxError, ValueError, EOFError, Image.DecompressionBombError):
        return None
    return Stored(content, np.broadcast_to(_BLACK, (height, width, 3)))
