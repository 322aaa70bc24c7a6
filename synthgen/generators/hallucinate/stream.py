"""Each frame in each domain. Without a trained network, sampling needs no torch."""

import dataclasses
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from synthgen.component import Context
from synthgen.fields import weights_key
from synthgen.files import checksums_in
from synthgen.generators.derived import DerivedStream
from synthgen.generators.hallucinate.exemplars import load_exemplars
from synthgen.generators.hallucinate.fit import fit
from synthgen.generators.hallucinate.options import Hallucinate
from synthgen.generators.hallucinate.transfer import Frame, paint_sky, through_camera, toned_ground
from synthgen.generators.per_frame import PerFrame
from synthgen.generators.streets import sky_table
from synthgen.sample import Sample
from synthgen.seeds import digest

if TYPE_CHECKING:
    from synthgen.generators.hallucinate.networks import FittedTranslator

FIT_VERSION, VERSION = 2, 3


class Hallucinated(DerivedStream):
    def __init__(self, options: Hallucinate, context: Context) -> None:
        inputs = [context.training[name].digest for name in (options.source, options.target)]
        settings = options.domains, options.only, options.training_steps, weights_key(options.features)
        key = digest("hallucinate", FIT_VERSION, inputs, settings, context.seed)
        self._model = context.fitted(key, partial(fit, options, context))
        self._domains = list(load_exemplars(self._model).items())
        super().__init__(options, context, VERSION, checksums_in(self._model), variants=len(self._domains))
        self._is_trained, self._device = bool(options.training_steps), context.device
        self._frame = PerFrame(partial(Frame.of, sky_table=sky_table(self.classes)))

    @cached_property
    def _translator(self) -> "FittedTranslator":
        from synthgen.generators.hallucinate.networks import FittedTranslator

        return FittedTranslator(self._model, len(self._domains), self._device)

    def change(self, sample: Sample, variant: int, rng: np.random.Generator) -> Sample:
        frame, (domain, exemplars) = self._frame(sample), self._domains[variant]
        exemplar = exemplars[rng.integers(len(exemplars))]
        image = toned_ground(frame, exemplar.look)
        if self._is_trained:
            self._translator.correct(image, frame, exemplar.look, variant)
        paint_sky(image, frame, exemplar.look, rng)
        image = through_camera(image, frame.look, exemplar.look, rng)
        return dataclasses.replace(sample, image=image, provenance={"domain": domain, "exemplar": exemplar.name})
