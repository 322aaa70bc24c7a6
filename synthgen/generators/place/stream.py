"""The stream of frames with inserts."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from synthgen.component import Context
from synthgen.generators.base import merged_symmetry
from synthgen.generators.derived import DerivedStream
from synthgen.generators.per_frame import PerFrame
from synthgen.generators.place.bank import offered
from synthgen.generators.place.cast import Cast
from synthgen.generators.place.compose import Insert, paint, shade_ground
from synthgen.generators.place.decoys import add_decoys
from synthgen.generators.place.director import Director
from synthgen.generators.place.fit import Fitting
from synthgen.generators.place.labels import new_mask, new_objects, visible_pieces
from synthgen.generators.place.model import SHEET, Model
from synthgen.generators.place.options import Place
from synthgen.generators.place.regions import Region
from synthgen.sample import Sample
from synthgen.seeds import digest
from synthgen.wording import some

VERSION, VERSION_WITHOUT_MASKS = 1, 3
_SAMPLING_OPTIONS = {"count", "counts", "balance", "where", "decoys", "min_height", "source", "bank"}

_log = logging.getLogger(__name__)


class PlacedFrames(DerivedStream):
    def __init__(self, options: Place, context: Context) -> None:
        banks = [name for name in options.bank or () if name in context.training] or [options.source]
        roles = {name: role for bank in banks for name, role in offered(context.training[bank]).items()}
        self.options = options
        self.cast = cast = Cast(options, context.name, context.streams[options.source].classes, roles)
        key = digest(
            "place",
            VERSION if "mask" in options.labels else VERSION_WITHOUT_MASKS,
            context.seed,
            [context.training[options.source].digest, *(context.streams[bank].digest for bank in banks)],
            [target.name for target in cast.targets],
            options.model_dump(mode="json", exclude=_SAMPLING_OPTIONS),
        )
        super().__init__(options, context, key)
        self.classes, self.renames = cast.classes, cast.renames
        self.symmetry = merged_symmetry([self.source, *(context.training[bank] for bank in banks)], self.classes)

        def fit(folder: Path) -> None:
            (model := Fitting(options, cast, context).run(banks)).save(folder)
            kinds = some([f"{len(cutouts):,} {shelf.strip('<>')}" for shelf, cutouts in model.shelves.items()])
            _log.warning(f"{context.name}: {kinds} cut-outs, shown in {folder / SHEET}")

        self.model = Model.load(context.fitted(key, fit)) if options.inserts_any else Model([], {}, {})
        self._shares = self._class_shares()
        self._director = PerFrame(partial(Director, cast=cast, model=self.model, options=options))

    def _class_shares(self) -> NDArray[np.float64]:
        """Of the inserts. A balance tops up the classes that fall short of it."""
        options, targets = self.options, self.cast.targets
        if not (options.balance and options.inserts_any):
            return np.full(len(targets), 1 / len(targets))
        ratio = np.array([options.balance[target.name] for target in targets])
        real, added = np.array([habits.per_frame for habits in self.model.habits]), sum(options.count) / 2
        levels = np.linspace(0, (real.sum() + added) / ratio.sum(), 1000)
        lacking = np.maximum(levels[:, None] * ratio - real, 0)
        shares = lacking[min(int(lacking.sum(axis=1).searchsorted(added)), len(levels) - 1)]
        return shares / shares.sum()

    def _wanted(self, rng: np.random.Generator) -> list[int]:
        if counts := self.options.counts:
            each = [rng.integers(*counts[target.name], endpoint=True) for target in self.cast.targets]
            return np.repeat(np.arange(len(each)), each).tolist()
        return rng.choice(len(self._shares), rng.integers(*self.options.count, endpoint=True), p=self._shares).tolist()

    def change(self, sample: Sample, variant: int, rng: np.random.Generator) -> Sample:
        director, wanted = self._director(sample), self._wanted(rng)
        scene, placed = director.scene, director.arrange(wanted, rng)
        image, sun = sample.image.copy(), rng.uniform(-1, 1)
        if placed:
            add_decoys(image, scene, director.layout, self.options.decoys, rng)
        for insert, _ in placed:
            if insert.target.stands:
                shade_ground(image, scene, insert, sun, rng)
        for insert, hidden in placed:
            levels = self.model.habits[self.cast.targets.index(insert.target)].levels
            paint(image, scene, insert, hidden, np.array(levels, np.float32), rng)

        shown = visible_pieces(scene, self.cast, placed)
        pieces = [piece for piece, _ in shown]
        inserts = [
            self._record(placed[of][0], piece) for piece, of in shown if piece.label == placed[of][0].target.label
        ]
        earlier: Any = sample.provenance.get("inserts", [])
        unchanged = f"{self.name} found no plausible place" if wanted and not placed else ""
        return replace(
            sample,
            image=image,
            mask=None if scene.sample.mask is None else new_mask(scene.sample.mask, pieces),
            objects=new_objects(scene, self.cast, pieces) if "objects" in self.options.labels else None,
            provenance={"inserts": [*earlier, *inserts], "unchanged": unchanged},
        )

    def _record(self, insert: Insert, shown: Region) -> dict[str, Any]:
        return {
            "class": self.cast.class_name(insert.target),
            "origin": insert.cutout.origin,
            "box": list(shown.box),
            "foot": [(insert.body.left + insert.body.right) // 2, insert.foot],
            "height": insert.body.height,
        }
