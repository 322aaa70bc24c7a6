"""Which image files are plain: upright, opaque, and RGB or grey. Those need no Pillow, which is slow to open them."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

MAX_PIXELS = 120_000_000
ORIENTATION = 0x112  # EXIF's tag
PIXEL_DATA, _PLAIN_FRAMES, _EXIF = 0xDA, (0xC0, 0xC1, 0xC2), 0xE1  # a JPEG's markers

_TURNED_IN_XMP = re.compile(rb'tiff:Orientation(="|>)[^1]')
_UPRIGHT = (3, 1, 1)  # an EXIF entry's type, count and value
_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_PNG_CHANNELS = {0: 1, 2: 3}  # by colour type
_ODD_CHUNK = re.compile(rb"IHDR|eXIf|tRNS|acTL|(tE|zT|iT)Xt(exif|Raw profile type|XML:com.adobe.xmp)")
_PPM_START = re.compile(rb"P6\s+(\d{1,9})\s+(\d{1,9})\s+255\s")


class Header(NamedTuple):
    image_format: str  # jpg, png or ppm
    width: int
    height: int
    channels: int
    bits: int = 8  # or 16, in a PNG


def plain_header(content: bytes) -> Header | None:
    """None wherever the file leaves something to judge. Its pixel data may still be damaged."""
    read = _png if content.startswith(_PNG_START) else _jpeg if content.startswith(b"\xff\xd8") else _ppm
    try:
        header = read(content)
    except struct.error:  # it is cut short
        return None
    return header if header and header.channels in (1, 3) and 0 < header.width * header.height <= MAX_PIXELS else None


def _png(png: bytes) -> Header | None:
    start, kind = 33, b""  # after IHDR
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", png, start)
        if _ODD_CHUNK.match(png, start + 4):
            return None
        start += length + 12
    width, height, bits, colour_type, is_interlaced = struct.unpack_from(">IIBB2x?", png, len(_PNG_START))
    header = Header("png", width, height, _PNG_CHANNELS.get(colour_type, 0), bits)
    return header if bits in (8, 16) and not is_interlaced else None


def _ppm(ppm: bytes) -> Header | None:
    if not (start := _PPM_START.match(ppm)):
        return None
    width, height = int(start[1]), int(start[2])
    return Header("ppm", width, height, 3) if len(ppm) == start.end() + width * height * 3 else None


def _jpeg(jpeg: bytes) -> Header | None:
    header, marker = None, 0
    for marker, start, end in jpeg_segments(jpeg):
        if marker == _EXIF and _may_turn(jpeg[start + 4 : end]):
            return None
        if marker in _PLAIN_FRAMES:
            bits, height, width, channels = struct.unpack_from(">BHHB", jpeg, start + 4)
            header = Header("jpg", width, height, channels) if bits == 8 else None
    return header if marker == PIXEL_DATA else None


def jpeg_segments(jpeg: bytes) -> Iterator[tuple[int, int, int]]:
    """Each marker, start and end, up to the first pixel data or to anything unusual."""
    start, marker = 2, 0
    while marker != PIXEL_DATA and start + 4 <= len(jpeg):
        lead, marker, length = struct.unpack_from(">BBH", jpeg, start)
        if lead != 0xFF or not 0xC0 <= marker < 0xFF or 0xD0 <= marker < PIXEL_DATA:
            return
        yield marker, start, (start := start + 2 + length)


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
    return any(entry[0] == ORIENTATION and entry[1:] != _UPRIGHT for entry in entries)
