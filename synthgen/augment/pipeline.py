"""A validated list of augmentations, as plain data that can be hashed, pickled and digested."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

Value = bool | int | float | str | tuple[float, ...] | None
Arguments = Mapping[str, Any]


@dataclass(frozen=True)
class Operation:
    """One kornia operation. Every argument is present and in one form: a range is always (low, high)."""

    name: str
    arguments: tuple[tuple[str, Value], ...]
    p: float


@dataclass(frozen=True)
class OneOf:
    """With probability `p`, one of `steps`, which then still applies with its own `p`. The weights sum to 1."""

    steps: tuple["Operation | OneOf", ...]
    weights: tuple[float, ...]
    p: float


Step = Operation | OneOf
Pipeline = tuple[Step, ...]


def possible_branches(choice: OneOf) -> Pipeline:
    return tuple(step for step, weight in zip(choice.steps, choice.weights, strict=True) if weight > 0)


def possible_operations(steps: Pipeline) -> Iterator[Operation]:
    """Every operation that some sample may meet."""
    for step in steps:
        if step.p > 0:
            yield from possible_operations(possible_branches(step)) if isinstance(step, OneOf) else [step]
