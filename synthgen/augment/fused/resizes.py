"""Resizing. It is never folded into a warp: detail that a small size loses has to stay lost."""

from functools import partial

import cv2
import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.draft import Draft, once_for_copies
from synthgen.augment.fused.operation import Apply, Fused, Parameters
from synthgen.augment.outlines import Reals
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import INTERPOLATIONS, Sampling, warped
from synthgen.sample import Pixels

Size = tuple[int, int]  # height, width


def resize_drafts(drafts: list[Draft], arguments: Arguments) -> None:
    """Takes the arguments of kornia's Resize."""
    resample, antialias = arguments["resample"], arguments.get("antialias", False)
    align_corners = arguments["align_corners"] and resample != "nearest"

    def resize_pixels(draft: Draft) -> None:
        image = draft.image
        if (new := _target_size(image.shape[:2], arguments)) != image.shape[:2]:
            draft.take(_resized(_antialiased(image, new) if antialias else image, new, resample, align_corners))
            draft.move_masks(partial(_resized_mask, new, align_corners))

    with_geometry = [(draft, draft.image.shape[:2]) for draft in drafts if draft.has_geometry()]
    once_for_copies(drafts, resize_pixels)
    for draft, old in with_geometry:
        if (new := draft.image.shape[:2]) != old:
            draft.move_geometry(_scaling(old, new, align_corners))


def _target_size(old: Size, arguments: Arguments) -> Size:
    size = arguments["size"]
    if isinstance(size, tuple):
        return size
    height, width = old
    reference = {"short": min(old), "long": max(old), "vert": height, "horz": width}[arguments["side"]]
    return max(size * height // reference, 1), max(size * width // reference, 1)


def _resized(pixels: Pixels, new: Size, resample: str, align_corners: bool) -> Pixels:
    if align_corners or resample == "nearest":  # OpenCV's nearest resizes are off centre, by up to half a pixel
        sampling = Sampling(INTERPOLATIONS[resample], cv2.BORDER_REPLICATE)
        return warped(pixels, _scaling(pixels.shape[:2], new, align_corners), sampling, new)
    return cv2.resize(pixels, new[::-1], interpolation=INTERPOLATIONS[resample])


def _resized_mask(new: Size, align_corners: bool, mask: Pixels, _: int) -> Pixels:
    return _resized(mask, new, "nearest", align_corners)


def _scaling(old: Size, new: Size, align_corners: bool) -> Reals:
    matrix = np.eye(3)
    for axis, (before, after) in enumerate(zip(old[::-1], new[::-1], strict=True)):
        if align_corners and min(before, after) > 1:
            matrix[axis, axis] = (after - 1) / (before - 1)
        else:
            matrix[axis, axis], matrix[axis, 2] = after / before, (after / before - 1) / 2
    return matrix


def _antialiased(image: Pixels, new: Size) -> Pixels:
    """The blur that kornia puts before shrinking."""
    sigma_y, sigma_x = (max((before / after - 1) / 2, 1e-3) for before, after in zip(image.shape, new, strict=False))
    taps = [int(max(4 * sigma, 3)) | 1 for sigma in (sigma_x, sigma_y)]
    return cv2.GaussianBlur(image, taps, sigmaX=sigma_x, sigmaY=sigma_y)


def resize(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    resize_drafts(batch.settled(rows), arguments)


def _resizing_side(side: str) -> Apply:
    def apply(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
        resize_drafts(batch.settled(rows), {**arguments, "size": arguments["max_size"], "side": side})

    return apply


FUSED = {
    "Resize": Fused(resize),
    "LongestMaxSize": Fused(_resizing_side("long")),
    "SmallestMaxSize": Fused(_resizing_side("short")),
}
