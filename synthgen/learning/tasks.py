"""What a network can learn, and for how long it does by default."""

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
