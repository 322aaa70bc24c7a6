"""The stream of translated samples. Only fitting and sampling import torch."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from synthgen.component import Context
from synthgen.files import checksums_in
from synthgen.generators.canvas import Flags, stretched
from synthgen.generators.derived import DerivedStream
from synthgen.generators.hiding import (
    LEAST_CONTRAST_OF_CLASS,
    LEAST_THROUGH_PAINT,
    class_table,
    hidden_behind,
    where_class,
)
from synthgen.generators.per_frame import PerFrame
from synthgen.generators.translate.options import Translate
from synthgen.sample import Pixels, Sample
from synthgen.seeds import digest

if TYPE_CHECKING:
    from synthgen.generators.translate.model import Translator

VERSION = 1


class Translated(DerivedStream):
    def __init__(self, options: Translate, context: Context) -> None:
        self.options, self.device = options, context.device
        named = options.within if isinstance(options.within, tuple) else ()
        self.is_within = class_table(
            context.streams[options.source].classes, named, f"generators.{context.name}.within"
        )

        def fit(folder: Path) -> None:
            from synthgen.generators.translate.model import fit

            fit(options, context, folder)

        domains = [name and context.training[name].digest for name in (options.train_on, options.target)]
        self.model = context.fitted(digest("translate", VERSION, options.training(), domains, context.seed), fit)
        super().__init__(options, context, VERSION, checksums_in(self.model))
        self._translated = PerFrame(self._translate)

    @cached_property
    def _translator(self) -> "Translator":
        from synthgen.generators.translate.model import Translator

        return Translator(self.model, self.options, self.device)

    def change(self, sample: Sample, variant: int, rng: np.random.Generator) -> Sample:
        return self._translated(sample)

    def _translate(self, sample: Sample) -> Sample:
        options, shape = self.options, sample.image.shape
        if options.target is None and options.direction == "backward" and sample.clean is not None:
            sample = replace(sample, image=sample.clean)  # what the network learned to start from
        gain, offset = self._translator.retouch(sample)
        if sample.label is not None:
            most = np.float32(1 - LEAST_CONTRAST_OF_CLASS)
            strength = (most / np.maximum(1 - gain, most)).astype(np.float32)
            gain, offset = ((gain - 1) * strength + 1).astype(np.float32), offset * strength
        image = cv2.add(sample.image * stretched(gain, shape), stretched(offset, shape), dtype=cv2.CV_8U)
        painted_over = stretched(np.maximum.reduce(cv2.split(gain)), shape) < LEAST_THROUGH_PAINT
        # Towards twins, a return to pure white is only the sky showing again.
        if options.target is not None and (clipped := _is_clipped(image)).any():
            painted_over |= clipped & ~_is_clipped(sample.image)
        if (region := self._region(sample)) is not None:
            image = cv2.copyTo(image, region.view(np.uint8), sample.image.copy())
            painted_over &= region
        method = "pix2pix" if options.training().paired else "cyclegan"
        provenance = {"translated_by": method, "direction": options.direction}
        return replace(hidden_behind(sample, painted_over), image=image, provenance=provenance)

    def _region(self, sample: Sample) -> Flags | None:
        if self.options.within == "soiling" and sample.soiling is not None:
            return sample.soiling > 0
        if self.options.within and sample.mask is not None:
            return where_class(sample.mask, self.is_within)
        return None


def _is_clipped(image: Pixels) -> Flags:
    """Black or white over more than a speck."""
    red, green, blue = cv2.split(image)
    extreme = (red | green | blue == 0) | (red & green & blue == 255)
    return cv2.morphologyEx(extreme.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)).view(bool)
