"""Large jobs, each against ten times a job of a tenth of its size. Time should grow no faster, and memory far less."""

from collections.abc import Callable
from functools import partial

from benchmarks.inputs import Inputs
from benchmarks.pictures import SIGNS, Size
from benchmarks.rows import Row
from benchmarks.timing import OURS, Command, Sides, Words

_THUMBNAILS = Size(96, 54, 96)


def _sides(job: Callable[[int, Inputs], Words], count: int, inputs: Inputs) -> Sides:
    whole, tenth = (["synthgen", *job(size, inputs)] for size in (count, count // 10))
    return {
        OURS: Command([whole], watches_memory=True),
        "10 times a tenth": Command([tenth], watches_memory=True, counts_as=10),
    }


def _build(count: int, inputs: Inputs) -> Words:
    entry = f"--set=splits.train=[{{from: photos, count: {count}, augment: classical}}]"
    return ["build", inputs.yardstick / "speed_signs.yaml", entry, "--out=out", "--workers=2"]


def _verify(count: int, inputs: Inputs) -> Words:
    entry, steps = {"from": "source", "count": count, "augment": "turn"}, [{"RandomRotation": {"degrees": 30, "p": 1}}]
    source = inputs.source("folders", SIGNS, SIGNS.originals)
    return ["verify", inputs.built(inputs.recipe(source, entry, augmentations={"turn": steps})), "--workers=2"]


def _index(format_name: str, count: int, inputs: Inputs) -> Words:
    """With nothing to fit, `fit` only reads every label and hashes every file."""
    return ["fit", inputs.recipe(inputs.source(format_name, _THUMBNAILS, count))]


ROWS = [
    Row("build 1,000,000 signs", partial(_sides, _build, 1_000_000)),
    Row("verify 200,000 signs", partial(_sides, _verify, 200_000)),
    *(
        Row(f"index 100,000 images of {name}", partial(_sides, partial(_index, name), 100_000))
        for name in ("folders", "coco", "yolo", "voc")
    ),
]
