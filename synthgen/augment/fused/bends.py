"""Warps that no matrix describes. Most say for every pixel where it comes from, and masks follow the same map."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.draft import Draft, UnfitImageError
from synthgen.augment.fused.filters import gaussian_kernels
from synthgen.augment.fused.operation import Apply, Fused, Parameters, uniform
from synthgen.augment.fused.warps import sampling_of
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import Ints, Sampling
from synthgen.sample import Floats, Pixels

Origins = tuple[Floats, Floats]  # x and y in pixels, as anything that broadcasts to the image
SPLINE_ANCHORS = np.array([(-1.0, -1), (-1, 1), (1, -1), (1, 1), (0, 0)])


def _bending(origins_of: Callable[[Arguments, Parameters, int, int], Origins], **fixed: object) -> Apply:
    """`origins_of` takes one sample's parameters, height and width. kornia has no argument for `fixed`."""

    def apply(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
        arguments = {**arguments, **fixed}
        for row, draft in enumerate(_without_boxes(batch, rows)):
            size = draft.image.shape[:2]
            origins = origins_of(arguments, {name: values[row] for name, values in drawn.items()}, *size)
            x, y = (np.ascontiguousarray(np.broadcast_to(axis, size), np.float32) for axis in origins)
            draft.take(_remapped(x, y, draft.image, sampling_of(arguments)))
            draft.move_masks(partial(_remapped_mask, x, y))

    return apply


def _without_boxes(batch: Batch, rows: Rows) -> list[Draft]:
    if any(draft.outlines for draft in batch.peek(rows)):
        raise UnfitImageError("boxes cannot follow it.")
    return batch.settled(rows)


def _remapped(x: Floats, y: Floats, pixels: Pixels, sampling: Sampling) -> Pixels:
    return cv2.remap(pixels, x, y, sampling.interpolation, None, sampling.border, sampling.fill)


def _remapped_mask(x: Floats, y: Floats, mask: Pixels, none: int) -> Pixels:
    return _remapped(x, y, mask, Sampling(cv2.INTER_NEAREST, fill=(none,)))


def _unit_axes(arguments: Arguments, height: int, width: int) -> Origins:
    """Pixel centres where the image runs from -1 to 1, as in torch's `grid_sample`."""
    x, y = ((np.arange(side, dtype=np.float32) - (side - 1) / 2) / _half(arguments, side) for side in (width, height))
    return x, y[:, None]


def _in_pixels(arguments: Arguments, x: Floats, y: Floats, height: int, width: int) -> Origins:
    return x * _half(arguments, width) + (width - 1) / 2, y * _half(arguments, height) + (height - 1) / 2


def _half(arguments: Arguments, length: int) -> float:
    return max(length - arguments["align_corners"], 1) / 2


def draw_elastic(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    return {"noise": [2 * rng.random((2, *size), np.float32) - 1 for size in sizes.tolist()]}


def elastic(arguments: Arguments, drawn: Parameters, height: int, width: int) -> Origins:
    down, across = map(gaussian_kernels, arguments["kernel_size"], np.reshape(arguments["sigma"], (2, 1)))
    right, lower = (
        cv2.sepFilter2D(noise, -1, across * alpha, down, borderType=cv2.BORDER_CONSTANT)
        for noise, alpha in zip(np.asarray(drawn["noise"], np.float32), arguments["alpha"], strict=True)
    )
    x, y = _unit_axes(arguments, height, width)
    return _in_pixels(arguments, x + right, y + lower, height, width)


def fisheye(arguments: Arguments, drawn: Parameters, height: int, width: int) -> Origins:
    x, y = _unit_axes(arguments, height, width)
    squares = np.square(x - float(drawn["center_x"])) + np.square(y - float(drawn["center_y"]))
    with np.errstate(over="ignore"):
        stretch = 1 + np.minimum(squares ** float(drawn["gamma"] / 2), 1e4)
    return _in_pixels(arguments, x * stretch, y * stretch, height, width)


def draw_cells(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    (low, high), shape = arguments["distort_limit"], (len(sizes), arguments["num_steps"])
    return {f"steps_{axis}": 1 + rng.uniform(low, high, shape) for axis in "xy"}


def uneven_cells(arguments: Arguments, drawn: Parameters, height: int, width: int) -> Origins:
    def along(length: int, steps: Floats) -> Any:
        if arguments["normalized"]:
            steps = steps / steps.mean() if steps.any() else steps + 1
        even = np.linspace(0, length - 1, len(steps) + 1)
        return np.interp(np.arange(length), even, np.append(0, steps.cumsum()) * even[1])

    return along(width, drawn["steps_x"]), along(height, drawn["steps_y"])[:, None]


def draw_anchors(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    return {"dst": SPLINE_ANCHORS + arguments["scale"] * rng.uniform(-1, 1, (len(sizes), *SPLINE_ANCHORS.shape))}


def thin_plate(arguments: Arguments, drawn: Parameters, height: int, width: int) -> Origins:
    """The spline that takes the moved anchors back to their places."""
    moved = drawn["dst"]
    plane = np.column_stack([np.ones(len(moved)), moved])
    system = np.block([[_bend(np.square(moved[:, None] - moved).sum(axis=2)), plane], [plane.T, np.zeros((3, 3))]])
    weights = np.linalg.solve(system, np.vstack([SPLINE_ANCHORS, np.zeros((3, 2))])).astype(np.float32)
    x, y = _unit_axes(arguments, height, width)
    origins = [offset + x * per_x + y * per_y for offset, per_x, per_y in weights[-3:].T]
    for (anchor_x, anchor_y), pulls in zip(moved.tolist(), weights.tolist(), strict=False):
        bend = _bend(np.square(x - anchor_x) + np.square(y - anchor_y))
        origins = [cv2.scaleAdd(bend, pull, origin, origin) for origin, pull in zip(origins, pulls, strict=True)]
    return _in_pixels(arguments, origins[0], origins[1], height, width)


def _bend(squared_distances: Floats) -> Floats:
    return squared_distances * np.log(squared_distances + 1e-20)


def draw_pieces(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    """Which piece, counted along the rows, goes to each place, counted down the columns."""
    down, across = arguments["grid"]
    if len(uneven := sizes[(sizes % (down, across)).any(axis=1)]):
        raise UnfitImageError(f"a grid of {[down, across]} does not divide an image of {uneven[0].tolist()}.")
    solved = np.arange(down * across).reshape(down, across).T.ravel()
    orders = rng.permuted(np.tile(solved, (len(sizes), 1)), axis=1)
    while arguments["ensure_perm"] and len(solved) > 1 and (unmixed := (orders == solved).all(axis=1)).any():
        orders[unmixed] = rng.permuted(orders[unmixed], axis=1)
    return {"permutation": orders}


def jigsaw(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    down, across = arguments["grid"]
    for draft, order in zip(_without_boxes(batch, rows), drawn["permutation"], strict=True):
        shuffled = partial(_shuffled, order.reshape(across, down).T)
        draft.take(shuffled(draft.image))
        draft.move_masks(shuffled)


def _shuffled(pieces: Ints, pixels: Pixels, _: int = 0) -> Pixels:
    down, across = pieces.shape
    tall = len(pixels) // down
    strips = (pieces // across * tall * across + pieces % across)[:, None] + across * np.arange(tall)[:, None]
    return pixels.reshape(len(pixels) * across, -1).take(strips, axis=0).reshape(pixels.shape)


FUSED = {
    "RandomElasticTransform": Fused(_bending(elastic), draw_elastic),
    "RandomFisheye": Fused(
        _bending(fisheye, resample="bilinear", align_corners=True),
        uniform(center_x="center_x", center_y="center_y", gamma="gamma"),
    ),
    "RandomGridDistortion": Fused(_bending(uneven_cells), draw_cells),
    "RandomThinPlateSpline": Fused(_bending(thin_plate, resample="bilinear"), draw_anchors),
    "RandomJigsaw": Fused(jigsaw, draw_pieces),
}
