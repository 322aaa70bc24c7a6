"""Pixels to the bytes of a file."""

import struct
from typing import Any

import numpy as np
from kornia_rs.image import Image
from numpy.typing import NDArray
from zlib_ng import zlib_ng  # ISA-L is faster still, but its bytes differ from one process to the next

from synthgen.errors import InputError
from synthgen.sample import Pixels

USUAL_QUALITY = 95  # above it, JPEG keeps colour at full resolution

_LONGEST_JPEG_SIDE = 65_500
_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _INDEXED = 0, 3
_LESS_ROW_ABOVE = 2


def encode_image(image: Pixels, image_format: str, quality: int = 100) -> bytes:
    """RGB as "png" or "jpg"."""
    if image_format == "jpg" and (side := max(image.shape)) > _LONGEST_JPEG_SIDE:
        raise InputError(f"An image of {side:,} pixels a side is too long for JPEG. Resize it, or write PNG.")
    subsampling: Any = "4:4:4" if quality > USUAL_QUALITY else "4:2:0"  # its stubs wrongly ask for a number
    return Image.frombuffer(image).encode(image_format, quality, compress_level=1, subsampling=subsampling)


def encode_map(values: NDArray[Any], palette: bytes = b"") -> bytes:
    """A mask or a depth map as an 8-bit or 16-bit PNG. This takes a third of the time that OpenCV does."""
    height, width = values.shape
    rows = np.ascontiguousarray(values, values.dtype.newbyteorder(">")).view(np.uint8).reshape(height, -1)
    filtered = np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _LESS_ROW_ABOVE, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    coder = zlib_ng.compressobj(1, strategy=zlib_ng.Z_RLE)
    chunks = {
        b"IHDR": struct.pack(">IIBB3x", width, height, 8 * values.itemsize, _INDEXED if palette else _GREY),
        **({b"PLTE": palette} if palette else {}),
        b"IDAT": coder.compress(filtered.data) + coder.flush(),
        b"IEND": b"",
    }
    return _SIGNATURE + b"".join(
        len(body).to_bytes(4) + kind + body + zlib_ng.crc32(body, zlib_ng.crc32(kind)).to_bytes(4)
        for kind, body in chunks.items()
    )
