"""The metrics that were stored for a dataset, as bars and tables."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from synthgen.errors import InputError
from synthgen.files import read_text
from synthgen.learning.tasks import TASKS
from synthgen.report.surroundings import read_mapping

_METRICS = {task.metric.lower(): task.metric for task in TASKS.values()}
_TITLES = {"arms": "classification"}


class Bar(NamedTuple):
    name: str
    score: float  # from 0 to 1
    spread: float = 0.0  # the standard deviation over seeds


@dataclass(frozen=True)
class Evaluation:
    title: str
    is_stale: bool  # it measured another build
    setup: Mapping[str, Any]
    charts: dict[str, list[Bar]]  # by title
    by_class: list[Bar]  # of the last arm, worst first
    tables: dict[str, list[list[Any]]]  # all else, by title. The first row names the columns.


def evaluation(folder: Path, fingerprint: str) -> Evaluation:
    metrics = read_mapping(folder / "metrics.json")
    try:
        setup, conditions = dict(metrics.pop("setup", {})), metrics.pop("conditions", {})
        charts = dict(_charts(metrics, "on all test images" if conditions else "by arm"))
        for name, own in conditions.items():
            charts |= _charts(own, f"on {name}")
        others = {key: value for key, value in metrics.items() if key not in (*_METRICS, "spread")}
        is_stale = not fingerprint.startswith(setup.pop("dataset", ""))
        title = _TITLES.get(folder.name, folder.name).replace("_", " ").capitalize()
        return Evaluation(title, is_stale, setup, charts, _by_class(folder / "classes.csv"), dict(_tables(others, "")))
    except (AttributeError, IndexError, TypeError, ValueError):
        raise InputError(f"{folder}: not the metrics that synthgen wrote. Evaluate again, or delete them.") from None


def _charts(metrics: Mapping[str, Any], scope: str) -> Iterator[tuple[str, list[Bar]]]:
    spreads = metrics.get("spread", {})
    for key, scores in metrics.items():
        if key in _METRICS:
            bars = [Bar(arm, float(score), float(spreads.get(arm, 0))) for arm, score in scores.items()]
            yield f"{_METRICS[key]} {scope}", bars


def _by_class(path: Path) -> list[Bar]:
    rows = list(csv.reader(io.StringIO(read_text(path))))[1:] if path.is_file() else []
    return sorted((Bar(row[1], float(row[0])) for row in rows if row), key=lambda bar: bar.score)


def _tables(data: Mapping[str, Any], title: str) -> Iterator[tuple[str, list[list[Any]]]]:
    """Any nesting of mappings: the last two levels are rows and columns."""
    rows = {}
    for name, value in data.items():
        if not isinstance(value, dict):
            rows[name] = {"value": value}
        elif not title or any(isinstance(inner, dict) for inner in value.values()):
            yield from _tables(value, f"{title} {name}".strip())
        else:
            rows[name] = value
    if columns := list(dict.fromkeys(key for row in rows.values() for key in row)):
        yield title, [["", *columns], *([name, *(row.get(key, "") for key in columns)] for name, row in rows.items())]
