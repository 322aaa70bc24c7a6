"""Dealing a recipe's samples to shards."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from synthgen.errors import InputError
from synthgen.recipe.model import Entry, Recipe, over_limit
from synthgen.sample import Stream
from synthgen.seeds import rng_for

_DEFAULT_SHARDS, _SMALLEST_SHARD, _LARGEST_SHARD = 8, 100, 10_000
_DISTINCT_IMAGES = 128  # that a shard should hold of a source, so that any stretch of it looks like the split
_ENTRY_STRIDE = 10**9  # each entry reads its own range of an endless stream; fitting reads the first


@dataclass(frozen=True)
class Part:
    """A shard's share of one entry."""

    entry: Entry
    indices: Sequence[int]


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
            indices: Sequence[int] = range(ordinal * _ENTRY_STRIDE, ordinal * _ENTRY_STRIDE + count)
            if size := streams[entry.stream].size:
                indices = _source_order(size, count, shards, rng_for(recipe.seed, "order", split, position))
                if streams[entry.stream].redraws:
                    indices = _fresh_draws(indices, size, ordinal * math.ceil(_ENTRY_STRIDE / size))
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


def _source_order(size: int, count: int, shards: int, rng: np.random.Generator) -> Sequence[int]:
    """Shuffled passes over a source. Copies of an image stay together where they can, to be decoded once."""
    run = max(1, count // shards // min(size, _DISTINCT_IMAGES))
    copies, remainder = divmod(count, size)
    passes = [np.repeat(rng.permutation(size), min(run, copies - done)) for done in range(0, copies, run)]
    return np.concatenate([*passes, rng.permutation(size)[:remainder]]).astype(np.int32)  # type: ignore[return-value]


def _fresh_draws(indices: Sequence[int], size: int, first_draw: int) -> Sequence[int]:
    """Each copy of a sample as a draw of its own."""
    order = np.argsort(indices, kind="stable")
    ordered = np.asarray(indices)[order]
    draws = np.empty(len(order), np.int64)
    draws[order] = first_draw + np.arange(len(order)) - np.searchsorted(ordered, ordered)
    return indices + size * draws  # type: ignore[return-value]
