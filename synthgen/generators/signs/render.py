"""The stream of rendered signs."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

import numpy as np

from synthgen.component import Context, Flips
from synthgen.errors import InputError, nearest
from synthgen.generators.base import BlockStream
from synthgen.generators.signs.artwork import Artwork
from synthgen.generators.signs.cutouts import cut_plates
from synthgen.generators.signs.options import RenderSigns
from synthgen.generators.signs.plate import Plate, plate_side
from synthgen.generators.signs.shot import Shot
from synthgen.generators.signs.stored import load_studio, save_studio
from synthgen.generators.signs.studio import Studio
from synthgen.sample import Sample
from synthgen.seeds import digest, rng_for

VERSION = 1


def _refuse_respellings(stream: str, artwork: Artwork, photographed: Collection[str]) -> None:
    """Stop beside stop, or 00014 beside 14, would give one sign two labels."""

    def plain(name: str) -> tuple[str, ...]:
        return tuple(word.lstrip("0") for word in re.findall(r"\d+|[^\W\d_]+", name.casefold()))

    undrawn = {plain(name): name for name in photographed if name not in artwork.files}
    twins = {name: undrawn[plain(name)] for name in artwork.files.keys() - photographed if plain(name) in undrawn}
    if class_map := {own: twins[name] for own, name in artwork.renamed.items() if name in twins}:
        raise InputError(
            f"{stream}: the photos have the class '{twins[min(twins)]}' and the artwork '{min(twins)}'. Spell them "
            f"alike, or add this to the artwork's class_map: {json.dumps(class_map, ensure_ascii=False)}"
        )


class RenderedSigns(BlockStream):
    def __init__(self, options: RenderSigns, context: Context) -> None:
        self.name, self.seed, self.crop_size = context.name, context.seed, options.size
        self.artwork = Artwork(options.artwork, context.classes, options.class_map)
        self.photos = list(context.streams.values())
        photographed = [name for stream in self.photos for name in stream.classes]
        self.classes = tuple(dict.fromkeys([*self.artwork.files, *photographed]))
        _refuse_respellings(self.name, self.artwork, photographed)
        known = [*self.artwork.known, *photographed]
        self.weights: dict[str, int] = {}
        for pattern, weight in options.weights.items():
            if not (matches := [name for name in known if name == pattern or fnmatchcase(name, pattern)]):
                raise InputError(f"{self.name}.weights: no class matches '{pattern}'. {nearest(pattern, self.classes)}")
            self.weights |= dict.fromkeys(matches, weight)
        own = self.artwork.flips(photographed)
        flips = Flips(mirror=own.mirror | options.mirror, mirror_vertical=own.mirror_vertical | options.mirror_vertical)
        self.symmetry = flips.symmetry(self.classes, options.artwork, known)
        inputs = [self.artwork.digest, *(stream.digest for stream in self.photos)]
        self.digest = digest("render_signs", VERSION, self.name, self.seed, self.crop_size, inputs, self.weights)
        self.model: Path | None = None
        if self.photos:
            self.model = context.fitted(digest("look", VERSION, self.seed, self.crop_size, inputs), self._learn_look)

    @cached_property
    def studio(self) -> Studio:
        if self.model:
            return load_studio(self.model, self.classes, self.crop_size, self.seed)[0]
        return Studio(self._new_plates(plate_side(self.crop_size)), self.classes, self.crop_size, self.seed)

    @cached_property
    def _cycle(self) -> list[int]:
        return self.studio.catalogue.cycle(self.weights)

    def plates(self, side: int) -> Sequence[Plate]:
        return self.studio.catalogue.plates if side == plate_side(self.crop_size) else self._new_plates(side)

    def weathered(self, name: str, rng: np.random.Generator) -> Plate:
        """One worn and slightly turned sign of a class, without surroundings or a camera."""
        catalogue, label = self.studio.catalogue, self.classes.index(name)
        if not catalogue.by_class[label]:
            raise InputError(f"{self.name}: '{name}' has neither artwork nor a photo. Add one, or leave the class out.")
        shot = Shot.draw(rng)._replace(distance=0, margin=1)  # all of it within the crop
        sign = catalogue.pose(label, self.crop_size, shot, rng)
        pixels = (255 * self.studio.stage.layer(sign, rng)).round().clip(0, 255).astype(np.uint8)
        plate = catalogue.plates[sign.plate]
        return replace(plate, pixels=pixels, aspect=plate.aspect * rng.uniform(0.85, 1))

    def block(self, indices: range) -> list[Sample]:
        rng, samples = rng_for(self.seed, self.name, indices.start), []
        for index in indices:
            label = self._cycle[index % len(self._cycle)]
            crop, sign = self.studio.render(label, rng)
            samples.append(Sample(crop, label, provenance=self.studio.provenance(sign, index)))
        return samples

    def _new_plates(self, side: int) -> list[Plate]:
        """The artwork, and for a class without any, plates cut from its photos."""
        missing = set(self.classes) - self.artwork.files.keys()
        cut = [plate for stream in self.photos for plate in cut_plates(stream, side, missing)]
        return self.artwork.plates(side) + cut

    def _learn_look(self, folder: Path) -> None:
        self.studio.learn_look(self.photos)
        save_studio(folder, self.studio, {}, type="render_signs")
