"""Affine and perspective warps, as matrices on pixel centres."""

from collections.abc import Callable

import cv2
import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.fused.operation import Apply, Fused, Parameters, levels, uniform
from synthgen.augment.outlines import Reals
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import BLACK, INTERPOLATIONS, UNIT_SQUARE, Ints, Sampling

# Of the full rectangle's area: a corner that spans less is about to fold over, and would mirror part of the image.
LEAST_CORNER_AREA = 0.05


def draw_affine(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    count = len(sizes)
    scales = np.reshape(arguments["scale"] or (1, 1), (-1, 2))  # one range for both axes, or one for each
    reach = np.array(arguments["translate"] or (0, 0))
    return {
        **uniform(angle="degrees")(arguments, sizes, rng),
        "scale": rng.uniform(scales[:, 0], scales[:, 1], (count, len(scales))) * np.ones(2),
        "translations": rng.uniform(-reach, reach, (count, 2)) * sizes[:, ::-1],
        **draw_shear(arguments, sizes, rng),
    }


def draw_shear(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    x_low, x_high, y_low, y_high = (*(arguments["shear"] or ()), 0, 0, 0, 0)[:4]
    return {"shear_x": rng.uniform(x_low, x_high, len(sizes)), "shear_y": rng.uniform(y_low, y_high, len(sizes))}


def draw_translation(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    extents = {"translate_x": sizes[:, 1], "translate_y": sizes[:, 0]}
    ranges = {key: arguments[key] or (0, 0) for key in extents}
    return {key: rng.uniform(low, high, len(sizes)) * extents[key] for key, (low, high) in ranges.items()}


def draw_perspective(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    start = _corner_centres(sizes)
    shares = rng.random(start.shape)
    directed = shares * (1 - 2 * UNIT_SQUARE) if arguments["sampling_method"] == "basic" else 2 * shares - 1
    extents = np.where(sizes > 1, sizes, 0)[:, None, ::-1]
    offsets = directed * extents * arguments["distortion_scale"] / 2
    while (folded := _least_corner_area(start + offsets) < LEAST_CORNER_AREA * start[:, 2].prod(axis=1)).any():
        offsets[folded] /= 2
    return {"end_points": start + offsets}


def affine_matrices(drawn: Parameters, sizes: Ints) -> Reals:
    linear = _rotation(drawn["angle"]) * drawn["scale"][:, None, :] @ _shear(drawn)
    return _about_centre(linear, sizes, drawn["translations"])


def rotation_matrices(drawn: Parameters, sizes: Ints) -> Reals:
    # kornia's RandomRotation turns anticlockwise, and its RandomAffine clockwise.
    return _about_centre(_rotation(-drawn["degrees"]), sizes)


def shear_matrices(drawn: Parameters, sizes: Ints) -> Reals:
    return _about_centre(_shear(drawn), sizes)


def translation_matrices(drawn: Parameters, sizes: Ints) -> Reals:
    return _about_centre(np.eye(2), sizes, np.stack([drawn["translate_x"], drawn["translate_y"]], axis=1))


def perspective_matrices(drawn: Parameters, sizes: Ints) -> Reals:
    """Writes the far corner as a blend of the other three; the blend's weights are their homogeneous scales."""
    corners = np.concatenate([drawn["end_points"], np.ones((len(sizes), 4, 1))], axis=2)
    others = corners[:, [1, 3, 0]].swapaxes(1, 2) * (1, 1, -1)
    right, down, origin = np.moveaxis(others * np.linalg.solve(others, corners[:, 2, :, None]).swapaxes(1, 2), 2, 0)
    from_unit_square = np.stack([right + origin, down + origin, -origin], axis=2)
    from_unit_square[:, :, :2] /= _corner_centres(sizes)[:, 2:3]
    return from_unit_square / from_unit_square[:, 2:, 2:]


def _corner_centres(sizes: Ints) -> Reals:
    return UNIT_SQUARE * np.maximum(sizes[:, None, ::-1] - 1, 1)


def _least_corner_area(corners: Reals) -> Reals:
    arriving = corners - np.roll(corners, 1, axis=1)
    leaving = np.roll(arriving, -1, axis=1)
    return (arriving[..., 0] * leaving[..., 1] - arriving[..., 1] * leaving[..., 0]).min(axis=1)


def _rotation(clockwise_degrees: Reals) -> Reals:
    cos, sin = np.cos(np.radians(clockwise_degrees)), np.sin(np.radians(clockwise_degrees))
    return np.stack([cos, -sin, sin, cos], axis=1).reshape(-1, 2, 2)


def _shear(drawn: Parameters) -> Reals:
    x, y = np.tan(np.radians(drawn["shear_x"])), np.tan(np.radians(drawn["shear_y"]))
    return np.stack([np.ones_like(x), -x, -y, 1 + x * y], axis=1).reshape(-1, 2, 2)


def _about_centre(linear: Reals, sizes: Ints, shifts: Reals | float = 0.0) -> Reals:
    centres = (sizes[:, ::-1] - 1) / 2
    matrices = np.tile(np.eye(3), (len(sizes), 1, 1))
    matrices[:, :2, :2] = linear
    matrices[:, :2, 2] = centres + shifts - (linear @ centres[..., None])[..., 0]
    return matrices


def sampling_of(arguments: Arguments) -> Sampling:
    interpolation = INTERPOLATIONS[arguments["resample"]]
    match arguments.get("padding_mode"):
        case "border":
            return Sampling(interpolation, cv2.BORDER_REPLICATE)
        case "reflection":
            return Sampling(interpolation, cv2.BORDER_REFLECT_101 if arguments["align_corners"] else cv2.BORDER_REFLECT)
        case "fill":
            return Sampling(interpolation, fill=levels(arguments["fill_value"] or BLACK))
    return Sampling(interpolation)


def _warping(matrices: Callable[[Parameters, Ints], Reals]) -> Apply:
    def apply(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
        batch.warp(rows, matrices(drawn, batch.sizes(rows)), sampling_of(arguments))

    return apply


FUSED = {
    "RandomAffine": Fused(_warping(affine_matrices), draw_affine),
    "RandomRotation": Fused(_warping(rotation_matrices), uniform(degrees="degrees")),
    "RandomShear": Fused(_warping(shear_matrices), draw_shear),
    "RandomTranslate": Fused(_warping(translation_matrices), draw_translation),
    "RandomPerspective": Fused(_warping(perspective_matrices), draw_perspective),
}
