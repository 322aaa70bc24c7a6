"""Work that the copies of a frame share."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from synthgen.sample import Sample

Result = TypeVar("Result")


class PerFrame(Generic[Result]):
    """A function that keeps its results for the latest sample. Copies come one after another, as the same object."""

    def __init__(self, work: Callable[..., Result]) -> None:
        self._work = work
        self._sample: Sample | None = None
        self._results: dict[Hashable, Result] = {}

    def __call__(self, sample: Sample, *arguments: Hashable) -> Result:
        if sample is not self._sample:
            self._sample, self._results = sample, {}
        if arguments not in self._results:
            self._results[arguments] = self._work(sample, *arguments)
        return self._results[arguments]
