"""Crops, pads and erasing. Each works on a window: left, top, width and height in whole pixels."""

from functools import partial

import cv2
import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.draft import Draft, UnfitImageError
from synthgen.augment.fused.operation import BORDERS, Fused, Parameters, levels
from synthgen.augment.fused.resizes import resize_drafts
from synthgen.augment.label_rules import MAX_MIRRORED_SHARE
from synthgen.augment.outlines import uncovered
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import BLACK, Ints
from synthgen.sample import Pixels

RESIZED_CROP_ATTEMPTS = 10


def draw_centre(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    _require_room(arguments["size"], sizes, "Resize it first.")
    return _windows((sizes - arguments["size"]) // 2, np.array(arguments["size"]))


def draw_crop(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    """The window is placed on the padded image, and given on the unpadded one."""
    left, top, right, bottom = ((arguments["padding"] or (0, 0)) * 2)[:4]
    before, after = np.array([top, left]), np.array([bottom, right])
    if arguments["pad_if_needed"]:
        missing = arguments["size"] - sizes
        before, after = (np.where(missing > 0, np.maximum(missing, pad), pad) for pad in (before, after))
    padded = sizes + before + after
    _require_room(arguments["size"], padded, "That includes any padding. Resize it first, or set pad_if_needed.")
    return _windows(_place(np.array(arguments["size"]), padded, rng) - before, np.array(arguments["size"]))


def draw_resized_crop(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    """The first of a few random shapes that fits, or else the largest shape of an allowed ratio."""
    attempts = (len(sizes), RESIZED_CROP_ATTEMPTS)
    (least, most), (narrowest, widest) = arguments["scale"], arguments["ratio"]
    areas = rng.uniform(least, most, attempts) * sizes.prod(axis=1, keepdims=True)
    ratios = np.exp(rng.uniform(np.log(narrowest), np.log(widest), attempts))
    shapes = np.rint(np.sqrt(np.stack([areas / ratios, areas * ratios], axis=2)))
    fits = ((shapes > 0) & (shapes <= sizes[:, None])).all(axis=2)
    largest = np.rint(np.minimum(sizes, sizes[:, ::-1] * (1 / narrowest, widest)))
    first_fit = shapes[np.arange(len(sizes)), fits.argmax(axis=1)]
    chosen = np.where(fits.any(axis=1, keepdims=True), first_fit, largest).clip(1).astype(np.int64)
    return _windows(_place(chosen, sizes, rng), chosen)


def draw_pad(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    shapes = np.array(arguments["size"])
    return _windows(np.zeros_like(sizes), shapes if arguments["crop_if_exceeds"] else np.maximum(shapes, sizes))


def draw_erasure(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    count = len(sizes)
    (least, most), (flattest, tallest) = arguments["scale"], arguments["ratio"]
    areas = rng.uniform(least, most, count) * sizes.prod(axis=1)
    # Flat and tall shapes are equally likely, however unevenly the range lies around 1.
    knots = (flattest, 1, tallest) if flattest < 1 < tallest else (flattest, tallest)
    ratios = np.interp(rng.random(count), np.linspace(0, 1, len(knots)), knots)
    shapes = np.rint(np.sqrt(np.stack([areas * ratios, areas / ratios], axis=1))).clip(1, sizes).astype(np.int64)
    return _windows(_place(shapes, sizes, rng), shapes)


def _place(shapes: Ints, sizes: Ints, rng: np.random.Generator) -> Ints:
    return rng.integers(0, sizes - shapes, endpoint=True)


def _windows(origins: Ints, shapes: Ints) -> Parameters:
    """From (top, left) and (height, width)."""
    return {"window": np.concatenate([origins[:, ::-1], np.broadcast_to(shapes, origins.shape)[:, ::-1]], axis=1)}


def _require_room(size: tuple[int, int], sizes: Ints, advice: str) -> None:
    if len(small := sizes[(sizes < size).any(axis=1)]):
        raise UnfitImageError(f"size {list(size)} does not fit in an image of {small[0].tolist()}. {advice}")


def crop(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    """Shows each window, padded where it reaches outside the image."""
    border = arguments.get("padding_mode", arguments.get("pad_mode", "constant"))
    fill = levels(arguments.get("fill", arguments.get("pad_value", BLACK)))
    for draft, window in zip(batch.settled(rows), drawn["window"].tolist(), strict=True):
        if border == "reflect" and draft.label is not None:
            _require_little_mirroring(draft, window)
        draft.take(_cut(draft.image, window, BORDERS[border], fill))
        draft.move_masks(partial(_cut_mask, window))
        if draft.has_geometry():
            draft.move_geometry(np.array([[1.0, 0, -window[0]], [0, 1, -window[1]], [0, 0, 1]]))


def _overhang(pixels: Pixels, window: list[int]) -> tuple[int, int, int, int]:
    """How far a window reaches past the top, bottom, left and right."""
    left, top, width, height = window
    return max(-top, 0), max(top + height - pixels.shape[0], 0), max(-left, 0), max(left + width - pixels.shape[1], 0)


def _cut(pixels: Pixels, window: list[int], border: int, fill: tuple[float, ...]) -> Pixels:
    left, top, width, height = window
    overhang = _overhang(pixels, window)
    padded = cv2.copyMakeBorder(pixels, *overhang, border, value=fill) if any(overhang) else pixels
    shown = padded[max(top, 0) :, max(left, 0) :][:height, :width]
    return np.ascontiguousarray(shown) if any(overhang) else shown.copy()


def _cut_mask(window: list[int], mask: Pixels, none: int) -> Pixels:
    return _cut(mask, window, cv2.BORDER_CONSTANT, (none,))


def _erased(area: tuple[slice, slice], mask: Pixels, none: int) -> Pixels:
    mask = mask.copy()
    mask[area] = none
    return mask


def _require_little_mirroring(draft: Draft, window: list[int]) -> None:
    # The same rule as for warps, but a pad's share is known only once the image's size is.
    shares = np.reshape(_overhang(draft.image, window), (2, 2)).max(axis=1) / draft.image.shape[:2]
    if shares.max() > MAX_MIRRORED_SHARE:
        size = list(draft.image.shape[:2])
        raise UnfitImageError(
            f"so much 'reflect' padding on an image of {size} shows a mirrored sign. Use 'replicate'."
        )


def crop_and_resize(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    crop(batch, rows, arguments, drawn)
    align_corners = arguments["align_corners"] or arguments["cropping_mode"] == "resample"
    resize_drafts(batch.settled(rows), {**arguments, "align_corners": align_corners})


def erase(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    for draft, (left, top, width, height) in zip(batch.settled(rows), drawn["window"].tolist(), strict=True):
        right, bottom = left + width, top + height
        draft.own_image()[top:bottom, left:right] = round(255 * arguments["value"])
        draft.move_masks(partial(_erased, np.s_[top:bottom, left:right]))
        draft.outlines = uncovered(draft.outlines, left, top, right, bottom)


FUSED = {
    "CenterCrop": Fused(crop, draw_centre),
    "RandomCrop": Fused(crop, draw_crop),
    "PadTo": Fused(crop, draw_pad),
    "RandomResizedCrop": Fused(crop_and_resize, draw_resized_crop),
    "RandomErasing": Fused(erase, draw_erasure),
}
