"""Rain and snow. Labels stay as they are."""

import cv2
import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.draft import UnfitImageError
from synthgen.augment.fused.operation import Fused, Parameters, uniform
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import Ints

_RAIN_GREY = 200
_RAIN = ("number_of_drops", "drop_height", "drop_width")


def draw_rain(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    ranges = {f"{name}_factor": arguments[name] for name in _RAIN}
    drawn = {key: rng.integers(low, high + 1, len(sizes)) for key, (low, high) in ranges.items()}
    return drawn | {"coordinates_factor": rng.random((len(sizes), arguments["number_of_drops"][1], 2), np.float32)}


def rain(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    shapes = np.column_stack([drawn[f"{name}_factor"] for name in _RAIN]).astype(int).tolist()
    for draft, (count, tall, wide), places in zip(
        batch.settled(rows), shapes, drawn["coordinates_factor"], strict=True
    ):
        height, width = draft.image.shape[:2]
        if tall > height or abs(wide) > width:
            raise UnfitImageError(f"a drop of [{tall}, {abs(wide)}] does not fit an image of [{height}, {width}].")
        ends = np.array([tall - 1, wide - np.sign(wide)])
        streak = np.linspace(0, ends, max(tall, abs(wide))).astype(int) - np.minimum(ends, 0)
        starts = (places[:count] * (np.array([height, width]) - abs(ends))).astype(int)
        wet = np.zeros((height, width), np.uint8)
        wet.ravel()[(starts @ (width, 1))[:, None] + streak @ (width, 1)] = 1
        cv2.copyTo(np.full_like(draft.image, _RAIN_GREY), wet, draft.own_image())


def snow(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    """Lightening a pixel in HLS is a gain and an offset in RGB, and both depend on its lightness alone."""
    before = np.arange(511) / 510
    lighter = np.minimum(before * drawn["brightness"][:, None], 1)
    after = np.where(before < drawn["snow_coefficient"][:, None], lighter, before)
    gain = (np.minimum(after, 1 - after) + 1e-9) / (np.minimum(before, 1 - before) + 1e-9)
    fineness = np.maximum(255 // gain.max(axis=1, keepdims=True), 1)
    gain = np.minimum(np.rint(gain * fineness), 255)
    tables = np.dstack([gain, np.rint(255 * (after - before * gain / fineness)).clip(0, 255)]).astype(np.uint8)
    for draft, table, steps in zip(batch.settled(rows), tables, fineness.ravel().tolist(), strict=True):
        channels = red, green, blue = cv2.split(draft.image)
        sums = cv2.add(cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue), dtype=cv2.CV_16U)
        gains, offsets = cv2.split(table.view(np.uint16).ravel().take(sums, mode="clip")[..., None].view(np.uint8))
        draft.take(cv2.merge([cv2.add(cv2.multiply(part, gains, scale=1 / steps), offsets) for part in channels]))


FUSED = {
    "RandomRain": Fused(rain, draw_rain),
    "RandomSnow": Fused(snow, uniform(snow_coefficient="snow_coefficient", brightness="brightness")),
}
