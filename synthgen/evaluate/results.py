"""Where an evaluation's results go, and which of them are metrics and plots."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from synthgen.build.destination import Destination
from synthgen.evaluate.report import ArmScore, Quality, Report
from synthgen.evaluate.request import Request
from synthgen.evaluate.scores import Predictions
from synthgen.learning.tasks import CLASSIFICATION, TASKS
from synthgen.store.folder import ignored
from synthgen.store.metrics import Plot, write_metrics

_DIGITS = 4


def results_folder(target: Destination, name: str, request: Request) -> Path:
    """Only the versioned dataset has versioned results. Any other keeps its own beside its shards."""
    parent = target.versioning.store("metrics", name) if target.versioning else target.folder / "evaluation"
    if request.task is not CLASSIFICATION:
        return parent / request.task.name
    return parent / ("fine_tuning" if request.model else "arms")


def classifier_folder(target: Destination, name: str) -> Path:
    if project := target.versioning:
        return ignored(project.scratch("classifiers")) / name
    return target.folder / "evaluation" / "classifier"


def write_results(report: Report, predictions: Predictions, versioned: bool) -> None:
    task, quality, last = TASKS[report.task], report.quality, list(report.arms)[-1]
    key, title = task.metric.lower(), f"{report.name}: {task.metric} by"

    def scores(arms: Mapping[str, ArmScore]) -> dict[str, Any]:
        return {
            key: {name: _rounded(arm.score) for name, arm in arms.items()},
            "spread": {name: _rounded(arm.spread) for name, arm in arms.items()},
        }

    conditions = report.conditions if len(report.conditions) > 1 else {}
    setup = {"dataset": report.setup.dataset[:12], "features": quality and quality.features}
    metrics = {
        **scores(report.arms),
        "conditions": {name: scores(found.arms) for name, found in conditions.items()},
        "streams": quality and _streams(quality),
        "setup": report.plain()["setup"] | setup,  # so that a diff shows when two versions were not measured alike
    }
    by_class = [(_rounded(own.score), name) for name, own in sorted(report.arms[last].classes.items())]
    by_arm = [(_rounded(arm.score), name) for name, arm in report.arms.items()]
    plots = [
        Plot("arms", f"{title} arm", "bars", (key, "arm"), by_arm),
        Plot("classes", f"{title} class", "bars", (key, "class"), by_class),
    ]
    if task is CLASSIFICATION:
        classes, truth = predictions.metric.classes, predictions.metric.test.labels
        answers = [(classes[a], classes[b]) for a, b in zip(truth, predictions.by_arm[last][0], strict=True)]
        plots.append(Plot("confusion", f"{report.name}: confusions", "confusion", ("actual", "answer"), answers))
    write_metrics(Path(report.results), _without_gaps(metrics), plots, versioned)


def _streams(quality: Quality) -> dict[str, Any]:
    frechet, kernel = quality.distance_names
    return {
        name: {
            frechet: _rounded(stream.frechet),
            kernel: round(stream.kernel, _DIGITS + 2),
            "diversity": _rounded(stream.diversity),
            "near_copies": _rounded(stream.near_copies),
        }
        for name, stream in quality.streams.items()
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, _DIGITS)


def _without_gaps(data: dict[str, Any]) -> dict[str, Any]:
    cleaned = {key: _without_gaps(value) if isinstance(value, dict) else value for key, value in data.items()}
    return {key: value for key, value in cleaned.items() if value not in (None, {})}
