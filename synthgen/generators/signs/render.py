"""The stream of rendered signs."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np

from synthgen.component import Context, Flips
from synthgen.errors import InputError, nearest
from synthgen.generators.base import BlockStream
from synthgen.generators.signs.artwork import Artwork
from synthgen.generators.signs.cutouts import cut_plates
from synthgen.generators.signs.options import RenderSigns
from synthgen.generators.signs.plate import Plate, plate_side
from synthgen.generators.signs.shot import Shot
from synthgen.generators.signs.studio import Studio
from synthgen.sample import Sample
from synthgen.seeds import digest, rng_for

VERSION = 1


def class_cycle(weights: Sequence[int]) -> list[int]:
    """Labels in turn, each as often as its weight, so that any long run of indices has the exact balance."""
    return [label for turn in range(max(weights)) for label, weight in enumerate(weights) if weight > turn]


def _refuse_respellings(stream: str, drawn: Collection[str], photographed: Collection[str]) -> None:
    """Stop beside stop, or 00014 beside 14, would give one sign two labels."""

    def plain(name: str) -> tuple[str, ...]:
        return tuple(word.lstrip("0") for word in re.findall(r"\d+|[^\W\d_]+", name.casefold()))

    unphotographed = {plain(name): name for name in drawn if name not in photographed}
    for name in photographed:
        if name not in drawn and (twin := unphotographed.get(plain(name))):
            raise InputError(
                f"{stream}: the photos have the class '{name}' and the artwork '{twin}'. "
                "Spell them alike, by renaming the folders or with the photos' class_map."
            )


class RenderedSigns(BlockStream):
    def __init__(self, options: RenderSigns, context: Context) -> None:
        self.name, self.seed, self.crop_size = context.name, context.seed, options.size
        self.artwork, self.photos = Artwork(options.artwork, context.classes), list(context.streams.values())
        photographed = [name for stream in self.photos for name in stream.classes]
        self.classes = tuple(dict.fromkeys([*self.artwork.files, *photographed]))
        _refuse_respellings(self.name, self.artwork.files, photographed)
        known = [*self.artwork.known, *photographed]
        self.weights: dict[str, int] = {}
        for pattern, weight in options.weights.items():
            if not (matches := [name for name in known if name == pattern or fnmatchcase(name, pattern)]):
                raise InputError(f"{self.name}.weights: no class matches '{pattern}'. {nearest(pattern, self.classes)}")
            self.weights |= dict.fromkeys(matches, weight)
        own = self.artwork.flips()
        flips = Flips(mirror=own.mirror | options.mirror, mirror_vertical=own.mirror_vertical | options.mirror_vertical)
        self.symmetry = flips.symmetry(self.classes, options.artwork, known)
        inputs = [self.artwork.digest, *(stream.digest for stream in self.photos)]
        self.digest = digest("render_signs", VERSION, self.name, self.seed, self.crop_size, inputs, self.weights)

    def plates(self, side: int) -> list[Plate]:
        """The artwork, and for a class without any, plates cut from its photos."""
        missing = set(self.classes) - self.artwork.files.keys()
        cut = [plate for stream in self.photos for plate in cut_plates(stream, side, missing)]
        return self.artwork.plates(side) + cut

    @cached_property
    def _studio(self) -> tuple[Studio, list[int]]:
        studio = Studio(self.plates(plate_side(self.crop_size)), self.classes, self.crop_size, self.seed)
        studio.learn_look(self.photos)
        return studio, class_cycle(studio.catalogue.weights(self.weights))

    def weathered(self, name: str, rng: np.random.Generator) -> Plate:
        """One worn and slightly turned sign of a class, without surroundings or a camera."""
        studio = self._studio[0]
        shot = Shot.draw(rng)._replace(distance=0, margin=1)  # all of it within the crop
        sign = studio.catalogue.pose(self.classes.index(name), self.crop_size, shot, rng)
        pixels = (255 * studio.stage.layer(sign, rng)).round().clip(0, 255).astype(np.uint8)
        plate = studio.catalogue.plates[sign.plate]
        return replace(plate, pixels=pixels, aspect=plate.aspect * rng.uniform(0.85, 1))

    def block(self, indices: range) -> list[Sample]:
        studio, cycle = self._studio
        rng, samples = rng_for(self.seed, self.name, indices.start), []
        for index in indices:
            label = cycle[index % len(cycle)]
            crop, sign = studio.render(label, rng)
            samples.append(Sample(crop, label, provenance=studio.provenance(sign, index)))
        return samples
