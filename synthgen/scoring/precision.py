"""Average precision by the rules of KITTI's object devkit, for all frames and score thresholds at once."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthgen.lidar import Reals
from synthgen.scoring.boxes import IMAGE, Boxes, Ints, Overlaps, overlaps

Flags = NDArray[np.bool_]

DONT_CARE = "dontcare"
RECALL_STEPS = 40
_NEIGHBOURS = {"car": "van", "pedestrian": "person_sitting"}  # finding one is neither right nor wrong


class Difficulty(NamedTuple):
    height: int  # pixels that an object must exceed, and a prediction must reach
    occlusion: int
    truncation: float


DIFFICULTIES = {"easy": Difficulty(40, 0, 0.15), "moderate": Difficulty(25, 1, 0.3), "hard": Difficulty(25, 2, 0.5)}


def counted(truth: Boxes, name: str, difficulty: Difficulty) -> Flags:
    """The objects that have to be found."""
    is_plain = (truth.occlusion <= difficulty.occlusion) & (truth.truncation <= difficulty.truncation)
    return (truth.names == name) & is_plain & (truth.heights > difficulty.height)


def average_precisions(
    truth: Boxes, found: Boxes, name: str, least_overlap: float, metric: str, points: int
) -> dict[str, float | None]:
    """In percent, by difficulty. None where there is nothing to find, or where either side has only 2D boxes."""
    is_of_class = truth.names == name
    has_solids = truth.is_solid[is_of_class].all() and (found.is_solid.any() or len(found.names) == 0)
    if metric != IMAGE and not has_solids:
        return dict.fromkeys(DIFFICULTIES)
    rows = np.flatnonzero(is_of_class | (truth.names == _NEIGHBOURS.get(name)))
    near = overlaps(truth, found, rows, metric)
    is_excused = np.zeros(len(found.names), bool)
    if metric == IMAGE:  # a DontCare region has no place in space
        inside = overlaps(truth, found, np.flatnonzero(truth.names == DONT_CARE), metric, of_union=False)
        is_excused[inside.found[inside.shares > least_overlap]] = True
    results: dict[str, float | None] = {}
    for level, difficulty in DIFFICULTIES.items():
        wanted, is_small = counted(truth, name, difficulty), abs(found.heights) < difficulty.height
        is_valid = (found.names == name) & ~is_small
        # As in the devkit, a prediction that is too small may take an object whatever its class.
        eligible = (near.shares > least_overlap) & (is_valid | is_small)[near.found]
        pairs = Overlaps(*(column[eligible] for column in near))
        curve = _precisions(truth.frames, found.scores, pairs, wanted, is_valid, is_valid & ~is_excused)
        sampled = curve[1:] if points == RECALL_STEPS else curve[:: RECALL_STEPS // (points - 1)]
        results[level] = 100 * float(sampled.mean()) if wanted.any() else None
    return results


def _precisions(frames: Ints, scores: Reals, pairs: Overlaps, wanted: Flags, is_valid: Flags, can_err: Flags) -> Reals:
    """The best precision at or beyond each of the 41 recalls from 0 to 1."""
    would_hit = wanted[pairs.truth] & is_valid[pairs.found]
    by_score = _matched(frames, pairs, scores[pairs.found], np.ones((len(pairs.found), 1), bool))[:, 0]
    thresholds = np.array(_thresholds(np.sort(scores[pairs.found[by_score & would_hit]])[::-1], int(wanted.sum())))
    by_overlap = _matched(frames, pairs, pairs.shares * is_valid[pairs.found], scores[pairs.found, None] >= thresholds)
    hits = by_overlap[would_hit].sum(axis=0)
    claimed = can_err.sum() - np.searchsorted(np.sort(scores[can_err]), thresholds)
    mistakes = claimed - by_overlap[can_err[pairs.found]].sum(axis=0)
    precisions = np.zeros(RECALL_STEPS + 1)
    precisions[: len(thresholds)] = hits / np.maximum(hits + mistakes, 1)
    return np.maximum.accumulate(precisions[::-1])[::-1]


def _matched(frames: Ints, pairs: Overlaps, merits: Reals, is_open: Flags) -> Flags:
    """Which pairs match at each threshold: in file order, each object takes its best prediction that is still free."""
    order = np.lexsort((pairs.found, -merits, pairs.truth))
    in_frames = frames[pairs.truth[order]]
    turns = np.arange(len(order)) - np.searchsorted(in_frames, in_frames)
    ours, theirs = (np.unique(rows, return_inverse=True)[1] for rows in (pairs.truth, pairs.found))
    matched, has_match, is_taken = (np.zeros_like(is_open) for _ in range(3))
    # Frames have nothing in common, so they all take their n-th turn together.
    for now in np.split(order[np.argsort(turns, kind="stable")], np.bincount(turns).cumsum()):
        matched[now] = is_open[now] & ~has_match[ours[now]] & ~is_taken[theirs[now]]
        has_match[ours[now]] |= matched[now]
        is_taken[theirs[now]] |= matched[now]
    return matched


def _thresholds(hit_scores: Reals, objects: int) -> list[float]:
    """The score at each recall step that is reached, from the hits' scores in falling order."""
    if objects <= RECALL_STEPS:
        # The devkit spends one hit on each step, so with this few objects even perfect predictions would score low.
        needed = (max(math.ceil(step * objects / RECALL_STEPS), 1) for step in range(RECALL_STEPS + 1))
        return [hit_scores[hits - 1] for hits in needed if hits <= len(hit_scores)]
    thresholds, recall = [], 0.0
    for hits, score in enumerate(hit_scores.tolist(), 1):
        next_is_nearer = (hits + 1) / objects - recall < recall - hits / objects
        if hits == len(hit_scores) or not next_is_nearer:
            thresholds.append(score)
            recall += 1 / RECALL_STEPS
    return thresholds
