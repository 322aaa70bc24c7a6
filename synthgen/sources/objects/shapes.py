"""Polygons and run-length masks to pixels, exactly as pycocotools draws them."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthgen.errors import InputError
from synthgen.sample import Instances, Pixels
from synthgen.sources.objects.records import Box, Corners, Record, Size

if TYPE_CHECKING:
    from synthgen.sources.segmentation.pixels import MaskFile

_FARTHEST_POINT = 10  # in image sizes; drawing takes memory in proportion to a polygon's perimeter

Shape = list[list[float]] | dict[str, Any]  # COCO's: polygons of x, y, x, y, ..., or counts and size
Counts = NDArray[np.int64]  # lengths of runs down the columns, outside and inside a shape in turn
ClassIds = Sequence[int | None]  # the stream's id for each of the source's own classes


class Painted(NamedTuple):
    instances: Instances | None
    mask: Pixels | None
    further: Sequence[Box] = ()  # objects that only the masks know, numbered after the boxes


def run_lengths(shape: Shape, size: Size, where: str) -> Counts:
    width, height = size
    if isinstance(shape, list):
        from pycocotools import mask

        if max(max(map(abs, polygon)) for polygon in shape) > _FARTHEST_POINT * max(size):
            raise InputError(f"{where}: the polygon reaches far outside the {width}x{height} image.")
        return _decompressed(mask.merge(mask.frPyObjects(shape, height, width))["counts"])
    if shape["size"] != [height, width]:
        raise InputError(f"{where}: the mask's height and width are {shape['size']}, not {[height, width]}.")
    counts = _decompressed(given.encode()).tolist() if isinstance(given := shape["counts"], str) else given
    if sum(counts) != width * height or min(counts) < 0:
        raise InputError(f"{where}: the mask's counts add up to {sum(counts)}, not to {width}x{height}.")
    return np.array(counts, np.int64)


def _decompressed(text: bytes) -> Counts:
    """pycocotools only decodes to a whole frame, and leaves in it whatever memory held if the counts fall short.

    A count is groups of five bits, lowest first, and from the fourth on it is a difference from the last but one.
    """
    groups = np.frombuffer(text, np.uint8).astype(np.int64) - ord("0")
    lasts = np.flatnonzero(groups < 32)
    lengths = np.diff(lasts, prepend=-1)
    firsts = lasts + 1 - lengths
    counts = np.add.reduceat((groups & 31) << 5 * (np.arange(len(groups)) - np.repeat(firsts, lengths)), firsts)
    counts -= groups[lasts] >> 4 << 5 * lengths  # the highest bit is the sign
    counts[1::2], counts[2::2] = counts[1::2].cumsum(), counts[2::2].cumsum()
    return counts


def corners_of(counts: Counts, height: int) -> Corners:
    lengths, ends = counts[1::2], counts.cumsum()[1::2]
    if not lengths.any():
        return 0, 0, 0, 0
    (lefts, tops), (rights, bottoms) = (np.divmod(at[lengths > 0], height) for at in (ends - lengths, ends - 1))
    top, bottom = (0, height - 1) if (lefts < rights).any() else (tops.min(), bottoms.max())
    return float(lefts[0]), float(top), float(rights[-1] + 1), float(bottom + 1)


def paint_instances(boxes: Sequence[Box], shapes: Sequence[Shape | None], size: Size, label_path: str) -> Instances:
    """Where shapes overlap, an object lies on a crowd, and a smaller one on a larger."""
    import cv2

    runs = {row: run_lengths(shape, size, label_path + boxes[row].place) for row, shape in enumerate(shapes) if shape}
    columns = np.zeros(math.prod(size), np.uint16)
    for row in sorted(runs, key=lambda row: (not boxes[row].attributes.get("crowd"), -runs[row][1::2].sum())):
        start, spanned = runs[row][0], runs[row][1 : len(runs[row]) // 2 * 2]
        is_inside = np.repeat(np.arange(len(spanned)) % 2 == 0, spanned)
        columns[start : start + len(is_inside)][is_inside] = row + 1
    return cv2.transpose(columns.reshape(size))


def mask_file(root: Path, record: Record, position: int, size: Size) -> "MaskFile":
    from synthgen.sources.segmentation.pixels import fitted, read_mask_file

    mask = read_mask_file(root / record.mask_files[position])
    if record.stated_size is None:
        return fitted(mask, root / record.file, size[::-1])
    if (actual := mask.values.shape[1::-1]) != size:
        raise InputError(f"{mask.path}: the mask is {actual[0]}x{actual[1]}, but {record.file} is {size[0]}x{size[1]}.")
    return mask


def window(corners: Corners) -> tuple[slice, slice]:
    """The rows and columns that a box touches."""
    x0, y0, x1, y1 = (max(0, corner) for corner in corners)
    return slice(int(y0), math.ceil(y1)), slice(int(x0), math.ceil(x1))
