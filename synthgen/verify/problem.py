"""What verifying finds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

_MOST_OF_A_FILE = 5


@dataclass(frozen=True)
class Problem:
    kind: Literal["missing", "stray", "checksum", "count", "sample", "leak"]
    file: str
    key: str | None  # the sample's
    message: str


@dataclass
class Verdict:
    samples: int = 0  # that were read
    total: int = 0  # of problems
    problems: list[Problem] = field(default_factory=list)  # the first few of each kind in each file

    def add(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            self.total += 1
            recent = [(other.kind, other.file) for other in self.problems[-_MOST_OF_A_FILE:]]
            if recent.count((problem.kind, problem.file)) < _MOST_OF_A_FILE:
                self.problems.append(problem)
