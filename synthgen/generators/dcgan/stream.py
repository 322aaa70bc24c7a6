"""The stream of a fitted DCGAN's signs. Only fitting and sampling import torch."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from synthgen.component import Context
from synthgen.errors import SynthgenError
from synthgen.files import checksums_in
from synthgen.generators.base import BlockStream, merged_symmetry
from synthgen.generators.dcgan.options import Training
from synthgen.generators.signs.catalogue import ATTEMPTS
from synthgen.generators.signs.render import RenderedSigns
from synthgen.generators.signs.stored import load_studio
from synthgen.generators.signs.studio import Studio
from synthgen.sample import Sample
from synthgen.seeds import digest, rng_for

if TYPE_CHECKING:
    from synthgen.generators.dcgan.networks import Generator

VERSION = 1


class GeneratedSigns(BlockStream):
    def __init__(self, training: Training, context: Context) -> None:
        self.name, self.seed, self.device, self.training = context.name, context.seed, context.device, training
        inputs = list(context.streams.values())
        self.classes = tuple(dict.fromkeys(name for stream in inputs for name in stream.classes))
        self.symmetry = merged_symmetry(inputs, self.classes)
        renderers = [stream for stream in inputs if isinstance(stream, RenderedSigns)]
        self.weights = {name: weight for stream in renderers for name, weight in stream.weights.items()}

        def fit(folder: Path) -> None:
            from synthgen.generators.dcgan import fit

            fit.fit(training, self.classes, context, folder)

        self.model = context.fitted(digest("dcgan", VERSION, training, [s.digest for s in inputs], self.seed), fit)
        self.digest = digest(self.name, checksums_in(self.model))

    @cached_property
    def _loaded(self) -> tuple["Generator", Studio, list[int]]:
        import torch

        from synthgen.generators.dcgan.networks import Generator
        from synthgen.generators.gan.tensors import on_device

        torch.set_num_threads(1)
        studio, weights = load_studio(self.model, self.classes, self.training.size, self.seed)
        generator = Generator(self.training.size, self.training.width).eval().requires_grad_(False)
        generator.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        return on_device(generator, self.device), studio, studio.catalogue.cycle(self.weights)

    def block(self, indices: range) -> list[Sample]:
        from synthgen.generators.dcgan.networks import generator_inputs
        from synthgen.generators.gan.tensors import as_pixels

        generator, studio, cycle = self._loaded
        catalogue, rng = studio.catalogue, rng_for(self.seed, self.name, indices.start)
        waiting, samples = {index: cycle[index % len(cycle)] for index in indices}, {}
        for _ in range(ATTEMPTS):
            signs = [studio.pose(label, rng) for label in waiting.values()]
            layers = np.stack([studio.stage.layer(sign, rng) for sign in signs])
            crops = as_pixels(generator(*generator_inputs(layers, rng, self.device)))
            for index, sign, crop in zip(list(waiting), signs, crops, strict=True):
                if catalogue.is_legible(crop, sign):
                    samples[index] = Sample(crop, waiting.pop(index), provenance=studio.provenance(sign, index))
            if not waiting:
                return [samples[index] for index in indices]
        name = self.classes[next(iter(waiting.values()))]
        raise SynthgenError(
            f"'{self.name}' drew {ATTEMPTS} images in a row that do not show '{name}'. "
            f"Check that class's artwork and photos, and the sample grids in {self.model}."
        )
