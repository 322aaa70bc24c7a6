"""What a user asks of an evaluation."""

from dataclasses import dataclass
from pathlib import Path

from synthgen.learning.tasks import CLASSIFICATION as CLASSIFICATION
from synthgen.learning.tasks import DETECTION as DETECTION
from synthgen.learning.tasks import SEGMENTATION as SEGMENTATION
from synthgen.learning.tasks import TASKS as TASKS
from synthgen.learning.tasks import Schedule as Schedule
from synthgen.learning.tasks import Task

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
