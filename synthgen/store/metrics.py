"""An evaluation as DVC metrics and plots.

They are plain files in git, declared by a dvc.yaml of their own that has no stage. So `dvc metrics diff` and
`dvc plots diff` find them, and `dvc repro` never needs the test photos.
"""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ruamel.yaml import YAML

from synthgen.files import replace_json, replace_text

_METRICS = "metrics.json"
_TEMPLATES = {"bars": "bar_horizontal", "confusion": "confusion_normalized"}


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    kind: Literal["bars", "confusion"]
    columns: tuple[str, str]  # x, y
    rows: Sequence[tuple[object, object]]


def write_metrics(folder: Path, metrics: Mapping[str, Any], plots: Sequence[Plot], versioned: bool) -> None:
    replace_json(folder / _METRICS, metrics)
    declared = []
    for plot in plots:
        table = io.StringIO()
        csv.writer(table, lineterminator="\n").writerows([plot.columns, *plot.rows])
        replace_text(folder / f"{plot.name}.csv", table.getvalue())
        x, y = plot.columns
        declared.append({f"{plot.name}.csv": {"template": _TEMPLATES[plot.kind], "x": x, "y": y, "title": plot.title}})
    if versioned:
        text = io.StringIO()
        YAML().dump({"metrics": [_METRICS], "plots": declared}, text)
        replace_text(folder / "dvc.yaml", text.getvalue())
