"""Flips and quarter turns, which only reorder pixels."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.draft import Draft, once_for_copies
from synthgen.augment.fused.operation import Fused, Parameters
from synthgen.augment.outlines import relabelled
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import Ints
from synthgen.sample import IGNORE, Pixels


@dataclass(frozen=True)
class Flip:
    horizontal: bool

    def allowed(self, batch: Batch, rows: Rows) -> Rows:
        """Leaves out each sample whose class has no declared mirror image."""
        swaps = self._swaps(batch)
        return rows[np.array([draft.label is None or draft.label in swaps for draft in batch.peek(rows)], bool)]

    def apply(self, batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
        swaps = self._swaps(batch)
        mask_swaps = _mask_table(swaps)
        axis, flip_code = (0, 1) if self.horizontal else (1, 0)

        def flip_pixels(draft: Draft) -> None:
            draft.take(cv2.flip(draft.image, flip_code, draft.spare()))
            draft.move_masks(lambda mask, _: cv2.flip(mask, flip_code))
            if draft.mask is not None and mask_swaps is not None:
                draft.mask = cv2.LUT(draft.mask, mask_swaps)

        once_for_copies(drafts := batch.settled(rows), flip_pixels)
        for draft in drafts:
            if draft.label is not None:
                draft.label = swaps[draft.label]
            if draft.has_geometry():
                mirror = np.eye(3)
                mirror[axis, [axis, 2]] = -1, draft.image.shape[1 - axis] - 1
                draft.move_geometry(mirror)
                draft.outlines = relabelled(draft.outlines, swaps)

    def _swaps(self, batch: Batch) -> Mapping[int, int]:
        return batch.symmetry.horizontal if self.horizontal else batch.symmetry.vertical


def _mask_table(swaps: Mapping[int, int]) -> Pixels | None:
    changes = {old: new for old, new in swaps.items() if old != new and max(old, new) < IGNORE}
    return np.array([changes.get(value, value) for value in range(256)], np.uint8) if changes else None


def draw_quarter_turns(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    low, high = arguments["times"]
    return {"times": rng.integers(low, high, len(sizes), endpoint=True)}


def turn_quarters(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    for draft, times in zip(batch.settled(rows), drawn["times"].tolist(), strict=True):
        for _ in range(int(times) % 4):
            draft.take(cv2.rotate(draft.image, cv2.ROTATE_90_COUNTERCLOCKWISE))
            draft.move_masks(lambda mask, _: cv2.rotate(mask, cv2.ROTATE_90_COUNTERCLOCKWISE))
            draft.move_geometry(np.array([[0.0, 1, 0], [-1, 0, len(draft.image) - 1], [0, 0, 1]]))


_HORIZONTAL, _VERTICAL = Flip(horizontal=True), Flip(horizontal=False)

FUSED = {
    "RandomHorizontalFlip": Fused(_HORIZONTAL.apply, allowed=_HORIZONTAL.allowed),
    "RandomVerticalFlip": Fused(_VERTICAL.apply, allowed=_VERTICAL.allowed),
    "RandomRotation90": Fused(turn_quarters, draw_quarter_turns),
}
