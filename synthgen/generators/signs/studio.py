"""Plates, a stage and a camera together: everything that it takes to picture a sign."""

from collections.abc import Sequence

import numpy as np

from synthgen.errors import InputError
from synthgen.generators.signs.camera import Camera
from synthgen.generators.signs.catalogue import ATTEMPTS, Catalogue, PosedSign
from synthgen.generators.signs.look import closest_renders
from synthgen.generators.signs.plate import Plate
from synthgen.generators.signs.shot import Shot
from synthgen.generators.signs.stage import Stage
from synthgen.sample import Pixels, Stream
from synthgen.seeds import rng_for

_TRIAL_RENDERS, _MOST_PHOTOS = 3000, 400
_LEARNED_SHARE = 0.5  # the rest keep the full range: a few photos do not show all that their camera will meet


class Studio:
    def __init__(self, plates: Sequence[Plate], classes: Sequence[str], size: int, seed: int) -> None:
        self.catalogue, self.size = Catalogue(plates, classes, seed), size
        self.stage, self.camera = Stage(self.catalogue, size), Camera(size, seed)
        self.shots: list[Shot] = []  # those that look like the user's photos

    def learn_look(self, streams: Sequence[Stream]) -> None:
        rng = rng_for(self.catalogue.seed, "look")
        ids = {name: label for label, name in enumerate(self.catalogue.classes) if self.catalogue.by_class[label]}
        photos = [
            (sample.image, ids[name])
            for stream in streams
            for sample in stream.take(rng.permutation(stream.size or _MOST_PHOTOS)[:_MOST_PHOTOS].tolist())
            if (name := stream.classes[sample.label or 0]) in ids
        ]
        if photos:
            labels = np.resize(sorted({label for _, label in photos}), _TRIAL_RENDERS).tolist()
            crops, signs = zip(*(self.render(label, rng) for label in labels), strict=True)
            self.shots = [signs[index].shot for index in closest_renders(list(zip(crops, labels, strict=True)), photos)]

    def pose(self, label: int, rng: np.random.Generator) -> PosedSign:
        shot = Shot.draw(rng)
        if self.shots and rng.random() < _LEARNED_SHARE:
            learned = self.shots[rng.integers(len(self.shots))]
            shot = Shot(*(0.9 * near + 0.1 * fresh for near, fresh in zip(learned, shot, strict=True)))
        return self.catalogue.pose(label, self.size, shot, rng)

    def provenance(self, sign: PosedSign, index: int) -> dict[str, str | int]:
        return {"source": self.catalogue.plates[sign.plate].origin, "index": index}

    def render(self, label: int, rng: np.random.Generator) -> tuple[Pixels, PosedSign]:
        for _ in range(ATTEMPTS):
            sign = self.pose(label, rng)
            crop = self.camera.shoot(self.stage.scene(sign, rng), sign.shot, rng)
            if self.catalogue.is_legible(crop, sign):
                return crop, sign
        plate = self.catalogue.plates[sign.plate]
        raise InputError(
            f"{plate.origin}: {ATTEMPTS} renders of '{plate.label}' in a row "
            "were blank or looked like another class. Check that class's artwork and photos."
        )
