"""Samples in bad weather."""

import itertools
from dataclasses import replace

import cv2
import numpy as np

from synthgen.augment.fused.noises import with_noise
from synthgen.component import Context
from synthgen.generators.canvas import Flags, stretched
from synthgen.generators.derived import DerivedStream
from synthgen.generators.hiding import LEAST_CONTRAST, LEAST_CONTRAST_OF_CLASS, hidden_behind, where_class, window_of
from synthgen.generators.per_frame import PerFrame
from synthgen.generators.weather.distance import Layout, Surveyor
from synthgen.generators.weather.effects import Veil, fog, glare, night
from synthgen.generators.weather.options import Weather
from synthgen.sample import Pixels, Sample

VERSION = 2
_FAINT, _LEAST_DEVIATION = 0.3, 3  # a share of the light, and 8-bit levels
_BAND = 2**19  # values that take one stretch of noise. More would need a large bank for each severity.
_KINDS = {"fog": (fog, 2), "night": (night, 4), "glare": (glare, 2)}  # each with how coarsely it can be drawn


class Weathered(DerivedStream):
    def __init__(self, options: Weather, context: Context) -> None:
        self.cases, self.every = list(itertools.product(options.kinds, options.severity)), options.every
        super().__init__(options, context, VERSION, variants=len(self.cases) if options.every else 1)
        self.surveyor = Surveyor(options, self.classes, context.name)
        self._layout, self._below_sky = PerFrame(self.surveyor.layout), PerFrame(self._find_below_sky)

    def change(self, sample: Sample, variant: int, rng: np.random.Generator) -> Sample:
        kind, severity = self.cases[variant if self.every else rng.integers(len(self.cases))]
        effect, coarseness = _KINDS[kind]
        layout = self._layout(sample, coarseness)
        veil = effect(layout, severity, rng)
        if sample.label is not None:
            veil = _thinned(veil)
        elif (hidden := _hidden(layout, veil) | _faded(sample, veil)).any():
            hidden = stretched(hidden.view(np.uint8), sample.image.shape, cv2.INTER_NEAREST_EXACT).view(bool)
            if sample.mask is not None:  # fog, darkness and the sun are what the sky then looks like
                hidden = hidden & self._below_sky(sample)
            sample = hidden_behind(sample, hidden)
        provenance = {"weather": kind, "severity": severity, "distance_from": layout.basis}
        return replace(sample, image=_behind(sample.image, veil, rng), provenance=provenance)

    def _find_below_sky(self, sample: Sample) -> Flags:
        assert sample.mask is not None
        return where_class(sample.mask, ~self.surveyor.is_sky)


def _thinned(veil: Veil) -> Veil:
    strength = 1 - LEAST_CONTRAST_OF_CLASS
    gain = cv2.convertScaleAbs(veil.gain, alpha=strength, beta=255 * LEAST_CONTRAST_OF_CLASS)
    light = (
        round(veil.light * strength) if isinstance(veil.light, int) else cv2.convertScaleAbs(veil.light, alpha=strength)
    )
    return Veil(gain, light, veil.noise * strength)


def _hidden(layout: Layout, veil: Veil) -> Flags:
    """Where too little light gets through, or where nothing nearby rises above the noise any more."""
    gain = cv2.cvtColor(veil.gain, cv2.COLOR_RGB2GRAY)
    if not veil.noise:
        return gain < 255 * LEAST_CONTRAST
    nearby = np.ones((len(gain) // 60 * 2 + 1,) * 2, np.uint8)
    return cv2.dilate(cv2.multiply(layout.grey, gain, scale=1 / 255), nearby) < veil.noise


def _faded(sample: Sample, veil: Veil) -> Flags:
    """The boxes that had too little contrast to lose most of it."""
    faded = np.zeros(veil.gain.shape[:2], bool)
    scales = np.divide(faded.shape, sample.image.shape[:2])[::-1]
    for box in () if sample.objects is None else sample.objects.boxes.reshape(-1, 2, 2):
        if (pixels := sample.image[window_of(box)]).size and (gains := veil.gain[window_of(box * scales)]).size:
            gain = gains.mean() / 255
            if gain < _FAINT and gain * cv2.meanStdDev(pixels)[1].max() < max(_LEAST_DEVIATION, veil.noise / 2):
                faded[window_of(box * scales)] = True
    return faded


def _behind(image: Pixels, veil: Veil, rng: np.random.Generator) -> Pixels:
    image = cv2.multiply(image, stretched(veil.gain, image.shape), scale=1 / 255)
    cv2.add(image, (veil.light,) * 3 if isinstance(veil.light, int) else stretched(veil.light, image.shape), image)
    if veil.noise:
        rows = max(1, _BAND // image[0].size)
        for band in np.split(image, range(rows, len(image), rows)):
            with_noise(band, 0, veil.noise / 255, rng.random(), band)
    return image
