"""What every reader makes of its label files. A large source is held packed, and unpacked an image at a time."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec

from synthgen.errors import InputError
from synthgen.sources.boxed import FARTHEST

Corners = tuple[float, float, float, float]
Size = tuple[int, int]  # width, height


class Box(msgspec.Struct, array_like=True, gc=False):
    name: str  # of its class
    corners: Corners  # x0, y0, x1, y1 in the format's own units
    place: str  # in its label file, as a message goes on after the path: ":12"
    attributes: dict[str, Any] = {}
    shape: bytes = b""  # JSON that the format's reader can paint


class Record(msgspec.Struct, gc=False):
    file: str
    split: str | None
    label_file: str = ""
    packed: bytes = b"\x90"  # no boxes
    stated_size: Size | None = None
    mask_files: tuple[str, ...] = ()  # "" for one that it lacks

    def boxes(self) -> list[Box]:
        return _DECODER.decode(self.packed)


_DECODER = msgspec.msgpack.Decoder(list[Box])


def pack(boxes: Sequence[Box]) -> bytes:
    return msgspec.msgpack.encode(boxes)


def number(text: str | None, what: str, where: str) -> float:
    try:
        value = float((text or "").replace(",", "."))
    except ValueError:
        value = math.nan
    if not abs(value) < FARTHEST:
        raise InputError(f"{where}: {what} should be a number, not {text or ''!r:.60}.")
    return value


def extent(points: Sequence[float]) -> Corners:
    """Of x, y, x, y, ..."""
    return min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])
