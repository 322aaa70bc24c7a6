"""Boxes on their way through a pipeline.

Each is held as the convex outline of what is still visible of it. Taking its box only at the end keeps a box from
growing with every turn, and from surviving in a corner that the object has left.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.sample import ATTRIBUTES, Instances, Objects

Reals = NDArray[np.float64]
HalfPlane = tuple[int, float, int]  # an axis, a limit on it, and +1 to keep what is above the limit or -1 below

LEAST_REMNANT = 1.0  # pixels; a cut that leaves less in either direction removes the object


@dataclass(frozen=True, slots=True)
class Outline:
    corners: Reals  # (count, 2) as x, y on pixel edges
    label: int
    row: int  # among the sample's objects
    in_frame: float = 1.0  # the share that no frame has cut off
    is_covered: bool = False  # partly, by an erased rectangle
    is_turned: bool = False  # or mirrored


def outlines_of(objects: Objects) -> list[Outline]:
    corners = objects.boxes.astype(np.float64)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    return [Outline(corners[row], label, row) for row, label in enumerate(objects.labels.tolist())]


def objects_of(outlines: list[Outline], before: Objects, instances: Instances | None) -> Objects:
    """What is left of `before`. `instances` has followed the image, and still has the old numbers."""
    if instances is not None and before.instances is not None:
        outlines = _with_pixels(outlines, before.instances, instances)
    kept = replace(before, instances=instances).select([outline.row for outline in outlines])
    boxes = [(*outline.corners.min(axis=0), *outline.corners.max(axis=0)) for outline in outlines]
    attributes = {
        name: [_attribute(name, value, outline) for value, outline in zip(values, outlines, strict=True)]
        for name, values in kept.attributes.items()
    }
    labels = np.array([outline.label for outline in outlines], np.int64)
    return Objects(np.array(boxes, np.float32).reshape(-1, 4), labels, attributes, kept.instances)


def _with_pixels(outlines: list[Outline], before: Instances, after: Instances) -> list[Outline]:
    """A cut may leave a corner of a box and nothing of its object."""
    cut = {outline.row + 1 for outline in outlines if outline.in_frame < 1 or outline.is_covered}
    gone = {number for number in cut if number not in after and number in before}
    return [outline for outline in outlines if outline.row + 1 not in gone]


def _attribute(name: str, value: Any, outline: Outline) -> Any:
    """The value that is true of the object as it now shows."""
    if outline.is_turned and ATTRIBUTES[name].needs_camera:
        return ATTRIBUTES[name].unknown
    match name:
        case "truncated":
            return value or outline.in_frame < 1
        case "truncation" if value >= 0 and outline.in_frame < 1:
            return round(1 - (1 - value) * outline.in_frame, 2)
        case "occluded":
            return value or outline.is_covered
        case "occlusion" if value == 0 and outline.is_covered:
            return 1  # KITTI's "partly"
    return value


def project(points: Reals, matrices: Reals) -> Reals:
    """Points (..., count, 2) through homographies (..., 3, 3). One past the horizon lands very far away."""
    moved = points @ matrices[..., :2].swapaxes(-1, -2) + matrices[..., None, :, 2]
    return moved[..., :2] / np.maximum(moved[..., 2:], 1e-9)


def moved(outlines: list[Outline], matrix: Reals, height: int, width: int) -> list[Outline]:
    """What a frame shows of outlines after `matrix`, which like kornia's and OpenCV's works on pixel centres."""
    frame = _sides(0, 0, width, height)
    turns = bool(matrix[[0, 1, 2, 2], [1, 0, 0, 1]].any() or min(matrix[0, 0], matrix[1, 1]) < 0)
    visible = []
    for outline in outlines:
        corners = whole = project(outline.corners - 0.5, matrix) + 0.5
        in_frame = outline.in_frame
        if corners.min() < 0 or (corners > (width, height)).any():
            for side in frame:
                corners = _clip(corners, side)
            if _is_sliver(corners):
                continue
            in_frame *= round(_area(corners) / max(_area(whole), 1e-9), 4)
        is_turned = outline.is_turned or turns
        visible.append(Outline(corners, outline.label, outline.row, in_frame, outline.is_covered, is_turned))
    return visible


def uncovered(outlines: list[Outline], left: int, top: int, right: int, bottom: int) -> list[Outline]:
    """What still shows of outlines around an erased rectangle."""
    beyond = [(axis, limit, -sign) for axis, limit, sign in _sides(left, top, right, bottom)]
    visible = []
    for outline in outlines:
        if any((_margins(outline.corners, side) >= 0).all() for side in beyond):
            visible.append(outline)
        elif parts := [part for side in beyond if not _is_sliver(part := _clip(outline.corners, side))]:
            hull = cv2.convexHull(np.concatenate(parts).astype(np.float32))
            visible.append(replace(outline, corners=hull.reshape(-1, 2).astype(np.float64), is_covered=True))
    return visible


def relabelled(outlines: Iterable[Outline], swaps: Mapping[int, int]) -> list[Outline]:
    return [replace(outline, label=swaps.get(outline.label, outline.label)) for outline in outlines]


def _sides(left: float, top: float, right: float, bottom: float) -> list[HalfPlane]:
    return [(0, left, 1), (1, top, 1), (0, right, -1), (1, bottom, -1)]


def _margins(corners: Reals, side: HalfPlane) -> Reals:
    axis, limit, sign = side
    return (corners[:, axis] - limit) * sign


def _clip(corners: Reals, side: HalfPlane) -> Reals:
    axis, limit, _ = side
    margins = _margins(corners, side).tolist()
    kept = []
    for index, margin in enumerate(margins):
        previous = margins[index - 1]
        if margin * previous < 0:
            crossing = corners[index] + (corners[index - 1] - corners[index]) * margin / (margin - previous)
            crossing[axis] = limit  # exactly, whatever the rounding
            kept.append(crossing)
        if margin >= 0:
            kept.append(corners[index])
    return np.array(kept).reshape(-1, 2)


def _area(corners: Reals) -> float:
    return float(cv2.contourArea(corners.astype(np.float32)))


def _is_sliver(corners: Reals) -> bool:
    return len(corners) == 0 or bool(np.ptp(corners, axis=0).min() < LEAST_REMNANT - 1e-6)
