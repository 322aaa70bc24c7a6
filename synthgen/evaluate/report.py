"""An evaluation's findings, as plain data. --json prints them as they are. Shares run from 0 to 1."""

from dataclasses import dataclass

from synthgen.evaluate.significance import Verdict


@dataclass(frozen=True)
class ClassScore:
    images: int
    accuracy: float
    mistaken_for: dict[str, float]  # the commonest wrong answers, as shares of the class


@dataclass(frozen=True)
class ArmScore:
    trains_on: str
    accuracy: float
    spread: float | None  # the standard deviation over seeds
    by_seed: list[float]
    classes: dict[str, ClassScore]  # worst first


@dataclass(frozen=True)
class Comparison:
    arm: str
    against: str
    adds: list[str]  # what the arm has besides all that the other has
    scope: str  # the test images compared, or "" for all
    accuracy: float
    accuracy_against: float
    gain: float
    low: float | None
    high: float | None
    verdict: Verdict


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
    classifier: str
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
    setup: Setup
    arms: dict[str, ArmScore]
    method: str
    comparisons: list[Comparison]
    quality: Quality
    notes: list[str]
    results: str  # the folder of metrics and plots
    saved_model: str | None
