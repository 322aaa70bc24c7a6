"""The tasks that can be evaluated, and what a user asks of an evaluation."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Schedule(NamedTuple):
    steps: int
    seeds: int
    learning_rate: float


class Task(NamedTuple):
    name: str
    label: str  # what its samples must have
    label_word: str
    model: str
    metric: str
    test_layout: str
    batch: int
    side: int  # of a classifier's square input, or else the height of a frame
    schedule: Schedule


CLASSIFICATION = Task(
    "classification", "label", "class", "classifier", "accuracy", "<class>/<image>", 32, 32, Schedule(1000, 3, 4e-3)
)
SEGMENTATION = Task(
    "segmentation", "mask", "mask", "segmenter", "mIoU", "images/ and masks/", 8, 192, Schedule(300, 3, 4e-3)
)
DETECTION = Task(
    "detection", "objects", "boxes", "detector", "AP", "images with boxes", 16, 400, Schedule(300, 3, 4e-3)
)
TASKS = {task.name: task for task in (CLASSIFICATION, SEGMENTATION, DETECTION)}  # a recipe gets the first that fits

FINE_TUNING = Schedule(steps=400, seeds=2, learning_rate=2e-3)
BACKBONE_SIDE = 64  # a sign has few more pixels than this, and ImageNet's 224 takes twelve times as long
BACKBONE = "mobilenetv3_large_100.ra_in1k"


@dataclass(frozen=True)
class Request:
    task: Task
    tests: list[Path]
    arms: list[str]  # none means all
    schedule: Schedule
    features: str | None
    model: str | None
    backbone: str
    side: int | None
    one_class: bool
    epsilons: list[int]  # of fresh attacks. Empty means the recipe's.
    save_model: Path | None
    workers: int
    device: str
