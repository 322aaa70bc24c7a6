"""An evaluation's findings, as plain data. Shares run from 0 to 1."""

from dataclasses import asdict, dataclass
from typing import Any

from synthgen.evaluate.significance import Verdict
from synthgen.learning.tasks import TASKS


@dataclass(frozen=True)
class ClassScore:
    images: int
    score: float
    mistaken_for: dict[str, float]  # the commonest wrong answers, as shares of the class


@dataclass(frozen=True)
class ArmScore:
    trains_on: str
    score: float
    spread: float | None  # the standard deviation over seeds
    by_seed: list[float]
    also: dict[str, float]  # further metrics
    classes: dict[str, ClassScore]  # worst first


@dataclass(frozen=True)
class Comparison:
    arm: str
    against: str
    adds: list[str]  # what the arm has besides all that the other has
    scope: str  # the test images compared, or "" for all
    score: float
    score_against: float
    gain: float
    low: float | None
    high: float | None
    verdict: Verdict


@dataclass(frozen=True)
class Findings:
    """On one set of test images."""

    test_images: int
    test_groups: int
    arms: dict[str, ArmScore]
    comparisons: list[Comparison]


@dataclass(frozen=True)
class StreamQuality:
    samples: int
    frechet: float
    kernel: float
    diversity: float | None
    near_copies: float | None


@dataclass(frozen=True)
class Quality:
    features: str
    is_inception: bool
    real_samples: int
    streams: dict[str, StreamQuality]

    @property
    def distance_names(self) -> tuple[str, str]:
        return ("FID", "KID") if self.is_inception else ("frechet", "kernel")


@dataclass(frozen=True)
class Setup:
    dataset: str  # its fingerprint
    model: str
    size: int
    steps: int
    batch: int
    seeds: int
    learning_rate: float
    test_images: int
    test_groups: int
    test_classes: int


@dataclass(frozen=True)
class Report:
    name: str
    task: str
    setup: Setup
    arms: dict[str, ArmScore]  # on all test images, as are the comparisons
    method: str
    comparisons: list[Comparison]
    conditions: dict[str, Findings]
    quality: Quality | None
    notes: list[str]
    results: str  # the folder of metrics and plots
    saved_model: str | None

    def plain(self) -> dict[str, Any]:
        """What --json prints: scores go by their metric's name, and the model by its kind."""
        task = TASKS[self.task]
        names = {"score": task.metric.lower(), "score_against": f"{task.metric.lower()}_against", "model": task.model}
        return asdict(self, dict_factory=lambda fields: {names.get(key, key): value for key, value in fields})
