"""Samples behind a dirty lens."""

from dataclasses import replace

import cv2
import numpy as np

from synthgen.component import Context
from synthgen.generators.canvas import averaged, canvas_shape, painted, stretched
from synthgen.generators.derived import DerivedStream
from synthgen.generators.hiding import LEAST_CONTRAST_OF_CLASS, LEAST_THROUGH_PAINT, hidden_behind
from synthgen.generators.soil.deposits import dust, frost, mud
from synthgen.generators.soil.options import Soil
from synthgen.generators.soil.water import droplets, drops, spray
from synthgen.sample import OPAQUE, Pixels, Sample

VERSION = 1
_KINDS = {"mud": mud, "drops": drops, "droplets": droplets, "spray": spray, "dust": dust, "frost": frost}
_CANVAS_PIXELS = 500_000  # a lens cannot focus on its own dirt, so finer detail would be lost anyway


class Soiled(DerivedStream):
    def __init__(self, options: Soil, context: Context) -> None:
        super().__init__(options, context, VERSION)
        self.options = options

    def change(self, sample: Sample, variant: int, rng: np.random.Generator) -> Sample:
        options = self.options
        kind: str = options.kinds[rng.integers(len(options.kinds))]
        cover = rng.uniform(*options.cover)
        if rng.random() < options.clean_share or cover == 0:
            kind, image, soiling = "none", sample.image, np.zeros(sample.image.shape[:2], np.uint8)
        else:
            image, soiling = _soiled(sample, kind, cover, rng)
        if sample.soiling is not None:
            soiling = np.maximum(soiling, sample.soiling)
        return replace(
            hidden_behind(sample, soiling == OPAQUE),
            image=image,
            soiling=soiling,
            clean=sample.image if options.twin and sample.clean is None else sample.clean,
            provenance={"soil": kind, "soil_cover": round(cv2.countNonZero(soiling) / soiling.size, 4)},
        )


def _soiled(sample: Sample, kind: str, cover: float, rng: np.random.Generator) -> tuple[Pixels, Pixels]:
    image = sample.image
    dirt = _KINDS[kind](averaged(image, canvas_shape(image.shape, _CANVAS_PIXELS)), cover, rng)
    opacity = stretched(dirt.opacity, image.shape)
    if sample.label is not None:
        opacity = opacity * (1 - LEAST_CONTRAST_OF_CLASS)
    soiling = (opacity > 0).view(np.uint8) + (opacity >= 1 - LEAST_THROUGH_PAINT).view(np.uint8)  # 0, 1 or OPAQUE
    return painted(image, stretched(dirt.colour, image.shape), opacity), soiling
