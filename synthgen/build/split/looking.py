"""Decoding sources once, on every worker, for the searches for near-duplicates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from synthgen.component import Advance, Progress
from synthgen.sample import Stream

if TYPE_CHECKING:
    from synthgen.sources.likeness import Looks

_CHUNK = 50
_FEWEST_FOR_WORKERS = 200

Shown = list[tuple[str, ...]]  # each image's classes


@dataclass(frozen=True)
class Looker:
    workers: int
    progress: Progress

    def look_at(self, streams: Sequence[Stream], title: str) -> tuple["Looks", Shown]:
        """Of all their images, in order. There must be at least one."""
        from synthgen.build.executor import run_tasks

        sizes = [stream.size or 0 for stream in streams]
        chunks = [
            (number, range(size)[start : start + _CHUNK])
            for number, size in enumerate(sizes)
            for start in range(0, size, _CHUNK)
        ]
        workers = self.workers if sum(sizes) >= _FEWEST_FOR_WORKERS else 1
        with self.progress(title, sum(sizes)) as advance:
            found = run_tasks(_Decoding(streams), chunks, workers, advance)
        return np.concatenate([looks for looks, _ in found]), [classes for _, shown in found for classes in shown]


@dataclass(frozen=True)
class _Decoding:
    streams: Sequence[Stream]

    def run(self, chunk: tuple[int, range], advance: Advance) -> tuple["Looks", Shown]:
        from synthgen.sources.likeness import looks_of

        stream, looks, shown = self.streams[chunk[0]], [], []
        for sample in stream.take(chunk[1]):
            looks.append(looks_of([sample.image]))
            shown.append(tuple(stream.classes[label] for label in sorted(sample.shown())))
        advance(len(shown))
        return np.concatenate(looks), shown
