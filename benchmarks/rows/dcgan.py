"""The DCGAN's fit against the textbook loop."""

from benchmarks.inputs import Inputs
from benchmarks.rows import Row
from benchmarks.timing import OURS, Run, Sides


def _sides(inputs: Inputs) -> Sides:
    from benchmarks.dcgan import race

    ours, textbook = race(inputs.data, inputs.new_folder())
    return {OURS: Run(ours), "textbook loop": Run(textbook)}


ROWS = [Row("dcgan, to the textbook loop's best Fréchet distance", _sides)]
