"""A frame in an exemplar's look, without training: tone curves, a new sky, blur and noise."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from synthgen.generators.canvas import painted
from synthgen.generators.hallucinate.look import SMALL, Look, colourfulness, measure_look, shrunk
from synthgen.generators.hallucinate.sky import clouds, rows_with_sky, sky_matte
from synthgen.generators.hiding import pixels_of, window_of
from synthgen.generators.streets import SEE_THROUGH, SKY, guess_sky
from synthgen.sample import IGNORE, Floats, Pixels, Sample

_LEVELS = np.arange(256, dtype=np.float32)
_SLOPES = (0.22, 3)  # of a tone curve. A flatter one would erase objects that keep their labels.
_MOST_BLUR = 1 / 400  # of the frame's width
_MOST_NOISE = 12
_MOST_COVERED = 0.5  # of an object, by clouds
_SKY_SIZE = (192, 144)


@dataclass(frozen=True)
class Frame:
    """What every restyling of one source image shares."""

    image: Pixels
    small: Pixels
    look: Look
    matte: Floats
    ground: Pixels  # some of its pixels, as an image one pixel wide

    @classmethod
    def of(cls, sample: Sample, sky_table: Pixels | None) -> "Frame":
        small = shrunk(sample.image)
        mask = None if sample.mask is None else cv2.resize(sample.mask, SMALL, interpolation=cv2.INTER_NEAREST_EXACT)
        if mask is None or sky_table is None:
            sky = see_through = guess_sky(small)
        else:
            kinds = sky_table.take(mask)
            sky, see_through = (kinds == SKY).view(np.uint8), (kinds == SEE_THROUGH).view(np.uint8)
        ground = small.reshape(-1, 1, 3).compress(sky.ravel() == 0 if not sky.all() else sky.ravel(), axis=0)[::4]
        matte = sky_matte(sample.image, small, sky, see_through)
        if _would_erase(sample, matte, is_guess=sky_table is None):
            matte = np.zeros_like(matte)  # sparing only the object would outline its label in the image
        return cls(sample.image, small, measure_look(sample.image, small, sky), matte, np.ascontiguousarray(ground))

    @cached_property
    def sky_rows(self) -> slice:
        return rows_with_sky(self.matte)

    @cached_property
    def shrunk(self) -> "Frame":
        return replace(self, image=self.small, matte=cv2.resize(self.matte, SMALL, interpolation=cv2.INTER_AREA))


def _would_erase(sample: Sample, matte: Floats, is_guess: bool) -> bool:
    """Whether clouds would cover something labelled, as a white sign or lorry passes for sky."""
    if sample.label is not None:
        return True
    if (objects := sample.objects) is not None:
        for row, (box, is_crowd) in enumerate(zip(objects.boxes, objects.attribute("crowd"), strict=True)):
            covered = matte[window := window_of(box.reshape(2, 2))]
            covered = covered[pixels_of(objects, row, window, covered.shape)]
            if not is_crowd and covered.size and covered.mean() > _MOST_COVERED:
                return True
    if sample.mask is None or not is_guess:
        return False
    # The class that is covered most is taken for the sky.
    rows = rows_with_sky(matte)
    areas = cv2.calcHist([sample.mask], [0], None, [IGNORE + 1], (0, IGNORE + 1)).ravel()
    clouded = np.bincount(sample.mask[rows].ravel(), matte[rows].ravel(), IGNORE + 1)
    clouded[[int(clouded.argmax()), IGNORE]] = 0
    return bool((clouded > _MOST_COVERED * areas).any())


def toned_ground(frame: Frame, wanted: Look) -> Pixels:
    curves = tone_curves(frame.look.ground, wanted.ground)
    toned = cv2.LUT(frame.ground, curves).reshape(-1, 3)
    saturation = np.clip(wanted.colourfulness / (colourfulness(toned) + 1e-3), 0.4, 1.3)
    # Colour is scaled about the ground's own cast, which the curves have just given it.
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    cast = toned.mean(axis=0)
    return cv2.transform(cv2.LUT(frame.image, curves), np.column_stack([mix, cast - mix @ cast]))


def paint_sky(ground: Pixels, frame: Frame, wanted: Look, rng: np.random.Generator) -> None:
    sky, rows = cv2.resize(clouds(wanted.sky, _SKY_SIZE, rng), ground.shape[1::-1]), frame.sky_rows
    ground[rows] = painted(ground[rows], sky[rows], frame.matte[rows])


def tone_curves(given: Floats, wanted: Floats) -> Pixels:
    """A table for cv2.LUT that takes each channel's quantiles to the wanted ones, as far as `_SLOPES` allows."""
    curves = []
    for before, after in zip(_one_cast(given), _one_cast(wanted), strict=True):
        slopes = np.clip(np.diff(np.interp(_LEVELS, before + np.arange(len(before)) / 100, after), prepend=0), *_SLOPES)
        slopes[0] = 0
        curve = np.cumsum(np.convolve(np.pad(slopes, 8, mode="edge"), np.ones(17) / 17, mode="valid"))
        curve += np.mean(after[1:-1] - np.interp(before[1:-1], _LEVELS, curve))
        curves.append(curve - min(0, curve[0]))
    return np.stack(curves, axis=1).clip(0, 255).round().astype(np.uint8)[None]


def _one_cast(quantiles: Floats) -> Floats:
    """Each channel as a straight line in brightness, or one red lamp would tint every highlight."""
    grey = quantiles.mean(axis=1)
    grey -= grey.mean()
    slopes = np.clip(grey @ quantiles / (grey @ grey + 1e-6), 0.8, 1.25)
    return quantiles.mean(axis=0)[:, None] + slopes[:, None] * grey


def through_camera(image: Pixels, given: Look, wanted: Look, rng: np.random.Generator) -> Pixels:
    """With the blur and noise that the exemplar has and the frame lacks."""
    blur = min(_MOST_BLUR * image.shape[1], 0.9 * math.sqrt(max(0, given.sharpness / (wanted.sharpness + 1e-3) - 1)))
    if blur > 0.4:
        image = cv2.GaussianBlur(image, (0, 0), blur)
    contrast = float(np.ptp(wanted.ground) / (np.ptp(given.ground) + 1))
    noise = min(_MOST_NOISE, math.sqrt(max(0, wanted.noise**2 - (contrast * given.noise) ** 2)))
    if noise > 0.7:
        bytes_ = rng.integers(2**32, size=-(-image.size // 4), dtype=np.uint32).view(np.uint8)[: image.size]
        levels = np.sort(rng.standard_normal(256) * noise).round().astype(np.int8)
        image = cv2.add(image, cv2.LUT(bytes_.reshape(image.shape), levels - levels[128]), dtype=cv2.CV_8U)
    return image
