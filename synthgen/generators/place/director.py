"""Choosing a frame's inserts: a place for each, a cut-out that suits it, and room for it."""

import bisect
import math
from collections.abc import Sequence

import numpy as np

from synthgen.generators.canvas import Flags
from synthgen.generators.place.bank import shelf_of
from synthgen.generators.place.cast import Cast, Target
from synthgen.generators.place.compose import Insert, posed
from synthgen.generators.place.cutout import Cutout
from synthgen.generators.place.labels import Placed
from synthgen.generators.place.layout import ROWS, Layout
from synthgen.generators.place.model import Model
from synthgen.generators.place.optics import light_on
from synthgen.generators.place.options import Place
from synthgen.generators.place.regions import Box
from synthgen.generators.place.scene import Scene
from synthgen.generators.place.where import POLE, Spot, Where
from synthgen.generators.streets import PEOPLE, Role
from synthgen.sample import Floats, Sample

_ATTEMPTS = 30
_MOST_ENLARGED, _RATHER_ENLARGED = 2.0, 1.25
_LEAST_VISIBLE, _MOST_OVERLAP = 0.6, 0.45
_IN_COMPANY = 0.25
_SMALLEST = 8  # pixels high


class Director:
    """Of one frame, for all of its copies."""

    def __init__(self, sample: Sample, cast: Cast, model: Model, options: Place) -> None:
        self.cast, self.model = cast, model
        self.is_random, self._shortest = options.where == "random", options.min_height
        watched = sorted({*cast.watched, *cast.with_role(*PEOPLE)})
        self.scene = scene = Scene(cast.relabelled(sample), cast.roles, watched)
        self.layout = Layout.of(scene)
        self._whole_people = [
            Spot.of(region.box, scene.frame)
            for region in scene.regions
            if cast.roles[region.label] == Role.PERSON and region.box.height > 2 * _SMALLEST and not scene.flaw(region)
        ]
        self._maps: dict[tuple[object, ...], tuple[Floats, float]] = {}

    def arrange(self, wanted: Sequence[int], rng: np.random.Generator) -> list[Placed]:
        """As many of these targets as there is room for, from far to near."""
        placed: list[Placed] = []
        for number in wanted:
            target, where = self.cast.targets[number], self.model.habits[number].where
            shelf = self.model.shelves[shelf_of(target.name, target.role)]
            running, rise = self._map(target, where, shelf)
            for _ in range(_ATTEMPTS if running[-1] else 0):
                x, y = self._position(target, running, placed, rng)
                spread = where.sizes.spread * (0.6 if target.stands else 1)  # the rest is the horizon's doing
                share = where.sizes.at(x, y + rise, self.layout.ground_top) * math.exp(spread * _bounded(rng))
                if one := self._try(target, shelf, Spot(x, y, share), placed, rng):
                    placed.append(one)
                    break
        return sorted(placed, key=lambda one: one[0].foot)

    def _map(self, target: Target, where: Where, shelf: Sequence[Cutout]) -> tuple[Floats, float]:
        """The running total of the cells' chances, and the horizon's rise."""
        tallest = _MOST_ENLARGED * shelf[-1].height / self.scene.frame.height if target.stands else 1
        if (key := (target.like, target.role, tallest)) not in self._maps:
            top, sizes = self.layout.ground_top, where.sizes
            people = [spot for spot in self._whole_people if target.role in PEOPLE and sizes.explains(spot, top, 1.6)]
            rise = sizes.rise(people, top)
            chances = where.chances(self.layout, rise, self._shortest, tallest)
            if target.stands:
                chances[: math.ceil(ROWS * self.scene.highest_ground / self.scene.frame.height)] = 0
            self._maps[key] = chances.cumsum(), rise
        return self._maps[key]

    def _position(
        self, target: Target, running: Floats, placed: Sequence[Placed], rng: np.random.Generator
    ) -> tuple[float, float]:
        company, pick, across, down = rng.random(4).tolist()
        frame, last = self.scene.frame, placed[-1][0] if placed else None
        if last and last.target.role == target.role == Role.PERSON and company < _IN_COMPANY and not self.is_random:
            beside, step = Spot.of(last.body, frame), math.copysign(0.2 + 0.3 * across, pick - 0.5)
            return beside.x + step * last.body.height / frame.width, beside.y + (down - 0.5) * 0.1 * beside.height
        cell = min(int(running.searchsorted(pick * running[-1], "right")), int(running.argmax()))
        row, column = divmod(cell, self.layout.columns)
        return (column + across) / self.layout.columns, (row + down) / ROWS

    def _try(
        self, target: Target, shelf: Sequence[Cutout], spot: Spot, placed: Sequence[Placed], rng: np.random.Generator
    ) -> Placed | None:
        scene, frame = self.scene, self.scene.frame
        x, bottom, height = round(spot.x * frame.width), round(spot.y * frame.height), round(spot.height * frame.height)
        if not _SMALLEST <= height <= frame.height:
            return None
        stance = 1 + height // 12
        if self.is_random:
            x, bottom = int(rng.integers(frame.width)), int(rng.integers(height, frame.height + 1))
        elif not (
            scene.ground_share(Box(x - stance, bottom - 2, x + stance, bottom + 2)) == 1
            if target.stands
            else scene.is_roadside(x, bottom + round(POLE * height), height)
        ):
            return None
        cutout = self._suited(shelf, Box(x, bottom - height, x + 1, bottom), rng)
        insert = posed(target, cutout, x, bottom, height, rng)
        window = insert.window & frame
        if not insert.body.meets(frame) or not self._has_room(insert, placed):
            return None
        hidden = np.zeros((window.height, window.width), bool)
        if not self.is_random:
            hidden = scene.in_front(window, insert.foot, target.stands)
        return (insert, hidden) if _shows(insert, window, hidden) else None

    def _suited(self, shelf: Sequence[Cutout], box: Box, rng: np.random.Generator) -> Cutout:
        """Of two that need little enlarging, the one that was photographed in the more similar light."""
        first = bisect.bisect(shelf, box.height / _RATHER_ENLARGED, key=lambda cutout: cutout.height)
        least = bisect.bisect(shelf, box.height / _MOST_ENLARGED, key=lambda cutout: cutout.height)
        first = min(max(least, min(first, len(shelf) * 3 // 4)), len(shelf) - 1)
        light = float(light_on(self.scene.sample.image, box, stands=True).sum())
        pair = [shelf[pick] for pick in rng.integers(first, len(shelf), 2)]
        return min(pair, key=lambda cutout: abs(math.log(sum(cutout.light or [light]) / light)) // 0.4)

    def _has_room(self, insert: Insert, placed: Sequence[Placed]) -> bool:
        scene, body = self.scene, insert.body
        if insert.target.stands and not self.is_random and scene.ground_share(insert.contact) < 1:
            return False
        for region in scene.regions:
            # Without an outline there is no telling what it hides. A sign shares its place with nothing.
            may_overlap = region.pixels is not None and insert.target.stands
            if region.box.meets(insert.window) and (not may_overlap or _collide(body, region.box)):
                return False
        if not insert.target.stands:
            return not any(other.window.meets(insert.window) for other, _ in placed)
        return not any(body.meets(other.body) and _collide(body, other.body) for other, _ in placed)


def _bounded(rng: np.random.Generator) -> float:
    return max(-2.0, min(2.0, rng.standard_normal()))


def _collide(one: Box, other: Box) -> bool:
    """Whether the nearer would hide too much of the other, or both would stand on one spot."""
    far, near = sorted((one, other), key=lambda box: box.bottom)
    shared = one & other
    is_level = near.bottom - far.bottom < 0.04 * near.height
    return shared.area > _MOST_OVERLAP * far.area or (is_level and shared.width > 0.3 * min(one.width, other.width))


def _shows(insert: Insert, window: Box, hidden: Flags) -> bool:
    body = insert.body & window
    seen = (insert.parts[body.within(insert.window).at] > 0) & ~hidden[body.within(window).at]
    whole = np.count_nonzero(insert.parts[insert.body.within(insert.window).at])
    return bool(np.count_nonzero(seen) >= (_LEAST_VISIBLE if insert.target.stands else 0.95) * whole)
