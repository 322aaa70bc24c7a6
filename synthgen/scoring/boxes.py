"""The boxes of many frames as columns, and how far a labelled and a predicted one overlap."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from synthgen.lidar import Reals

Ints = NDArray[np.int64]

IMAGE, GROUND, SPACE = "2d", "bev", "3d"
_FOOTPRINT = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) / 2  # along the length and the width
_PAIRS_AT_ONCE = 500_000


class Frame(NamedTuple):
    names: Sequence[str]  # of each box's class, in lower case
    columns: Reals  # (boxes, 14): left, top, right, bottom, the 7 of `boxes_3d`, truncation, occlusion, score


class Boxes:
    """Frame after frame, each in its file's order."""

    def __init__(self, frames: Sequence[Frame]) -> None:
        self.frames = np.repeat(np.arange(len(frames)), [len(frame.names) for frame in frames])
        self.names = np.array([name for frame in frames for name in frame.names], object)
        columns = np.concatenate([frame.columns for frame in frames])
        self.corners, self.solids = columns[:, :4], columns[:, 4:11]
        self.truncation, self.occlusion, self.scores = columns[:, 11:].T
        self.heights = self.corners[:, 3] - self.corners[:, 1]
        self.is_solid = (self.solids[:, :3] > 0).all(axis=1) & (self.solids[:, 3:6] != -1000).all(axis=1)


class Overlaps(NamedTuple):
    """Of the pairs that overlap at all."""

    truth: Ints
    found: Ints
    shares: Reals


def overlaps(truth: Boxes, found: Boxes, rows: Ints, metric: str, of_union: bool = True) -> Overlaps:
    """Between these rows of `truth` and all that was found in their frames. Shares are of the union, or of `found`."""
    parts = []
    for ours, theirs in _pairs(truth.frames, found.frames, rows):
        if metric == IMAGE:
            common, one, other = _in_image(truth.corners[ours], found.corners[theirs])
        else:
            are_solid = truth.is_solid[ours] & found.is_solid[theirs]
            ours, theirs = ours[are_solid], theirs[are_solid]
            common, one, other = _in_space(truth.solids[ours], found.solids[theirs], metric == SPACE)
        whole, meet = one + other - common if of_union else other, common > 0
        parts.append((ours[meet], theirs[meet], common[meet] / whole[meet]))
    return Overlaps(*map(np.concatenate, zip(*parts, strict=True)))


def _pairs(truth_frames: Ints, found_frames: Ints, rows: Ints) -> Iterable[tuple[Ints, Ints]]:
    starts, ends = (np.searchsorted(found_frames, truth_frames[rows], side) for side in ("left", "right"))
    for part in np.array_split(np.arange(len(rows)), 1 + (ends - starts).sum() // _PAIRS_AT_ONCE):
        counts = (ends - starts)[part]
        offsets = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        yield np.repeat(rows[part], counts), np.repeat(starts[part], counts) + offsets


def _in_image(one: Reals, other: Reals) -> tuple[Reals, Reals, Reals]:
    """The common area, and each one's."""
    common = (np.minimum(one[:, 2:], other[:, 2:]) - np.maximum(one[:, :2], other[:, :2])).clip(0).prod(axis=1)
    return common, (one[:, 2:] - one[:, :2]).prod(axis=1), (other[:, 2:] - other[:, :2]).prod(axis=1)


def _in_space(one: Reals, other: Reals, with_height: bool) -> tuple[Reals, Reals, Reals]:
    """The same on the ground, or as volumes."""
    reach = (np.hypot(one[:, 1], one[:, 2]) + np.hypot(other[:, 1], other[:, 2])) / 2
    near = np.hypot(*(one - other)[:, [3, 5]].T) < reach
    common = np.zeros(len(one))
    common[near] = shapely.area(shapely.intersection(_footprints(one[near]), _footprints(other[near])))
    if not with_height:
        return common, one[:, 1:3].prod(axis=1), other[:, 1:3].prod(axis=1)
    # y points down, and is that of the base.
    height = np.minimum(one[:, 4], other[:, 4]) - np.maximum(one[:, 4] - one[:, 0], other[:, 4] - other[:, 0])
    return common * height.clip(0), one[:, :3].prod(axis=1), other[:, :3].prod(axis=1)


def _footprints(solids: Reals) -> NDArray[np.object_]:
    _, width, length, x, _, z, turn = solids.T[..., None]
    along, across = _FOOTPRINT[:, 0] * length, _FOOTPRINT[:, 1] * width
    cos, sin = np.cos(turn), np.sin(turn)
    return np.asarray(shapely.polygons(np.stack([x + cos * along + sin * across, z - sin * along + cos * across], -1)))
