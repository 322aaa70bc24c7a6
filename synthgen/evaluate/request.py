"""What a user asks of an evaluation."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Schedule(NamedTuple):
    steps: int
    seeds: int
    learning_rate: float


REFERENCE = Schedule(steps=1000, seeds=3, learning_rate=4e-3)
FINE_TUNING = Schedule(steps=400, seeds=2, learning_rate=2e-3)
BACKBONE_SIDE = 64  # a sign has few more pixels than this, and ImageNet's 224 takes twelve times as long


@dataclass(frozen=True)
class Request:
    test: Path | None
    schedule: Schedule
    features: str | None
    model: str | None
    side: int | None
    save_model: Path | None
    workers: int
    device: str
