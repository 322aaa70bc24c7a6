"""`synthgen build` against peer.py, whose command each of the yardstick's recipes names in its first line."""

import sys
from functools import partial
from pathlib import Path

import yaml

from benchmarks.inputs import Inputs
from benchmarks.pictures import CLASSES, LARGE
from benchmarks.rows import Row
from benchmarks.timing import OURS, Command, Sides


def _sides(name: str, inputs: Inputs, source: Path | None = None) -> Sides:
    recipe = inputs.yardstick / name
    text = recipe.read_text()
    places = {"SOURCE": source or recipe.parent / yaml.safe_load(text)["vars"]["source"], "OUT": "out"}
    peer = [places.get(word, word) for word in text.splitlines()[0].split("peer.py")[1].split()]
    ours = ["synthgen", "build", recipe, "--out=out", "--workers=2", *[f"--set=source={source}"] * bool(source)]
    return {
        OURS: Command([ours], watches_memory=True),
        "peer.py": Command([[sys.executable, recipe.with_name("peer.py"), *peer]], watches_memory=True),
    }


def _large(inputs: Inputs) -> Sides:
    source = inputs.folder("masks", LARGE, 6)
    source.with_name("classes.txt").write_text("\n".join(CLASSES))
    return _sides("speed_scenes.yaml", inputs, source)


ROWS = [
    Row("speed_signs.yaml: 42,100 signs of 64x64", partial(_sides, "speed_signs.yaml")),
    Row("speed_scenes.yaml: 6,100 scenes of 480x360", partial(_sides, "speed_scenes.yaml")),
    Row(f"speed_scenes.yaml: 120 scenes of {LARGE}", _large),
]
