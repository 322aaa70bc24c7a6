"""The samples of one call, with the warps and colour changes that wait to share a pass over the pixels.

A sample waits for a warp or for a colour matrix, never both, so the order of steps is kept.
"""

from collections.abc import Sequence
from itertools import chain

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.augment.draft import Draft
from synthgen.augment.outlines import Reals
from synthgen.augment.resampling import PLAIN, Ints, Sampling, can_fold, warp_draft, warp_folded
from synthgen.sample import Pixels, Sample, Symmetry

Rows = Ints  # positions in the batch

_ROWS_FOR_A_MEAN = 64


class Batch:
    def __init__(self, samples: Sequence[Sample], symmetry: Symmetry, means: Sequence[Reals] = ()) -> None:
        """A batch of twins is given the `means` of their images' batch, so that both change colour alike."""
        self.symmetry = symmetry
        self.means: list[Reals] = []
        self.has_left = False  # whether any pixels have gone to kornia's device
        self._given_means = means
        self._drafts = [Draft.of(sample) for sample in samples]
        count = len(samples)
        self._warps = np.empty((count, 3, 3))
        self._awaits_warp = np.zeros(count, bool)
        self._colours = np.tile(np.eye(4), (count, 1, 1))
        self._awaits_colour = np.zeros(count, bool)
        self._must_clip = np.zeros(count, bool)

    def peek(self, rows: Rows) -> list[Draft]:
        """Drafts whose sizes and labels are current, but whose pixels may lag behind."""
        return [self._drafts[row] for row in rows.tolist()]

    def settled(self, rows: Rows) -> list[Draft]:
        self._apply_warps(rows)
        self._apply_colours(rows)
        return self.peek(rows)

    def fetch(self, rows: Rows) -> None:
        for draft in self.peek(rows) if self.has_left else ():
            draft.fetch()

    def sizes(self, rows: Rows) -> Ints:
        """Heights and widths."""
        shapes = chain.from_iterable([draft.image.shape for draft in self.peek(rows)])
        return np.fromiter(shapes, np.int64).reshape(-1, 3)[:, :2]

    def warp(self, rows: Rows, matrices: Reals, sampling: Sampling) -> None:
        """Moves samples by 3 x 3 matrices on pixel centres, within their own frames."""
        for index, draft in enumerate(self.peek(rows)):
            if draft.has_geometry():
                draft.move_geometry(matrices[index])
        if sampling != PLAIN:
            for draft, matrix in zip(self.settled(rows), matrices, strict=True):
                warp_draft(draft, matrix, sampling)
            return
        folds = self._awaits_warp[rows]
        if folds.any():
            first, sizes = self._warps[rows[folds]], self.sizes(rows[folds])
            alike = can_fold(first, matrices[folds], sizes)
            folds[folds] = alike
            warp_folded(self.peek(rows[folds]), first[alike], matrices[folds], sizes[alike])
            self._awaits_warp[rows[folds]] = False
        waiting = rows[~folds]
        self.settled(waiting)
        self._warps[waiting] = matrices[~folds]
        self._awaits_warp[waiting] = True

    def recolour(self, rows: Rows, matrices: Reals, clip: bool | NDArray[np.bool_] = True) -> None:
        """Changes colours by 4 x 4 matrices on (red, green, blue, 1) in 0..255.

        Matrices are multiplied until one can leave that range. With `clip`, its result is then cut off before the next
        one works on it, as in kornia: a burnt-out sky does not get its detail back when it is darkened again.
        """
        self._prepare_recolouring(rows)
        self._colours[rows] = matrices @ self._colours[rows]
        self._awaits_colour[rows] = True
        weights, offsets = matrices[:, :3, :3], matrices[:, :3, 3]
        lowest = 255 * np.minimum(weights, 0).sum(axis=2) + offsets
        highest = 255 * np.maximum(weights, 0).sum(axis=2) + offsets
        self._must_clip[rows] = clip & ((lowest < -0.5) | (highest > 255.5)).any(axis=1)

    def mean_colours(self, rows: Rows) -> Reals:
        self._prepare_recolouring(rows)
        if self._given_means:
            means = self._given_means[len(self.means)]
        else:
            means = np.array([_mean_colour(draft.image) for draft in self.peek(rows)]).reshape(-1, 4, 1)
            means[:, 3] = 1
        self.means.append(means)
        return (self._colours[rows] @ means)[:, :3, 0]

    def _prepare_recolouring(self, rows: Rows) -> None:
        self._apply_warps(rows)
        self._apply_colours(rows[self._must_clip[rows]])

    def _apply_warps(self, rows: Rows) -> None:
        rows = rows[self._awaits_warp[rows]]
        if len(rows) == 0:
            return
        for draft, matrix in zip(self.peek(rows), self._warps[rows], strict=True):
            warp_draft(draft, matrix, PLAIN)
        self._awaits_warp[rows] = False

    def _apply_colours(self, rows: Rows) -> None:
        rows = rows[self._awaits_colour[rows]]
        if len(rows) == 0:
            return
        for draft, matrix in zip(self.peek(rows), self._colours[rows, :3].astype(np.float32), strict=True):
            draft.take(cv2.transform(draft.image, matrix))
        self._colours[rows] = np.eye(4)
        self._awaits_colour[rows] = self._must_clip[rows] = False


def _mean_colour(image: Pixels) -> tuple[float, ...]:
    """Of some evenly spread rows. An odd step sees both fields of an interlaced frame."""
    step = len(image) // _ROWS_FOR_A_MEAN | 1
    return cv2.mean(image[step // 2 :: step])
