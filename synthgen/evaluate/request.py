"""What a user asks of an evaluation."""

import math
from dataclasses import dataclass
from pathlib import Path

from synthgen.errors import InputError
from synthgen.learning.tasks import CLASSIFICATION, DETECTION, Schedule, Task

FINE_TUNING = Schedule(steps=400, seeds=2, learning_rate=2e-3)
BACKBONE_SIDE = 64  # a sign has few more pixels than this, and ImageNet's 224 takes twelve times as long
BACKBONE = "mobilenetv3_large_100.ra_in1k"


@dataclass(frozen=True)
class Request:
    """None and empty lists stand for the defaults."""

    task: Task
    tests: list[Path]
    arms: list[str]
    steps: int | None
    seeds: int | None
    learning_rate: float | None
    features: str | None
    model: str | None
    backbone: str | None
    side: int | None
    one_class: bool
    epsilons: list[int]  # of fresh attacks
    save_model: Path | None
    workers: int
    device: str

    def __post_init__(self) -> None:
        task, classifies = self.task, self.task is CLASSIFICATION
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise InputError(f"--learning-rate should be above 0, not {self.learning_rate}.")
        for option, is_misplaced, reason in (
            ("--model", self.model and not classifies, f"is a classifier. A {task.model} takes --backbone"),
            ("--features", self.features and not classifies, "is for classification"),
            ("--backbone", self.backbone and classifies, "is for segmentation and detection. Try --model"),
            ("--one-class", self.one_class and task is not DETECTION, "is for detection"),
            ("--epsilon", self.epsilons and not classifies, "is for classification"),
            ("--arm", self.arms and self.model, "does not go with --model, which trains on the whole split"),
        ):
            if is_misplaced:
                raise InputError(f"{option} {reason}.")
        if classifies and not self.model and (self.side or self.save_model):
            raise InputError("--size and --save-model are about the classifier that --model names, and none was given.")

    @property
    def schedule(self) -> Schedule:
        usual = FINE_TUNING if self.model else self.task.schedule
        return Schedule(self.steps or usual.steps, self.seeds or usual.seeds, self.learning_rate or usual.learning_rate)
