"""The DCGAN's fit against the textbook loop, and the default recipe, which is built around it."""

from pathlib import Path

from benchmarks.inputs import Inputs
from benchmarks.rows import Row
from benchmarks.timing import OURS, Command, Run, Sides


def _race(inputs: Inputs) -> Sides:
    from benchmarks.dcgan import race

    ours, textbook = race(inputs.data, inputs.new_folder())
    return {OURS: Run(ours), "textbook loop": Run(textbook)}


def _default_recipe(_: Inputs) -> Sides:
    recipe = Path(__file__).parents[2] / "recipes" / "lithuania_signs.yaml"
    return {OURS: Command([["synthgen", "build", recipe, "--out=out"]], watches_memory=True), "its limit": Run(180)}


ROWS = [
    Row("dcgan, to the textbook loop's best Fréchet distance", _race),
    Row("build of the default recipe, fit included", _default_recipe),
]
