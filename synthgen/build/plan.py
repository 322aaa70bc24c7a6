"""Dealing a recipe's samples to shards."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from synthgen.errors import InputError
from synthgen.recipe.model import Entry, Recipe, over_limit
from synthgen.sample import ENTRY_STRIDE, Stream
from synthgen.seeds import rng_for

_DEFAULT_SHARDS, _SMALLEST_SHARD, _LARGEST_SHARD = 8, 25, 10_000
# The images of a source that a shard should hold, so that any stretch of it looks like the split. A scene shows many
# classes at once, and takes longer to decode.
_DISTINCT_CROPS, _DISTINCT_SCENES = 128, 64


@dataclass(frozen=True)
class _Passes:
    """A stretch of shuffled passes over a source. Copies of an image stay together where they can, to be decoded once.

    It stores each such run once, so a plan is small however many copies it deals.
    """

    size: int
    copies: int  # of every image. A last, shorter pass gives some one more.
    run: int  # copies in a pass
    first_draw: int | None  # if each copy is a draw of its own
    positions: range
    images: NDArray[np.int32]  # of each run from `first_run` on
    first_run: int = 0

    @classmethod
    def shuffled(cls, size: int, count: int, run: int, first_draw: int | None, rng: np.random.Generator) -> "_Passes":
        passes = [rng.permutation(size).astype(np.int32) for _ in range(math.ceil(count // size / run) + 1)]
        return cls(size, count // size, run, first_draw, range(count), np.concatenate(passes))

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, stretch: slice) -> "_Passes":
        positions = self.positions[stretch]
        first, last = self._locate(np.array([positions[0], positions[-1]]))[0].tolist()
        images = self.images[first - self.first_run : last - self.first_run + 1]
        return replace(self, positions=positions, images=images, first_run=first)

    def __iter__(self) -> Iterator[int]:
        runs, copies = self._locate(np.arange(self.positions.start, self.positions.stop))
        draws = 0 if self.first_draw is None else self.first_draw + copies
        return iter((self.images[runs - self.first_run] + self.size * draws).tolist())

    def _locate(self, positions: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Which run each position is in, and which copy of its image it is."""
        rounds = positions // self.size
        dealt = np.where(rounds < self.copies, rounds // self.run * self.run, self.copies)  # by the passes before
        places, repeats = np.divmod(positions - dealt * self.size, np.clip(self.copies - dealt, 1, self.run))
        return -(-dealt // self.run) * self.size + places, dealt + repeats


@dataclass(frozen=True)
class Part:
    """A shard's share of one entry."""

    entry: Entry
    indices: range | _Passes


@dataclass(frozen=True)
class ShardTask:
    file: str
    split: str
    number: int
    first_key: int
    parts: tuple[Part, ...]

    @property
    def count(self) -> int:
        return sum(len(part.indices) for part in self.parts)


def plan(recipe: Recipe, streams: Mapping[str, Stream]) -> list[ShardTask]:
    """Every shard of a split gets an equal slice of each entry. Nothing here depends on the number of workers."""
    tasks: list[ShardTask] = []
    ordinal = 0
    for split, entries in recipe.splits.items():
        counts = [entry.count or (entry.copies or 1) * (streams[entry.stream].size or 0) for entry in entries]
        total = sum(counts)
        if excess := over_limit(total, recipe.output.shard_size):
            raise InputError(f"{recipe.path}: '{split}' {excess}")
        if recipe.output.shard_size:
            shards = math.ceil(total / recipe.output.shard_size)
        else:
            shards = max(1, min(_DEFAULT_SHARDS, total // _SMALLEST_SHARD), math.ceil(total / _LARGEST_SHARD))
        parts: list[list[Part]] = [[] for _ in range(shards)]
        dealt = 0
        for position, (entry, count) in enumerate(zip(entries, counts, strict=True)):
            ordinal += 1
            indices: range | _Passes = range(ordinal * ENTRY_STRIDE, ordinal * ENTRY_STRIDE + count)
            if size := streams[entry.stream].size:
                rng = rng_for(recipe.seed, "order", split, position)
                first_draw = ordinal * math.ceil(ENTRY_STRIDE / size) if streams[entry.stream].redraws else None
                distinct = _DISTINCT_CROPS if "label" in recipe.streams[entry.stream].labels else _DISTINCT_SCENES
                run = max(1, count // shards // min(size, distinct))
                indices = _Passes.shuffled(size, count, run, first_draw, rng)
            # Remainders go round the shards from where the last entry's stopped, so sizes differ by one at most.
            start = 0
            for number in range(shards):
                share = count // shards + ((number - dealt) % shards < count % shards)
                if share:
                    parts[number].append(Part(entry, indices[start : start + share]))
                start += share
            dealt += count
        first_key = 0
        for number, shard_parts in enumerate(parts):
            tasks.append(
                ShardTask(f"{recipe.name}-{split}-{number:06d}.tar", split, number, first_key, tuple(shard_parts))
            )
            first_key += tasks[-1].count
    return tasks
