"""Colour changes that treat the three channels apart."""

import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.draft import UnfitImageError
from synthgen.augment.fused.colours import IDENTITY, colour_matrices
from synthgen.augment.fused.operation import Fused, Parameters, uniform
from synthgen.augment.outlines import Reals
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import Ints

# The red and the blue of each light over its green, from warm to cold.
ILLUMINANTS = {
    "blackbody": (
        (1.674, 1.481, 1.354, 1.262, 1.191, 1.133, 1.086, 1.046, 1.011, 0.981, 0.954, 0.930, 0.909,
         0.889, 0.871, 0.855, 0.840, 0.826, 0.813, 0.802, 0.791, 0.780, 0.770, 0.761, 0.753),
        (0.003, 0.393, 0.575, 0.708, 0.813, 0.901, 0.975, 1.039, 1.094, 1.142, 1.185, 1.223, 1.257,
         1.288, 1.315, 1.341, 1.363, 1.384, 1.403, 1.420, 1.437, 1.451, 1.465, 1.478, 1.490),
    ),
    "cied": (
        (1.318, 1.221, 1.146, 1.087, 1.039, 0.997, 0.962, 0.930, 0.902, 0.877, 0.854, 0.833, 0.814,
         0.797, 0.780, 0.765, 0.751, 0.737, 0.725, 0.713, 0.702, 0.691, 0.682),
        (0.518, 0.653, 0.762, 0.853, 0.931, 0.997, 1.055, 1.105, 1.150, 1.189, 1.224, 1.255, 1.283,
         1.309, 1.332, 1.352, 1.371, 1.389, 1.405, 1.420, 1.434, 1.446, 1.458),
    ),
}  # fmt: skip


def _scale(batch: Batch, rows: Rows, gains: Reals, offsets: Reals | float = 0.0) -> None:
    batch.recolour(rows, colour_matrices(gains[:, None] * IDENTITY, offsets, count=len(rows)))


def shift(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    offsets = 255 * np.stack([drawn[f"{channel}_shift"] for channel in "rgb"], axis=1)
    _scale(batch, rows, np.ones_like(offsets), offsets)


def draw_order(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    return {"channels": rng.random((len(sizes), 3)).argsort(axis=1)}


def shuffle(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    batch.recolour(rows, colour_matrices(IDENTITY[drawn["channels"]], count=len(rows)))


def draw_dropped(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    return {"channel_idx": draw_order(arguments, sizes, rng)["channels"][:, : arguments["num_drop_channels"]]}


def drop(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    dropped = IDENTITY[drawn["channel_idx"]].sum(axis=1)
    _scale(batch, rows, 1 - dropped, 255 * arguments["fill_value"] * dropped)


def stretch(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    # Reducing whole rows first lets numpy use vector instructions.
    ranges = [(d.image.min(axis=0).min(axis=0), d.image.max(axis=0).max(axis=0)) for d in batch.settled(rows)]
    low, high = np.array(ranges, float).swapaxes(0, 1)
    gains = 255 / np.maximum(high - low, 1)
    _scale(batch, rows, gains, -low * gains)


def _lights(arguments: Arguments) -> Reals:
    red, blue = ILLUMINANTS[arguments["mode"]]
    chosen = list(arguments["select_from"] or range(len(red)))
    if max(chosen) >= len(red):
        raise UnfitImageError(f"select_from goes up to {len(red) - 1} in mode '{arguments['mode']}'.")
    return np.column_stack([red, np.ones(len(red)), blue])[chosen]


def draw_light(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    return {"idx": rng.integers(len(_lights(arguments)), size=len(sizes))}


def relight(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    _scale(batch, rows, _lights(arguments)[drawn["idx"]])


FUSED = {
    "RandomRGBShift": Fused(shift, uniform(**{f"{c}_shift": f"{c}_shift_limit" for c in "rgb"})),
    "RandomChannelShuffle": Fused(shuffle, draw_order),
    "RandomChannelDropout": Fused(drop, draw_dropped),
    "RandomAutoContrast": Fused(stretch),
    "RandomPlanckianJitter": Fused(relight, draw_light),
}
