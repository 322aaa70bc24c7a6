"""Boxes on their way through a pipeline.

Each is held as the convex outline of what is still visible of it. Taking its box only at the end keeps a box from
growing with every turn, and from surviving in a corner that the object has left.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.sample import Objects

Reals = NDArray[np.float64]
HalfPlane = tuple[int, float, int]  # an axis, a limit on it, and +1 to keep what is above the limit or -1 below

LEAST_REMNANT = 1.0  # pixels; a cut that leaves less in either direction removes the object


@dataclass(frozen=True, slots=True)
class Outline:
    corners: Reals  # (count, 2) as x, y on pixel edges
    label: int


def outlines_of(objects: Objects) -> list[Outline]:
    corners = objects.boxes.astype(np.float64)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    return [Outline(*pair) for pair in zip(corners, objects.labels.tolist(), strict=True)]


def objects_of(outlines: list[Outline]) -> Objects:
    boxes = [(*outline.corners.min(axis=0), *outline.corners.max(axis=0)) for outline in outlines]
    labels = np.array([outline.label for outline in outlines], np.int64)
    return Objects(np.array(boxes, np.float32).reshape(-1, 4), labels)


def project(points: Reals, matrices: Reals) -> Reals:
    """Points (..., count, 2) through homographies (..., 3, 3). One past the horizon lands very far away."""
    moved = points @ matrices[..., :2].swapaxes(-1, -2) + matrices[..., None, :, 2]
    return moved[..., :2] / np.maximum(moved[..., 2:], 1e-9)


def moved(outlines: list[Outline], matrix: Reals, height: int, width: int) -> list[Outline]:
    """What a frame shows of outlines after `matrix`, which like kornia's and OpenCV's works on pixel centres."""
    frame = _sides(0, 0, width, height)
    visible = []
    for outline in outlines:
        corners = project(outline.corners - 0.5, matrix) + 0.5
        if corners.min() < 0 or (corners > (width, height)).any():
            for side in frame:
                corners = _clip(corners, side)
            if _is_sliver(corners):
                continue
        visible.append(Outline(corners, outline.label))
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
            visible.append(Outline(hull.reshape(-1, 2).astype(np.float64), outline.label))
    return visible


def relabelled(outlines: Iterable[Outline], swaps: Mapping[int, int]) -> list[Outline]:
    return [Outline(outline.corners, swaps.get(outline.label, outline.label)) for outline in outlines]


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


def _is_sliver(corners: Reals) -> bool:
    return len(corners) == 0 or bool(np.ptp(corners, axis=0).min() < LEAST_REMNANT - 1e-6)
