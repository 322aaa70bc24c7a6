"""Labels under something that is laid over the scene: which pixels it meets, and what it hides."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.augment.outlines import Outline, objects_of, outlines_of
from synthgen.errors import InputError, nearest
from synthgen.generators.canvas import Flags, Shape
from synthgen.sample import IGNORE, Instances, Objects, Pixels, Sample

LEAST_CONTRAST = 0.05  # at which a thing can be seen, as meteorologists define visibility
LEAST_THROUGH_PAINT = 0.1  # the same under dirt or paint, whose own texture masks the scene's
LEAST_VISIBLE = 0.2  # the share of an object that must still show for it to keep its box
# Nothing says which part of an image decides its class, so no part of one with a class may show less than this.
LEAST_CONTRAST_OF_CLASS = 0.4


def class_table(classes: Sequence[str], named: Sequence[str], option: str) -> Flags:
    """Which of a mask's 256 ids are the classes that an option names."""
    for unknown in sorted(set(named) - set(classes)):
        raise InputError(f"{option}: there is no class '{unknown}'. {nearest(unknown, classes)}")
    return np.isin(np.arange(256), [classes.index(name) for name in named])


def where_class(mask: Pixels, table: Flags) -> Flags:
    return cv2.LUT(mask, table.view(np.uint8)).view(bool)


def window_of(corners: NDArray[np.floating]) -> tuple[slice, slice]:
    """The rows and columns that a box touches, given its first and last corner as x, y."""
    (left, top), (right, bottom) = np.floor(corners[0]).astype(int).clip(0), np.ceil(corners[1]).astype(int).clip(0)
    return slice(top, bottom), slice(left, right)


def pixels_of(objects: Objects, row: int, window: tuple[slice, slice], shape: Shape) -> Flags:
    """An object's instance within a window of this shape, or else all of the window."""
    if objects.instances is not None and (own := objects.instances[window] == row + 1).any():
        return own
    return np.ones(shape, bool)


def hidden_behind(sample: Sample, hidden: Flags) -> Sample:
    """Hidden pixels lose their class and instance. A box shrinks to what still shows of it, or goes."""
    if not hidden.any():
        return sample
    mask = None if sample.mask is None else sample.mask | hidden.view(np.uint8) * np.uint8(IGNORE)
    if (objects := sample.objects) is not None:
        shown = _still_shown(objects, hidden)
        instances = None if objects.instances is None else objects.instances * ~hidden
        objects = (
            objects_of(shown, objects, instances) if sample.lidar is None else _all_kept(shown, objects, instances)
        )
    return replace(sample, mask=mask, objects=objects)


def _all_kept(shown: list[Outline], objects: Objects, instances: Instances | None) -> Objects:
    """LiDAR still sees what the camera has lost, so that becomes a region to ignore, and never background."""
    covered = {outline.row: outline.is_covered for outline in shown}
    whole = [replace(outline, is_covered=covered.get(outline.row, True)) for outline in outlines_of(objects)]
    kept = objects_of(whole, objects, None)
    crowd = [is_crowd or row not in covered for row, is_crowd in enumerate(objects.attribute("crowd"))]
    return replace(kept, attributes={**kept.attributes, "crowd": crowd}, instances=instances)


def _still_shown(objects: Objects, hidden: Flags) -> list[Outline]:
    outlines = []
    for outline, is_crowd in zip(outlines_of(objects), objects.attribute("crowd"), strict=True):
        window = window_of(outline.corners[::2])
        top, left, covered = window[0].start, window[1].start, hidden[window]
        whole = pixels_of(objects, outline.row, window, covered.shape)
        shown = whole & ~covered
        left_over, area = np.count_nonzero(shown), np.count_nonzero(whole)
        if left_over == area:
            outlines.append(outline)
        elif left_over and (is_crowd or left_over >= LEAST_VISIBLE * area):
            x, y, width, height = cv2.boundingRect(shown.view(np.uint8))
            corners = outline.corners.clip((left + x, top + y), (left + x + width, top + y + height))
            outlines.append(replace(outline, corners=corners, is_covered=True))
    return outlines
