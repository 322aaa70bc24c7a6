"""Image files that can go into a shard or an export as they are."""

import io
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from synthgen.images import MAX_PIXELS
from synthgen.sample import Pixels

_FORMATS = {b"\xff\xd8": ("jpg", "JPEG", b"\xff\xd9"), b"\x89P": ("png", "PNG", b"IEND\xaeB`\x82")}  # by first bytes
_LATE_EXIF = (b"eXIf", b"Raw profile type", b"XML:com.adobe.xmp")  # a PNG may hold these after its pixels
_PNG_BIT_DEPTH = 24  # its place in the file; Pillow calls 16-bit colour RGB too
_PLAIN_FRAMES, _EXIF, _PIXEL_DATA = (0xC0, 0xC1, 0xC2), 0xE1, 0xDA  # a JPEG's markers
_TURNED_IN_XMP = re.compile(rb'tiff:Orientation(="|>)[^1]')
_UPRIGHT = (3, 1, 1)  # an EXIF entry's type, count and value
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
        if not for_shards_of and name == "JPEG" and content.endswith(end) and (size := _plain_size(content)):
            return Stored(content, image_format, _blank(*size))
        with Image.open(io.BytesIO(_without_scan(content) if name == "JPEG" else content), formats=[name]) as image:
            (width, height), modes = image.size, ("RGB",) if for_shards_of else ("RGB", "L")
            if image.format != name or image.mode not in modes or width * height > MAX_PIXELS:
                return None
            if name == "PNG" and (content[_PNG_BIT_DEPTH] != 8 or image.info.keys() & {"transparency", "loop"}):
                return None
            if for_shards_of or not content.endswith(end) or (name == "PNG" and any(map(content.count, _LATE_EXIF))):
                image.draft("L", (1, 1))  # a JPEG's thumbnail meets the same faults, in a fraction of the time
                image.load()
            if Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1) != 1:  # PNG's own method decodes
                return None
    except (KeyError, OSError, SyntaxError, ValueError, EOFError, struct.error, Image.DecompressionBombError):
        return None
    return Stored(content, image_format, _blank(width, height))


def _segments(jpeg: bytes) -> Iterator[tuple[int, int, int]]:
    """Each marker, start and end, up to the first pixel data or to anything unusual."""
    start, marker = 2, 0
    while marker != _PIXEL_DATA and start + 4 <= len(jpeg):
        lead, marker, length = struct.unpack_from(">BBH", jpeg, start)
        if lead != 0xFF or not 0xC0 <= marker < 0xFF or 0xD0 <= marker < _PIXEL_DATA:
            return
        yield marker, start, (start := start + 2 + length)


def _plain_size(jpeg: bytes) -> tuple[int, int] | None:
    """Width and height, where the header leaves nothing to judge. Pillow takes as long over it as copying the file."""
    size, marker = None, 0
    for marker, start, end in _segments(jpeg):
        if marker == _EXIF and _may_turn(jpeg[start + 4 : end]):
            return None
        if marker in _PLAIN_FRAMES:
            bits, height, width, channels = struct.unpack_from(">BHHB", jpeg, start + 4)
            size = (width, height) if bits == 8 and channels in (1, 3) and 0 < width * height <= MAX_PIXELS else None
    return size if marker == _PIXEL_DATA else None


def _may_turn(metadata: bytes) -> bool:
    """False only if this EXIF or XMP segment plainly leaves the image as it is stored."""
    if not metadata.startswith(b"Exif\0\0"):
        return bool(_TURNED_IN_XMP.search(metadata))
    tiff, order = metadata[6:], "<" if metadata[6:8] == b"II" else ">"
    try:
        (first,) = struct.unpack_from(f"{order}I", tiff, 4)
        (count,) = struct.unpack_from(f"{order}H", tiff, first)
        entries = list(struct.iter_unpack(f"{order}HHIH2x", tiff[first + 2 : first + 2 + 12 * count]))
    except struct.error:
        return True
    return any(entry[0] == ExifTags.Base.Orientation and entry[1:] != _UPRIGHT for entry in entries)


def _without_scan(jpeg: bytes) -> bytes:
    """A JPEG that decodes if and only if this one does. Within a scan, a decoder fails only at a marker or a cut."""
    for marker, _, end in _segments(jpeg):
        if marker == _PIXEL_DATA and (following := _MARKER.search(jpeg, end)) and following[0] == b"\xff\xd9":
            return jpeg[:end] + following[0]
    return jpeg


def _blank(width: int, height: int) -> Pixels:
    return np.ndarray((height, width, 3), np.uint8, _BLACK, strides=(0, 0, 0))
