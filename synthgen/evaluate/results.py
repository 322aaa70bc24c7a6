"""Where an evaluation's results go, and which of them are metrics and plots."""

from pathlib import Path
from typing import Any

from synthgen.build.destination import Destination
from synthgen.evaluate.report import Report
from synthgen.evaluate.scores import Predictions
from synthgen.store.folder import ignored
from synthgen.store.metrics import Plot, write_metrics

_DIGITS = 4


def results_folder(target: Destination, name: str, fine_tuning: bool) -> Path:
    """Only the versioned dataset has versioned results. Any other keeps its own beside its shards."""
    parent = target.versioning.store("metrics", name) if target.versioning else target.folder / "evaluation"
    return parent / ("fine_tuning" if fine_tuning else "arms")


def classifier_folder(target: Destination, name: str) -> Path:
    if project := target.versioning:
        return ignored(project.scratch("classifiers")) / name
    return target.folder / "evaluation" / "classifier"


def write_results(report: Report, predictions: Predictions, versioned: bool) -> None:
    setup, quality, last = report.setup, report.quality, list(report.arms)[-1]
    frechet, kernel = quality.distance_names
    metrics = {
        "accuracy": {name: _rounded(arm.accuracy) for name, arm in report.arms.items()},
        "spread": {name: _rounded(arm.spread) for name, arm in report.arms.items()},
        "streams": {
            name: {
                frechet: _rounded(stream.frechet),
                kernel: round(stream.kernel, _DIGITS + 2),
                "diversity": _rounded(stream.diversity),
                "near_copies": _rounded(stream.near_copies),
            }
            for name, stream in quality.streams.items()
        },
        # So that a diff shows when two versions were not measured alike.
        "setup": {**vars(setup), "dataset": setup.dataset[:12], "features": quality.features},
    }
    by_class = [(_rounded(score.accuracy), name) for name, score in sorted(report.arms[last].classes.items())]
    by_arm = [(_rounded(arm.accuracy), name) for name, arm in report.arms.items()]
    plots = [
        Plot("arms", f"{report.name}: accuracy by arm", "bars", ("accuracy", "arm"), by_arm),
        Plot("classes", f"{report.name}: accuracy by class", "bars", ("accuracy", "class"), by_class),
        Plot("confusion", f"{report.name}: confusions", "confusion", ("actual", "answer"), predictions.answers(last)),
    ]
    write_metrics(Path(report.results), _without_gaps(metrics), plots, versioned)


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, _DIGITS)


def _without_gaps(data: dict[str, Any]) -> dict[str, Any]:
    cleaned = {key: _without_gaps(value) if isinstance(value, dict) else value for key, value in data.items()}
    return {key: value for key, value in cleaned.items() if value not in (None, {})}
