"""Opening a source of each format, and decoding every image with its labels."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from benchmarks.inputs import Inputs, open_streams
from benchmarks.layouts import LAYOUTS
from benchmarks.pictures import LARGE, SIGNS, SMALL, Size
from benchmarks.rows import SIZES, Row
from benchmarks.timing import OURS, Sides, count
from synthgen.recipe.load import load_recipe

_COUNTS = {SIGNS: 500, SMALL: 48, LARGE: 4}


def _sides(format_name: str, size: Size, inputs: Inputs) -> Sides:
    from benchmarks.peers.readers import READERS

    source = inputs.source(format_name, size, _COUNTS[size])
    recipe = load_recipe(inputs.recipe(source))

    def ours() -> int:
        stream = open_streams(recipe)["source"]
        return count(stream.take(range(stream.size or 0)))

    def theirs(reader: Callable[[Path], Iterable[object]]) -> int:
        return count(reader(Path(source["path"])))

    return {OURS: ours} | {name: partial(theirs, reader) for name, reader in READERS[format_name].items()}


ROWS = [
    Row(name, partial(_sides, name, size), column)
    for name, layout in LAYOUTS.items()
    for column, size in zip(SIZES, (SMALL if layout.has_scenes else SIGNS, LARGE), strict=True)
]
