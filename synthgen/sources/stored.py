"""Image files that can go into a shard or an export as they are."""

import io
import re
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from synthgen.image_headers import MAX_PIXELS, ORIENTATION, PIXEL_DATA, jpeg_segments, plain_header
from synthgen.images import plain_pixels
from synthgen.sample import Pixels

_FORMATS = {b"\xff\xd8": ("jpg", "JPEG", b"\xff\xd9"), b"\x89P": ("png", "PNG", b"IEND\xaeB`\x82")}  # by first bytes
_PNG_BIT_DEPTH = 24  # its place in the file; Pillow calls 16-bit colour RGB too
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7]")  # any that ends a scan
_BLACK = bytes(1)


class Stored(NamedTuple):
    content: bytes
    image_format: str
    blank: Pixels  # stands in for the pixels: their shape, and no memory


def as_stored(path: Path | str, image_format: str, content: bytes | None = None) -> Stored | None:
    """The file, if it is whole, upright, 8-bit RGB and in this format. Otherwise decoding converts it or names it."""
    return _checked(path, content, image_format)


def as_copied(path: Path | str, content: bytes | None = None) -> Stored | None:
    """The same for a conversion: in either format, perhaps grey, and taken for whole if it ends as its format does."""
    return _checked(path, content, None)


def _checked(path: Path | str, content: bytes | None, for_shards_of: str | None) -> Stored | None:
    try:
        with open(path, "rb", buffering=0) if content is None else io.BytesIO(content) as file:  # noqa: PTH123
            image_format, name, end = _FORMATS[file.read(2)]
            if for_shards_of not in (None, image_format):
                return None
            file.seek(0)
            content = file.read()
        if not for_shards_of and content.endswith(end) and (header := plain_header(content)) and header.bits == 8:
            return Stored(content, image_format, _blank(header.width, header.height))
        if name == "PNG" and (pixels := plain_pixels(content)) is not None:
            return Stored(content, image_format, _blank(*pixels.shape[1::-1]))
        with Image.open(io.BytesIO(_without_scan(content) if name == "JPEG" else content), formats=[name]) as image:
            (width, height), modes = image.size, ("RGB",) if for_shards_of else ("RGB", "L")
            if image.format != name or image.mode not in modes or width * height > MAX_PIXELS:
                return None
            if name == "PNG" and (content[_PNG_BIT_DEPTH] != 8 or image.info.keys() & {"transparency", "loop"}):
                return None
            image.draft("L", (1, 1))  # a JPEG's thumbnail meets the same faults, in a fraction of the time
            image.load()
            if image.getexif().get(ORIENTATION, 1) != 1:
                return None
    except (KeyError, OSError, SyntaxError, ValueError, EOFError, struct.error, Image.DecompressionBombError):
        return None
    return Stored(content, image_format, _blank(width, height))


def _without_scan(jpeg: bytes) -> bytes:
    """A JPEG that decodes if and only if this one does. Within a scan, a decoder fails only at a marker or a cut."""
    for marker, _, end in jpeg_segments(jpeg):
        if marker == PIXEL_DATA and (following := _MARKER.search(jpeg, end)) and following[0] == b"\xff\xd9":
            return jpeg[:end] + following[0]
    return jpeg


def _blank(width: int, height: int) -> Pixels:
    return np.ndarray((height, width, 3), np.uint8, _BLACK, strides=(0, 0, 0))
