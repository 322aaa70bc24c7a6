"""A sample's further members to bytes, and back. Nothing is ever pickled or unpickled."""

import io
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from synthgen.encoding import encode_image, encode_map
from synthgen.errors import InputError
from synthgen.lidar import calibration_text, parse_calibration
from synthgen.sample import OPAQUE, Floats, Lidar, Pixels
from synthgen.store.members import DEPTH_STEPS
from synthgen.store.pixels import decode_ids, decode_image


class Codec(NamedTuple):
    """Contents are in the order of the member's extensions. Decoding raises ValueError for any that are damaged."""

    encode: Callable[[Any, str, int], Sequence[bytes]]  # also given the image's format and quality
    decode: Callable[..., Any]


def _decode_soiling(content: bytes) -> Pixels:
    if (soiling := decode_ids(content)).ndim != 2 or soiling.dtype != np.uint8 or soiling.max() > OPAQUE:
        raise ValueError("a soiling map should have one 8-bit channel of 0, 1 and 2")
    return soiling


def _encode_depth(depth: Floats, *_: object) -> list[bytes]:
    steps = np.rint(depth.clip(0, np.iinfo(np.uint16).max / DEPTH_STEPS) * DEPTH_STEPS)
    return [encode_map(steps.astype(np.uint16))]


def decode_depth(content: bytes, steps: float = DEPTH_STEPS) -> Floats:
    if (values := decode_ids(content)).ndim != 2 or values.dtype != np.uint16:
        raise ValueError("a depth map should be a PNG with one 16-bit channel")
    return values.astype(np.float32) / np.float32(steps)


@np.errstate(over="ignore")  # readers refuse infinite values
def decode_floats(content: bytes) -> Floats:
    """From a .npy file."""
    try:
        values = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception:  # numpy parses the header as a Python literal, and passes on whatever that raises
        values = None
    if values is None or values.ndim != 2 or values.dtype.kind != "f":
        raise ValueError("a .npy file should hold a two-dimensional array of floats")
    return values.astype(np.float32, copy=False)


def _encode_lidar(lidar: Lidar, *_: object) -> list[bytes]:
    np.save(file := io.BytesIO(), np.ascontiguousarray(lidar.points, "<f4"), allow_pickle=False)
    return [file.getvalue(), calibration_text(lidar.calibration).encode()]


def _decode_lidar(scan: bytes, calibration: bytes) -> Lidar:
    if (points := decode_floats(scan)).shape[1] != 4 or not np.isfinite(points).all():
        raise ValueError("points.npy should have four finite numbers a point")
    try:
        return Lidar(points, parse_calibration(calibration.decode(), "calib.txt"))
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from None


CODECS = {
    "soiling": Codec(lambda soiling, *_: [encode_map(soiling)], _decode_soiling),
    "clean": Codec(lambda *arguments: [encode_image(*arguments)], decode_image),
    "depth": Codec(_encode_depth, decode_depth),
    "lidar": Codec(_encode_lidar, _decode_lidar),
}
