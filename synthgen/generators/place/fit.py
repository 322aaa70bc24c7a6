"""Learning from a source where its objects are, and filling the bank."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from synthgen.component import Context
from synthgen.errors import InputError
from synthgen.generators.place.bank import Bank, has_plates, offered, regraded, shelf_of
from synthgen.generators.place.cast import Cast, Target
from synthgen.generators.place.cutout import Cutout
from synthgen.generators.place.layout import Layout
from synthgen.generators.place.model import Habits, Model
from synthgen.generators.place.optics import light_on
from synthgen.generators.place.options import Place
from synthgen.generators.place.regions import Region
from synthgen.generators.place.scene import Scene
from synthgen.generators.place.where import Example, Sizes, Spot, Where
from synthgen.generators.streets import PEOPLE, Role, role_table
from synthgen.sample import Floats, Sample, Stream
from synthgen.seeds import rng_for

_MOST_FRAMES, _MOST_PIXELS = 5000, 3_000_000_000  # that a fit reads of one stream
_MOST_EXAMPLES, _FEWEST_BOXES, _SMALLEST_EXAMPLE = 1000, 3, 8
_ODD_HEIGHT = 1.3  # times taller or shorter than the perspective allows: two people, or part of one
_USUAL_LEVELS = [[0.2, 1.6]]


class Fitting:
    def __init__(self, options: Place, cast: Cast, context: Context) -> None:
        self.options, self.cast, self.context = options, cast, context
        self.rng = rng_for(context.seed, "place")
        self.bank = Bank(cast.targets, options.min_size, options.draw_bicycles)
        self.seen = Counter[int]()
        self.lights: list[Floats] = []  # of each frame
        self.examples: dict[int, list[Example]] = defaultdict(list)
        self.levels: dict[int, list[list[float]]] = defaultdict(list)
        self.cut_from: list[tuple[str, Cutout, Example]] = []

    def run(self, banks: Sequence[str]) -> Model:
        """Places are learned on the train side. Cut-outs come from the split's own, or its people would leak."""
        streams, learned_on = self.context.streams, self.context.training[self.options.source]
        others = [name for name in banks if streams[name].digest != learned_on.digest]
        blank = self._survey(learned_on, len(others) < len(banks))

        @cache
        def where(like: tuple[int, ...], role: Role) -> Where:
            return self._where(like, role, blank)

        habits = [self._habits(target, where(target.like, target.role)) for target in self.cast.targets]
        self._drop_odd_heights()
        for name in others:
            self._collect(name, streams[name])
        self.bank.add_riders(self.rng)
        for target in self.cast.targets:
            if not self.bank.shelves[shelf := shelf_of(target.name, target.role)]:
                self._refuse_empty(target, shelf, banks)
        shelves = {shelf: sorted(some, key=lambda cutout: cutout.height) for shelf, some in self.bank.shelves.items()}
        return Model(habits, shelves, {shelf: dict(why) for shelf, why in self.bank.left_out.items()})

    def _samples(self, name: str, stream: Stream) -> Iterator[Sample]:
        indices = self.rng.permutation(stream.size or _MOST_FRAMES // 10)[:_MOST_FRAMES].tolist()
        pixels = 0
        with self.context.progress(f"Studying {name}", len(indices)) as advance:
            for sample in stream.take(indices):
                yield sample
                advance(1)
                if (pixels := pixels + sample.image.size // 3) > _MOST_PIXELS:
                    return

    def _survey(self, stream: Stream, is_bank: bool) -> Layout:
        cast = self.cast
        watched = sorted({*cast.watched, *cast.with_role(*PEOPLE, Role.BICYCLE)})
        for sample in self._samples(self.options.source, stream):
            scene = Scene(cast.relabelled(sample), cast.roles, watched)
            self.lights.append(light_on(sample.image, scene.frame, stands=False))
            self.seen.update(region.label for region in scene.regions if region.box.height >= _SMALLEST_EXAMPLE)
            regions = [region for region in scene.regions if region.label in watched]
            flaws = [scene.flaw(r) if r.box.height >= _SMALLEST_EXAMPLE else "too small" for r in regions]
            layout = Layout.of(scene, [r for r, flaw in zip(regions, flaws, strict=True) if not flaw])
            for region, flaw in zip(regions, flaws, strict=True):
                example = layout, Spot.of((scene.mount_of(region, joined=True) or region).box, scene.frame)
                if not flaw and len(self.examples[region.label]) < _MOST_EXAMPLES:
                    self.examples[region.label].append(example)
                    self.levels[region.label].append(_levels(scene, region))
                for shelf in self._own_shelves(region.label) if is_bank else ():
                    if cutout := self.bank.consider(shelf, scene, region, flaw or self._unusable(scene, region)):
                        self.cut_from.append((shelf, cutout, example))
            if all(len(self.examples[label]) >= _MOST_EXAMPLES for t in cast.targets for label in t.like):
                break
        return layout

    def _own_shelves(self, label: int) -> list[str]:
        """Where a real object of the source belongs. Classes that `label` has merged fill the first one's shelf."""
        names = [target.name for target in self.cast.targets if target.label == label] or [self.cast.classes[label]]
        if len(names) > 1 and self.options.bank:
            return []
        return [shelf_of(names[0], Role(self.cast.roles[label]))]

    def _unusable(self, scene: Scene, region: Region) -> str | None:
        """Why its labels would be wrong in these frames."""
        if region.pixels is None and self.options.labels & {"mask", "instances"}:
            return "with a box and no mask"
        has_bicycles = self.cast.with_role(Role.BICYCLE) or Role.BICYCLE in scene.table
        if scene.table[region.label] == Role.RIDER and has_bicycles and not scene.mount_of(region):
            return "without a bicycle of their own"
        return None

    def _collect(self, name: str, stream: Stream) -> None:
        if has_plates(stream):
            self.bank.add_plates(stream, self.rng)
            return
        roles = list(offered(stream).values())
        shelves = [shelf_of(*pair) for pair in zip(stream.classes, roles, strict=True)]
        watched = [n for n, shelf in enumerate(shelves) if shelf in self.bank.shelves or roles[n] == Role.BICYCLE]
        earlier = {shelf: len(cutouts) for shelf, cutouts in self.bank.shelves.items()}
        for sample in self._samples(name, stream):
            scene = Scene(sample, role_table(roles), watched)
            for region in scene.regions:
                if not self.bank.is_full([shelf := shelves[region.label]]):
                    self.bank.consider(shelf, scene, region, scene.flaw(region) or self._unusable(scene, region))
            if self.bank.is_full(shelves):
                break
        real = [bright for target in self.cast.targets for label in target.like for _, bright in self.levels[label]]
        for shelf, cutouts in self.bank.shelves.items():
            cutouts[earlier[shelf] :] = regraded(cutouts[earlier[shelf] :], np.median(self.lights, axis=0), real)

    def _examples(self, labels: Sequence[int]) -> list[Example]:
        return [example for label in labels for example in self.examples[label]]

    def _where(self, like: tuple[int, ...], role: Role, blank: Layout) -> Where:
        # A rider is about as tall as a walker, and walkers are the more common.
        measured = self._examples(sorted({*like, *self.cast.with_role(*PEOPLE)}) if role in PEOPLE else like)
        knows_enough = blank.roles is not None and role in (*PEOPLE, Role.SIGN)
        if len(measured) < _FEWEST_BOXES and not knows_enough:
            names = " or ".join(f"'{self.cast.classes[label]}'" for label in like)
            raise InputError(
                f"{self.cast.at}: {len(self.lights):,} frames of '{self.options.source}' show {len(measured)} whole "
                f"{names}, and it takes {_FEWEST_BOXES} to learn a place and a size. "
                "Add frames, or name other classes with 'like'."
            )
        sizes = Sizes.fit(measured, role != Role.SIGN)
        examples = [example for example in self._examples(like) if role not in PEOPLE or _is_usual(sizes, example)]
        return Where.fit(examples, sizes, role, blank, self.rng)

    def _habits(self, target: Target, where: Where) -> Habits:
        levels = [pair for label in target.like for pair in self.levels[label]][:100]
        return Habits(where, levels or _USUAL_LEVELS, self.seen[target.label] / len(self.lights))

    def _drop_odd_heights(self) -> None:
        sizes = Sizes.fit(self._examples(self.cast.with_role(*PEOPLE)), stands=True)
        for shelf, cutout, example in self.cut_from:
            if shelf in (shelf_of("", role) for role in PEOPLE) and not _is_usual(sizes, example):
                self.bank.shelves[shelf] = [other for other in self.bank.shelves[shelf] if other is not cutout]
                self.bank.left_out[shelf]["of an odd height"] += 1

    def _refuse_empty(self, target: Target, shelf: str, banks: Sequence[str]) -> None:
        why = ", ".join(f"{count:,} {flaw}" for flaw, count in self.bank.left_out[shelf].most_common())
        advice = "Lower min_size, or name" if self.bank.left_out[shelf]["too small"] else "Name"
        raise InputError(
            f"{self.cast.at}: found no whole '{target.name}' to cut out of {' or '.join(map(repr, banks))}"
            f"{f' ({why})' if why else ''}. {advice} a stream that has some with 'bank'."
        )


def _is_usual(sizes: Sizes, example: Example) -> bool:
    layout, spot = example
    return sizes.explains(spot, layout.ground_top, max(_ODD_HEIGHT, 1 + 2 * sizes.spread))


def _levels(scene: Scene, region: Region) -> list[float]:
    box, image = region.box, scene.sample.image
    pixels = (
        image[box.grown(-(min(box.width, box.height) // 6)).at]
        if region.pixels is None
        else image[box.at][region.pixels]
    )
    light = float(light_on(image, box, stands=False).mean())
    return (np.percentile(pixels, [3, 95]) / light).round(3).tolist()
