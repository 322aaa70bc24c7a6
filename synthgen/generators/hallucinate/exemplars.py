"""The target's frames whose looks are imitated."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from synthgen.files import read_json, replace_json
from synthgen.generators.hallucinate.look import Look

_DESCRIPTION, _LOOKS = "model.json", "looks.safetensors"


@dataclass(frozen=True)
class Exemplar:
    name: str
    look: Look


Exemplars = dict[int, list[Exemplar]]  # by domain


def save_exemplars(folder: Path, exemplars: Exemplars, steps: int) -> None:
    names = {str(domain): [exemplar.name for exemplar in members] for domain, members in exemplars.items()}
    replace_json(folder / _DESCRIPTION, {"type": "hallucinate", "steps": steps, "exemplars": names})
    looks = [exemplar.look.numbers() for members in exemplars.values() for exemplar in members]
    save_file({"looks": np.stack(looks)}, folder / _LOOKS)


def load_exemplars(folder: Path) -> Exemplars:
    looks = map(Look.from_numbers, load_file(folder / _LOOKS)["looks"])
    names = read_json(folder / _DESCRIPTION)["exemplars"]
    return {int(domain): [Exemplar(name, next(looks)) for name in members] for domain, members in names.items()}
