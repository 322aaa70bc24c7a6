"""The stream of rendered signs."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np

from synthgen.component import Context, Flips
from synthgen.errors import InputError, nearest
from synthgen.generators.base import BlockStream
from synthgen.generators.signs.artwork import Artwork
from synthgen.generators.signs.camera import Camera
from synthgen.generators.signs.catalogue import ATTEMPTS, Catalogue
from synthgen.generators.signs.options import RenderSigns
from synthgen.generators.signs.plate import plate_side
from synthgen.generators.signs.stage import Stage
from synthgen.sample import Sample
from synthgen.seeds import digest, rng_for

VERSION = 1


def class_cycle(weights: Sequence[int]) -> list[int]:
    """Labels in turn, each as often as its weight, so that any long run of indices has the exact balance."""
    return [label for turn in range(max(weights)) for label, weight in enumerate(weights) if weight > turn]


class RenderedSigns(BlockStream):
    def __init__(self, options: RenderSigns, context: Context) -> None:
        self.name, self.seed, self.crop_size = context.name, context.seed, options.size
        self.artwork = Artwork(options.artwork, context.classes)
        self.classes = tuple(self.artwork.files)
        self.weights = dict.fromkeys(self.classes, 1)
        for pattern, weight in options.weights.items():
            if not (matches := [name for name in self.artwork.known if name == pattern or fnmatchcase(name, pattern)]):
                raise InputError(f"{self.name}.weights: no class matches '{pattern}'. {nearest(pattern, self.classes)}")
            self.weights |= {name: weight for name in matches if name in self.weights}
        self.cycle = class_cycle(list(self.weights.values()))
        own = self.artwork.flips()
        flips = Flips(mirror=own.mirror | options.mirror, mirror_vertical=own.mirror_vertical | options.mirror_vertical)
        self.symmetry = flips.symmetry(self.classes, options.artwork, self.artwork.known)
        self.digest = digest(
            "render_signs", VERSION, self.name, self.seed, self.crop_size, self.artwork.digest, self.cycle
        )

    @cached_property
    def _studio(self) -> tuple[Catalogue, Stage, Camera]:
        catalogue = Catalogue(self.artwork.plates(plate_side(self.crop_size)), self.classes, self.seed)
        return catalogue, Stage(catalogue, self.crop_size), Camera(self.crop_size, self.seed)

    def block(self, indices: range) -> list[Sample]:
        rng = rng_for(self.seed, self.name, indices.start)
        return [self._render(index, rng) for index in indices]

    def _render(self, index: int, rng: np.random.Generator) -> Sample:
        catalogue, stage, camera = self._studio
        label = self.cycle[index % len(self.cycle)]
        for _ in range(ATTEMPTS):
            sign = catalogue.pose(label, self.crop_size, rng)
            crop = camera.shoot(stage.scene(sign, rng), rng)
            if catalogue.is_legible(crop, sign):
                return Sample(crop, label, provenance={"source": catalogue.plates[sign.plate].origin, "index": index})
        raise InputError(
            f"{self.artwork.root / self.classes[label]}: {ATTEMPTS} renders in a row were blank or looked like "
            "another class. Check this artwork."
        )
