"""Which samples a report shows. It looks into a few shards, so its time does not grow with the dataset."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from synthgen.seeds import rng_for
from synthgen.store.dataset import Record, ShardFile
from synthgen.store.index import Index

# Of each split. Any stretch of a shard looks like the whole split.
_ENOUGH_SAMPLES, _MOST_SHARDS, _MOST_OF_A_SHARD = 20_000, 8, 10_000
_MOST_CHOICES = 24  # of a fact to filter by
_ORIGIN = ("split", "stream", "augment")
_NO_FACETS = {*_ORIGIN, "class", "source", "exemplar", "index", "box", "width", "height"}


@dataclass(frozen=True, slots=True)
class Seen:
    """A sample whose JSON has been read."""

    shard: ShardFile
    number: int
    facts: dict[str, Any]  # its split, and what is neither a list nor a fraction
    labels: frozenset[int]  # of its boxes

    def read(self) -> Record:
        return self.shard.read(self.number)


def survey(folder: Path, index: Index) -> list[Seen]:
    seen: list[Seen] = []
    for name, split in index.splits.items():
        shards, own = [shard for shard in index.shards if shard.split == name], list[Seen]()
        for number in rng_for("report", name).permutation(len(shards))[:_MOST_SHARDS]:
            own += itertools.islice(_seen_in(ShardFile(folder, shards[number])), _MOST_OF_A_SHARD)
            if len(own) >= _ENOUGH_SAMPLES and split.streams.keys() <= {one.facts.get("stream") for one in own}:
                break
        seen += own
    return seen


def _seen_in(shard: ShardFile) -> Iterator[Seen]:
    for number, record in enumerate(shard.only(b"json")):
        try:
            facts = orjson.loads(record.members["json"])
            plain = {key: value for key, value in facts.items() if isinstance(value, str | int) and value != ""}
            labels = frozenset(facts.get("labels", ()))
        except (ValueError, TypeError, AttributeError) as error:
            raise record.damaged(error) from None
        yield Seen(shard, number, {**plain, "split": shard.entry.split}, labels)


def facets(seen: Sequence[Seen]) -> list[str]:
    """The facts to filter by: where a sample is from, and any with few values, such as its domain or weather."""
    values = defaultdict(set)
    for one in seen:
        for key, value in one.facts.items():
            values[key].add(value)
    few = [key for key in values if key not in _NO_FACETS and len(values[key]) <= _MOST_CHOICES]
    return [key for key in dict.fromkeys([*_ORIGIN, "domain", *sorted(few)]) if key in values]


def varied(seen: Sequence[Seen], keys: Sequence[str], is_preferred: Callable[[Seen], bool]) -> Iterator[Seen]:
    """All of them, in an order in which streams take turns, and within a stream domains, and within those classes."""
    frequency: dict[int, int] = defaultdict(int)
    for label in itertools.chain.from_iterable(one.labels for one in seen):
        frequency[label] += 1
    shuffled = [seen[number] for number in rng_for("report").permutation(len(seen))]
    return _in_turns(
        sorted(shuffled, key=is_preferred, reverse=True),
        lambda one: tuple(map(one.facts.get, _ORIGIN)),
        lambda one: tuple(map(one.facts.get, keys)),
        lambda one: one.facts.get("class") or min(one.labels, key=frequency.__getitem__, default=None),
    )


def _in_turns(seen: Sequence[Seen], *keys: Callable[[Seen], Hashable]) -> Iterator[Seen]:
    if not keys:
        return iter(seen)
    groups = defaultdict(list)
    for one in seen:
        groups[keys[0](one)].append(one)
    turns = itertools.zip_longest(*(_in_turns(group, *keys[1:]) for group in groups.values()))
    return filter(None, itertools.chain.from_iterable(turns))
