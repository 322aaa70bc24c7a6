"""Decoding sources once, on every worker, for the searches for near-duplicates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from synthgen.component import Advance, Progress
from synthgen.sources.stream import FileStream

if TYPE_CHECKING:
    from synthgen.sources.likeness import Looks

_CHUNK = 50
_FEWEST_FOR_WORKERS = 200

Shown = list[tuple[str, ...]]  # each image's classes


@dataclass(frozen=True)
class Looker:
    workers: int
    progress: Progress

    def look_at(self, streams: Sequence[FileStream], title: str) -> tuple["Looks", Shown]:
        """Of all their images, in order."""
        from synthgen.build.executor import run_tasks

        images = [(number, index) for number, stream in enumerate(streams) for index in range(len(stream.files))]
        chunks = [images[start : start + _CHUNK] for start in range(0, len(images), _CHUNK)]
        workers = self.workers if len(images) >= _FEWEST_FOR_WORKERS else 1
        with self.progress(title, len(images)) as advance:
            found = run_tasks(_Decoding(streams), chunks, workers, advance)
        return np.concatenate([looks for looks, _ in found]), [classes for _, shown in found for classes in shown]


@dataclass(frozen=True)
class _Decoding:
    streams: Sequence[FileStream]

    def run(self, images: Sequence[tuple[int, int]], advance: Advance) -> tuple["Looks", Shown]:
        from synthgen.sources.likeness import looks_of

        looks, shown = [], []
        for number, index in images:
            sample = (stream := self.streams[number]).read(index)
            looks.append(looks_of([sample.image]))
            shown.append(tuple(stream.classes[label] for label in sorted(sample.shown())))
        advance(len(images))
        return np.concatenate(looks), shown
