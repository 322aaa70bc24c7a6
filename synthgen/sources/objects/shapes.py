"""Polygons and run-length masks to pixels, exactly as pycocotools draws them."""

import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthgen.errors import InputError
from synthgen.sample import Instances
from synthgen.sources.objects.records import Box, Corners, Record, Size

if TYPE_CHECKING:
    from synthgen.sources.segmentation.pixels import MaskFile

VOID = -1
_FARTHEST_POINT = 10  # in image sizes; drawing takes memory in proportion to a polygon's perimeter

Shape = list[list[float]] | dict[str, Any]  # COCO's: polygons of x, y, x, y, ..., or counts and size


class Painted(NamedTuple):
    instances: Instances | None
    classes: NDArray[np.int32] | None  # positions in the source's own class list, or VOID
    further: Sequence[Box] = ()  # objects that only the masks know, numbered after the boxes


def encoded(shape: Shape, size: Size, where: str) -> dict[str, Any]:
    from pycocotools import mask

    width, height = size
    if isinstance(shape, list):
        if max(max(map(abs, polygon)) for polygon in shape) > _FARTHEST_POINT * max(size):
            raise InputError(f"{where}: the polygon reaches far outside the {width}x{height} image.")
        return dict(mask.merge(mask.frPyObjects(shape, height, width)))
    if shape["size"] != [height, width]:
        raise InputError(f"{where}: the mask's height and width are {shape['size']}, not {[height, width]}.")
    if isinstance(counts := shape["counts"], str):
        return shape
    if sum(counts) != width * height or min(counts) < 0:
        raise InputError(f"{where}: the mask's counts add up to {sum(counts)}, not to {width}x{height}.")
    return dict(mask.frPyObjects(shape, height, width))


def corners_of(runs: Any) -> Corners:
    from pycocotools import mask

    x, y, width, height = mask.toBbox(runs).tolist()
    return x, y, x + width, y + height


def paint_instances(boxes: Sequence[Box], shapes: Sequence[Shape | None], size: Size, label_path: str) -> Instances:
    """Where shapes overlap, an object lies on a crowd, and a smaller one on a larger."""
    from pycocotools import mask

    runs: dict[int, Any] = {
        row: encoded(shape, size, label_path + boxes[row].place) for row, shape in enumerate(shapes) if shape
    }
    instances = np.zeros(size[::-1], np.uint16, order="F")  # pycocotools' order
    for row in sorted(runs, key=lambda row: (not boxes[row].attributes.get("crowd"), -int(mask.area(runs[row])))):
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # its own use of numpy
                pixels = mask.decode(runs[row])
        except ValueError:
            raise InputError(f"{label_path}{boxes[row].place}: the mask's counts do not fit its size.") from None
        area = window(corners_of(runs[row]))
        instances[area][pixels[area] == 1] = row + 1
    return np.ascontiguousarray(instances)


def paint_classes(
    instances: Instances, labels: Sequence[int], rest: int, shapeless: Sequence[Corners] = ()
) -> NDArray[np.int32]:
    """Each instance's class. A box without a shape hides an object somewhere, so it is void and not `rest`."""
    classes = np.array([rest, *labels], np.int32).take(instances)
    for area in map(window, shapeless):
        classes[area][instances[area] == 0] = VOID
    return classes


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
