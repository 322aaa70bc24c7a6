"""The losses and sample grids of a dataset's fitted models."""

import csv
import io
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synthgen.errors import InputError
from synthgen.files import read_text
from synthgen.report.gallery import data_address

_POINTS = 160


@dataclass(frozen=True)
class Curves:
    generator: str
    steps: int
    lines: dict[str, str]  # by loss: SVG points, from 0 to 100 across and down
    ticks: dict[str, float]  # a loss's value, and how far down it lies
    samples: str | None  # the last grid, as a data address


def training_curves(models: Mapping[str, Path]) -> list[Curves]:
    return [_curves(name, folder) for name, folder in models.items() if (folder / "losses.csv").is_file()]


def _curves(generator: str, folder: Path) -> Curves:
    names, table = _table(folder / "losses.csv")
    means = np.array([part.mean(axis=0) for part in np.array_split(table, min(len(table), _POINTS))])
    ticks = _ticks(means[:, 1:].min(), means[:, 1:].max())

    def down(loss: float) -> float:
        return round(float(100 * (ticks[-1] - loss) / (ticks[-1] - ticks[0])), 2)

    steps = max(1, int(table[-1, 0]))
    lines = {
        name: " ".join(f"{100 * step / steps:.2f},{down(loss)}" for step, loss in means[:, [0, column]])
        for column, name in enumerate(names[1:], 1)
    }
    grid = max(folder.glob("samples-*.jpg"), default=None)
    samples = data_address("jpeg", grid.read_bytes()) if grid else None
    return Curves(generator, steps, lines, {f"{tick:g}": down(tick) for tick in ticks}, samples)


def _table(path: Path) -> tuple[list[str], np.ndarray]:
    names, *rows = list(csv.reader(io.StringIO(read_text(path)))) or [[]]
    table = np.full((max(1, len(rows)), max(2, len(names))), np.nan)
    for number, row in enumerate(rows):
        with suppress(ValueError):
            table[number] = list(map(float, row))
    for line in 2 + np.flatnonzero(~np.isfinite(table).all(axis=1)):
        raise InputError(f"{path}:{line}: expected a step and its losses. Run `dvc pull`, or fit the model again.")
    return names, table


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that span these."""
    rough = (high - low) / 5 or 1
    step = min(unit for factor in (1, 2, 5, 10) if (unit := factor * 10 ** math.floor(math.log10(rough))) >= rough)
    first = math.floor(low / step)
    return [number * step for number in range(first, max(first + 1, math.ceil(high / step)) + 1)]
