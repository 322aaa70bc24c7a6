"""Labelled images, read one at a time from a dataset's shards or from a source's files."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import orjson

from synthgen.build.streams import Opened
from synthgen.evaluate.arms import is_real
from synthgen.generators.place.stream import PlacedFrames
from synthgen.learning.tasks import Task
from synthgen.recipe.model import TRAIN, Ingredient, Recipe
from synthgen.sample import Sample, Stream, relabelled_mask
from synthgen.seeds import rng_for
from synthgen.store.dataset import ShardFile
from synthgen.store.decoding import decoded
from synthgen.store.index import Index


class Example(NamedTuple):
    ingredient: Ingredient
    sample: Sample  # with the mask or the boxes if the task needs them, and no other label
    class_name: str  # a test folder, a dataset and a user's model each number classes in their own way


@dataclass(frozen=True)
class Dataset:
    recipe: Recipe
    folder: Path
    index: Index
    opened: Opened
    task: Task
    one_class: bool

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self.learnt_as, self.index.classes)))

    def learnt_as(self, name: str) -> str:
        """What the train split calls this class of a source or test set, since placing may have renamed it."""
        if self.one_class:
            return "object"
        if name not in self._taught:
            for stream in self.opened.by_split[TRAIN].values():
                name = stream.renames.get(name, name) if isinstance(stream, PlacedFrames) else name
        return name

    @cached_property
    def _taught(self) -> set[str]:
        streams = (self.opened.by_split[TRAIN][entry.stream] for entry in self.recipe.splits[TRAIN])
        return {name for stream in streams for name in stream.classes}

    def shown(self, example: Example) -> list[str]:
        return [example.class_name] if example.class_name else [self.classes[n] for n in sorted(example.sample.shown())]

    def from_stream(
        self, name: str, stream: Stream, indices: Iterable[int], classes: Sequence[str | None] = ()
    ) -> Iterator[Example]:
        """`classes` renames the stream's, or drops them."""
        return self._examples(((Ingredient(name), one) for one in stream.take(indices)), classes or stream.classes)

    def _examples(self, samples: Iterable[tuple[Ingredient, Sample]], own: Sequence[str | None]) -> Iterator[Example]:
        """From samples whose labels are ids into `own`."""
        names, wanted = [self.learnt_as(name) if name else "" for name in own], self.task.label
        ids = list(map({name: label for label, name in enumerate(self.classes)}.get, names))
        for ingredient, sample in samples:
            kept = Sample(sample.image, provenance=sample.provenance)
            if wanted == "mask" and sample.mask is not None:
                kept.mask = sample.mask if ids == list(range(len(ids))) else relabelled_mask(sample.mask, ids)
            if wanted == "objects" and sample.objects is not None:
                kept.objects = replace(sample.objects, instances=None).relabelled(ids)
            class_name = names[sample.label] if wanted == "label" and sample.label is not None else ""
            yield Example(ingredient, kept, class_name)

    def real(self, split: str) -> dict[str, Stream]:
        """The split's side of each source that reaches it, and the crops of those."""
        return {name: stream for name, stream in self.opened.by_split[split].items() if is_real(self.recipe, name)}

    def size(self, split: str, stream: str) -> int:
        return self.opened.by_split[split][stream].size or 0

    def count(self, ingredient: Ingredient) -> int:
        """Its samples in the train split. A source that the split does not list plain counts each image once."""
        return self.listed(TRAIN)[ingredient] or self.size(TRAIN, ingredient.stream)

    def train(self, ingredients: Collection[Ingredient], most: int) -> Iterator[Example]:
        """About `most` examples of each ingredient, or all that it has."""
        listed = self.listed(TRAIN)
        yield from self._from_shards(TRAIN, {item: min(most, listed[item]) for item in ingredients if item in listed})
        for name, _ in (item for item in ingredients if item not in listed):
            source = self.opened.by_split[TRAIN][name]
            chosen = rng_for(self.recipe.seed, "evaluate", name).permutation(self.size(TRAIN, name))[:most]
            examples = self.from_stream(name, source, chosen.tolist())
            yield from (example for example in examples if example.class_name in ("", *self.classes))

    def read(self, split: str, most: int | None = None) -> Iterator[Example]:
        """All of a split, or about `most` examples of each of its ingredients."""
        return self._from_shards(split, {item: min(n, most or n) for item, n in self.listed(split).items()})

    def listed(self, split: str) -> Counter[Ingredient]:
        counts = Counter[Ingredient]()
        for entry in self.recipe.splits[split]:
            count = entry.count or (entry.copies or 1) * self.size(split, entry.stream)
            counts[Ingredient(entry.stream, entry.augment or "")] += count
        return counts

    def _from_shards(self, split: str, wanted: Mapping[Ingredient, int]) -> Iterator[Example]:
        return self._examples(self._stored(split, wanted), self.index.classes)

    def _stored(self, split: str, wanted: Mapping[Ingredient, int]) -> Iterator[tuple[Ingredient, Sample]]:
        """A share of every shard, because each may hold different images of a source."""
        entries, listed = [entry for entry in self.index.shards if entry.split == split], self.listed(split)
        needed = {"json", self.recipe.output.image, "mask.png" if self.task.label == "mask" else "cls"}
        for entry in entries if wanted else ():
            room = {
                item: entry.count if n == listed[item] else math.ceil(n / len(entries)) for item, n in wanted.items()
            }
            shard = ShardFile(self.folder, entry)
            for number, header in enumerate(shard.only(b"json")):
                facts = orjson.loads(header.members["json"])
                if room.get(ingredient := Ingredient(facts["stream"], facts["augment"])):
                    room[ingredient] -= 1
                    record = shard.read(number)
                    members = {name: content for name, content in record.members.items() if name in needed}
                    yield ingredient, decoded(replace(record, members=members), self.index.classes)
                if not any(room.values()):
                    break
