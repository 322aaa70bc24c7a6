"""All that a fit learns, and its files."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from synthgen.contact_sheet import contact_sheet
from synthgen.files import read_json, replace_json
from synthgen.generators.place.cutout import Cutout
from synthgen.generators.place.optics import Optics
from synthgen.generators.place.where import Sizes, Where

SHEET, _FACTS, _CUTOUTS = "bank.png", "model.json", "bank.safetensors"


@dataclass(frozen=True)
class Habits:
    """Of a class's real objects."""

    where: Where
    levels: list[list[float]]  # the darkest and brightest of some of them, over the light that they are in
    per_frame: float


@dataclass(frozen=True)
class Model:
    habits: list[Habits]  # of each target
    shelves: dict[str, list[Cutout]]  # shortest first
    left_out: dict[str, dict[str, int]]  # shelf -> why -> how many

    def save(self, folder: Path) -> None:
        cutouts = [(shelf, cutout) for shelf, cutouts in self.shelves.items() for cutout in cutouts]
        facts = {
            "habits": [asdict(habits) for habits in self.habits],
            "left_out": self.left_out,
            "cutouts": [(shelf, cutout.origin, cutout.light, list(cutout.optics)) for shelf, cutout in cutouts],
        }
        replace_json(folder / _FACTS, facts)
        layers = {str(number): np.dstack([one.pixels, one.parts]) for number, (_, one) in enumerate(cutouts)}
        save_file(layers, folder / _CUTOUTS)
        contact_sheet([cutout.pixels for _, cutout in cutouts], (64, 96), 24).save(folder / SHEET, compress_level=1)

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts, layers = read_json(folder / _FACTS), load_file(folder / _CUTOUTS)
        shelves: dict[str, list[Cutout]] = {}
        for number, (shelf, origin, light, optics) in enumerate(facts["cutouts"]):
            layer = layers[str(number)]
            cutout = Cutout(layer[..., :4].copy(), layer[..., 4].copy(), origin, tuple(light), Optics(*optics))
            shelves.setdefault(shelf, []).append(cutout)
        habits = [
            Habits(Where(Sizes(**one["where"]["sizes"]), one["where"]["weights"]), one["levels"], one["per_frame"])
            for one in facts["habits"]
        ]
        return cls(habits, shelves, facts["left_out"])
