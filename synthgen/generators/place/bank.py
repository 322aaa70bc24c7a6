"""Collecting cut-outs from any stream."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from synthgen.generators.place.cast import Target
from synthgen.generators.place.cutout import Cutout, cut_out
from synthgen.generators.place.optics import Optics
from synthgen.generators.place.people import on_bicycle
from synthgen.generators.place.regions import Box, Region, frame_box
from synthgen.generators.place.scene import Scene
from synthgen.generators.signs.cutouts import cut_plates
from synthgen.generators.signs.plate import Plate
from synthgen.generators.signs.render import RenderedSigns
from synthgen.generators.streets import PEOPLE, Role, role_of
from synthgen.sample import Floats, Stream

_MOST, _FEWEST = 300, 8  # cut-outs of a class, however many classes there are
_PLATE_SIDE = 96


def has_plates(stream: Stream) -> bool:
    """Whether each of its samples is one sign."""
    return isinstance(stream, RenderedSigns) or next(stream.take([0])).label is not None


def offered(stream: Stream) -> dict[str, Role]:
    return dict.fromkeys(stream.classes, Role.SIGN) if has_plates(stream) else {n: role_of(n) for n in stream.classes}


def shelf_of(name: str, role: Role) -> str:
    """People and riders have many names, and one shelf each."""
    return f"<{role.name.lower()}>" if role in PEOPLE else name


class Bank:
    def __init__(self, targets: Sequence[Target], min_size: int, draws_bicycles: bool) -> None:
        self.min_size, self.room = min_size, int(np.clip(2 * _MOST // len(targets), _FEWEST, _MOST))
        self.shelves: dict[str, list[Cutout]] = {shelf_of(target.name, target.role): [] for target in targets}
        self.draws_bicycles = draws_bicycles and any(target.role == Role.RIDER for target in targets)
        if self.draws_bicycles:
            self.shelves.setdefault(shelf_of("", Role.PERSON), [])
        self.left_out = {shelf: Counter[str]() for shelf in self.shelves}

    def is_full(self, shelves: Iterable[str]) -> bool:
        return all(len(self.shelves[shelf]) >= self.room for shelf in shelves if shelf in self.shelves)

    def consider(self, shelf: str, scene: Scene, region: Region, flaw: str | None) -> Cutout | None:
        if self.is_full([shelf]):
            return None
        flaw = "too small" if region.box.height < self.min_size else flaw
        if flaw or not (cutout := cut_out(scene, region)):
            self.left_out[shelf][flaw or "without a clear outline"] += 1
            return None
        self.shelves[shelf].append(cutout)
        return cutout

    def add_plates(self, stream: Stream, rng: np.random.Generator) -> None:
        names = [name for name in stream.classes if name in self.shelves]
        if isinstance(stream, RenderedSigns):
            plates = [stream.weathered(name, rng) for name in names for _ in range(self.room)]
        else:
            plates = cut_plates(stream, _PLATE_SIDE, names)
        for plate in plates:
            self.shelves[plate.label].append(_unsquared(plate))

    def add_riders(self, rng: np.random.Generator) -> None:
        """A few real riders are soon learned by heart, so drawn ones fill their shelf."""
        if self.draws_bicycles and (people := self.shelves[shelf_of("", Role.PERSON)]):
            riders, heights = self.shelves[shelf_of("", Role.RIDER)], np.array([person.height for person in people])
            wanted = max(0, self.room - 4 * len(riders))
            picks = rng.choice(len(people), wanted, p=heights / heights.sum())
            riders += [on_bicycle(people[pick], rng) for pick in picks]


def regraded(cutouts: list[Cutout], light: Floats, brightest: Sequence[float]) -> list[Cutout]:
    """Another camera's cut-outs, exposed for the source's usual light and its real objects' highlights over that."""
    if not cutouts:
        return []
    own_light = np.median([cutout.light for cutout in cutouts], axis=0)
    change = gain = light / own_light
    if brightest:
        own_bright = np.median([np.percentile(one.pixels[one.parts > 0, :3], 95) for one in cutouts]) / own_light.mean()
        gain = change * np.clip(np.median(brightest) / max(own_bright, 0.01), 0.5, 1.5)
    return [
        replace(
            one,
            pixels=cv2.multiply(one.pixels, (*gain.tolist(), 1)),
            light=tuple((change * one.light).tolist()),
            optics=Optics(one.optics.blur, *(float(gain[1]) * level for level in one.optics[1:])),
        )
        for one in cutouts
    ]


def _unsquared(plate: Plate) -> Cutout:
    box = Box.around(plate.pixels[..., 3] > 127)
    pixels = plate.pixels[(box.grown(1) & frame_box(plate.pixels)).at]
    size = max(3, round(len(pixels) * plate.aspect)), len(pixels)
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return Cutout(pixels, (pixels[..., 3] > 127).astype(np.uint8), plate.origin, (), Optics(0.5, 0, 0)).trimmed()
