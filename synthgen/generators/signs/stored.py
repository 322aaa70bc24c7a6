"""A studio's plates and learnt look in a model's folder, with whatever else that model has."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from synthgen.files import read_json, replace_json
from synthgen.generators.signs.plate import Plate
from synthgen.generators.signs.shot import Shot
from synthgen.generators.signs.studio import Studio

Weights = Mapping[str, NDArray[Any]]

_ARRAYS, _DESCRIPTION = "weights.safetensors", "model.json"


def save_studio(folder: Path, studio: Studio, weights: Weights, **facts: object) -> None:
    plates = studio.catalogue.plates
    arrays = {"plates": np.stack([plate.pixels for plate in plates]), "shots": np.array(studio.shots), **weights}
    (folder / _ARRAYS).write_bytes(save(arrays))
    facts["plates"] = [{"aspect": plate.aspect, "label": plate.label, "origin": plate.origin} for plate in plates]
    replace_json(folder / _DESCRIPTION, facts)


def load_studio(folder: Path, classes: Sequence[str], size: int, seed: int) -> tuple[Studio, Weights]:
    arrays, facts = load_file(folder / _ARRAYS), read_json(folder / _DESCRIPTION)
    plates = [Plate(pixels, **own) for pixels, own in zip(arrays.pop("plates"), facts["plates"], strict=True)]
    studio = Studio(plates, classes, size, seed)
    studio.shots = [Shot(*row) for row in arrays.pop("shots").tolist()]
    return studio, arrays
