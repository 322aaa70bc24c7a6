"""Draws an image and its mask through a matrix, or through two matrices in one pass."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.augment.draft import Draft
from synthgen.augment.outlines import Reals, project
from synthgen.sample import Pixels

Ints = NDArray[np.int64]

INTERPOLATIONS = {"nearest": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}
UNIT_SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
BLACK = (0.0, 0.0, 0.0)
# Outside these stretches one pass is not like two: it would alias more, or keep detail that the first pass loses.
FOLDABLE_STRETCH = (0.7, 1.4)
SUBPIXEL_BITS = 8


@dataclass(frozen=True)
class Sampling:
    interpolation: int = cv2.INTER_LINEAR
    border: int = cv2.BORDER_CONSTANT
    fill: tuple[float, ...] = BLACK


PLAIN = Sampling()


def warped(pixels: NDArray[Any], matrix: Reals, sampling: Sampling, size: tuple[int, int] | None = None) -> Pixels:
    """`pixels` through a 3 x 3 matrix on pixel centres, at their own size or at `size` (height, width)."""
    height, width = size or pixels.shape[:2]
    is_affine = matrix[2, 0] == 0 and matrix[2, 1] == 0
    warp, matrix = (cv2.warpAffine, matrix[:2]) if is_affine else (cv2.warpPerspective, matrix)
    result: Any = warp(pixels, matrix, (width, height), None, sampling.interpolation, sampling.border, sampling.fill)
    return result


def warp_draft(draft: Draft, matrix: Reals, sampling: Sampling) -> None:
    draft.take(warped(draft.image, matrix, sampling))
    draft.move_masks(lambda mask, none: warped(mask, matrix, Sampling(cv2.INTER_NEAREST, fill=(none,))))


def can_fold(first: Reals, second: Reals, sizes: Ints) -> NDArray[np.bool_]:
    corners = project(_frames(sizes, margin=0.5), np.stack([first, second, second @ first]))
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=-2), axis=-1)
    stretch = sides / np.tile(sizes, 2)
    return ((stretch > FOLDABLE_STRETCH[0]) & (stretch < FOLDABLE_STRETCH[1])).all(axis=(0, 2))


def warp_folded(drafts: list[Draft], first: Reals, second: Reals, sizes: Ints) -> None:
    """Two plain warps in one pass. What the first pushed out of the frame is painted over, so it cannot come back."""
    # A polygon's fill reaches half a pixel past its edges, so the frame is drawn that much larger.
    rings = np.stack([_frames(sizes, margin=2), project(_frames(sizes, margin=1), second)], axis=1)
    outside_frame = np.rint(rings * 2**SUBPIXEL_BITS).astype(np.int32)
    for draft, matrix, ring in zip(drafts, second @ first, outside_frame, strict=True):
        warp_draft(draft, matrix, PLAIN)
        _paint_over(draft, ring)


def _paint_over(draft: Draft, ring: NDArray[np.int32]) -> None:
    cv2.fillPoly(draft.image, ring, PLAIN.fill, cv2.LINE_8, SUBPIXEL_BITS)
    draft.move_masks(lambda mask, none: cv2.fillPoly(mask, ring, (none,), cv2.LINE_8, SUBPIXEL_BITS))


def _frames(sizes: Ints, margin: float) -> Reals:
    """The corners of images, `margin` outside the centres of their corner pixels."""
    return UNIT_SQUARE * (sizes[:, None, ::-1] - 1 + 2 * margin) - margin
