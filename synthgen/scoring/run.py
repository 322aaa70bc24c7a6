"""A whole scoring: AP on each variant of a split, and minAP over those with one corrupted sensor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from synthgen.component import Progress
from synthgen.errors import InputError, nearest
from synthgen.export.names import words
from synthgen.generators.faults.options import NO_FAULT, SINGLE_SOURCE, VARIANTS
from synthgen.scoring.boxes import GROUND, IMAGE, SPACE, Boxes
from synthgen.scoring.inputs import Case, read_cases
from synthgen.scoring.precision import DIFFICULTIES, DONT_CARE, RECALL_STEPS, average_precisions, counted
from synthgen.store.dataset import StoredSplit, find_dataset
from synthgen.wording import some

Table = dict[str, dict[str, dict[str, float | None]]]  # class -> metric -> difficulty -> percent

METRICS = (IMAGE, GROUND, SPACE)
_KITTI_OVERLAPS, _USUAL_OVERLAP = {"car": 0.7, "pedestrian": 0.5, "cyclist": 0.5}, 0.5


@dataclass(frozen=True)
class Result:
    fault: str
    variant: str
    frames: int
    objects: dict[str, dict[str, int]]  # class -> difficulty -> how many had to be found
    ap: Table


@dataclass(frozen=True)
class Scores:
    dataset: str
    split: str
    recall_points: int
    iou: dict[str, float]
    results: list[Result]
    min_ap: dict[str, Table]  # by fault
    notes: list[str]


def score(
    dataset: str, predictions: Path, split: str | None, iou: Mapping[str, float], points: int, progress: Progress
) -> Scores:
    folder, index = find_dataset(dataset)
    split = split or next((name for name in ("val", "test") if name in index.splits), next(iter(index.splits)))
    names = words(index.classes)
    least = _least_overlaps(names, iou)
    cases = read_cases(StoredSplit(folder, index, split), names, predictions, progress)
    results, predicted = [], set[str]()
    with progress("Scoring", len(cases)) as advance:
        for case in sorted(cases, key=lambda case: (case[0] != NO_FAULT, case[0], VARIANTS.index(case[1]))):
            truth, found = map(Boxes, zip(*cases[case], strict=True))
            predicted.update(found.names)
            results.append(_result(case, len(cases[case]), truth, found, least, points))
            advance(1)
    notes = []
    if unknown := sorted(predicted - {name.lower() for name in names}):
        notes.append(f"Predictions of classes that the dataset lacks are not scored: {some(unknown)}.")
    if any(0 < n <= RECALL_STEPS for result in results for own in result.objects.values() for n in own.values()):
        notes.append(
            f"Where {RECALL_STEPS} objects or fewer count, AP is taken at exact recalls. KITTI's devkit gives less "
            "there, even for perfect predictions."
        )
    return Scores(index.name, split, points, least, results, _min_ap(results), notes)


def _least_overlaps(names: Sequence[str], given: Mapping[str, float]) -> dict[str, float]:
    """For KITTI's three classes, or for all in a dataset that has none of those."""
    spelt = {name.lower(): name for name in names if name.lower() != DONT_CARE}
    least = {spelt[name]: share for name, share in _KITTI_OVERLAPS.items() if name in spelt}
    least = least or dict.fromkeys(spelt.values(), _USUAL_OVERLAP)
    for name, share in given.items():
        if name.lower() not in spelt:
            raise InputError(f"--iou: the dataset has no class '{name}'. {nearest(name, spelt.values())}")
        least[spelt[name.lower()]] = share
    return least


def _result(case: Case, frames: int, truth: Boxes, found: Boxes, least: Mapping[str, float], points: int) -> Result:
    objects = {
        name: {level: int(counted(truth, name.lower(), rule).sum()) for level, rule in DIFFICULTIES.items()}
        for name in least
    }
    ap = {
        name: {metric: average_precisions(truth, found, name.lower(), share, metric, points) for metric in METRICS}
        for name, share in least.items()
    }
    return Result(*case, frames, objects, ap)


def _min_ap(results: Sequence[Result]) -> dict[str, Table]:
    """For each fault that every sensor has had alone."""
    tables = {(result.fault, result.variant): result.ap for result in results}
    return {
        fault: _lowest([tables[fault, variant] for variant in SINGLE_SOURCE])
        for fault, _ in tables
        if all((fault, variant) in tables for variant in SINGLE_SOURCE)
    }


def _lowest(tables: Sequence[Table]) -> Table:
    def cell(name: str, metric: str, level: str) -> float | None:
        known = [value for table in tables if (value := table[name][metric][level]) is not None]
        return min(known) if len(known) == len(tables) else None

    return {
        name: {metric: {level: cell(name, metric, level) for level in DIFFICULTIES} for metric in METRICS}
        for name in tables[0]
    }
