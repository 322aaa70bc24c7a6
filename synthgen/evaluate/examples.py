"""Labelled images, read one at a time from a dataset's shards or from a source's files."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import orjson

from synthgen.build.streams import Opened
from synthgen.component import Advance
from synthgen.evaluate.arms import is_real
from synthgen.evaluate.request import Task
from synthgen.recipe.model import TRAIN, Ingredient, Recipe
from synthgen.sample import Objects, Pixels, Sample, Stream, relabelled_mask
from synthgen.seeds import rng_for
from synthgen.store.index import Index
from synthgen.store.pixels import decode_ids, decode_image
from synthgen.store.shard import objects_from, read_shard

Item = TypeVar("Item")
NO_DOMAIN = -1


@dataclass(frozen=True, slots=True)
class Example:
    """An image with the one kind of label that the task needs, if it has any."""

    image: Pixels
    class_name: str  # a test folder, a dataset and a user's model each number classes in their own way
    ingredient: Ingredient
    origin: str  # the file that it was made from, if any
    domain: int = NO_DOMAIN
    mask: Pixels | None = None
    objects: Objects | None = None


def advancing(items: Iterable[Item], advance: Advance) -> Iterator[Item]:
    for item in items:
        advance(1)
        yield item


@dataclass(frozen=True)
class Dataset:
    recipe: Recipe
    folder: Path
    index: Index
    opened: Opened
    task: Task
    one_class: bool

    @property
    def classes(self) -> tuple[str, ...]:
        return ("object",) if self.one_class else tuple(self.index.classes)

    def ids(self, names: Sequence[str | None]) -> list[int | None]:
        """Another list's classes as ids into `classes`."""
        ids = dict.fromkeys(filter(None, names), 0) if self.one_class else {n: i for i, n in enumerate(self.classes)}
        return [ids.get(name or "") for name in names]

    def shown(self, example: Example) -> list[str]:
        ids = Sample(example.image, mask=example.mask, objects=example.objects).shown()
        return [example.class_name] if example.class_name else [self.classes[label] for label in sorted(ids)]

    def from_stream(
        self, name: str, stream: Stream, indices: Iterable[int], classes: Sequence[str | None] = ()
    ) -> Iterator[Example]:
        """`classes` renames the stream's, or drops them."""
        ids = self.ids(classes or stream.classes)
        return (self._example(sample, Ingredient(name), stream.classes, ids) for sample in stream.take(indices))

    def _example(self, sample: Sample, item: Ingredient, names: Sequence[str], ids: Sequence[int | None]) -> Example:
        facts, wanted = sample.provenance, self.task.label
        domain, class_name, mask, objects = facts.get("domain"), "", None, None
        if wanted == "label" and sample.label is not None:
            class_name = names[sample.label]
        if wanted == "mask" and sample.mask is not None:
            mask = sample.mask if list(ids) == list(range(len(ids))) else relabelled_mask(sample.mask, ids)
        if wanted == "objects" and sample.objects is not None:
            objects = sample.objects.relabelled(ids)
        origin = str(facts.get("source", ""))
        domain = domain if isinstance(domain, int) else NO_DOMAIN
        return Example(sample.image, class_name, item, origin, domain, mask, objects)

    def real(self, split: str) -> dict[str, Stream]:
        """The split's side of each source that reaches it, and the crops of those."""
        return {name: stream for name, stream in self.opened.by_split[split].items() if is_real(self.recipe, name)}

    def size(self, split: str, stream: str) -> int:
        return self.opened.by_split[split][stream].size or 0

    def count(self, ingredient: Ingredient) -> int:
        """Its samples in the train split. A source that the split does not list plain counts each image once."""
        return self._listed(TRAIN)[ingredient] or self.size(TRAIN, ingredient.stream)

    def train(self, ingredients: Collection[Ingredient], most: int) -> Iterator[Example]:
        """About `most` examples of each ingredient, or all that it has."""
        listed = self._listed(TRAIN)
        yield from self._from_shards(TRAIN, {item: min(most, listed[item]) for item in ingredients if item in listed})
        for name, _ in (item for item in ingredients if item not in listed):
            source = self.opened.by_split[TRAIN][name]
            chosen = rng_for(self.recipe.seed, "evaluate", name).permutation(self.size(TRAIN, name))[:most]
            examples = self.from_stream(name, source, chosen.tolist())
            yield from (example for example in examples if example.class_name in ("", *self.classes))

    def read(self, split: str, most: int | None = None) -> Iterator[Example]:
        """All of a split, or about `most` examples of each of its ingredients."""
        return self._from_shards(split, {item: min(n, most or n) for item, n in self._listed(split).items()})

    def _listed(self, split: str) -> Counter[Ingredient]:
        counts = Counter[Ingredient]()
        for entry in self.recipe.splits[split]:
            count = entry.count or (entry.copies or 1) * self.size(split, entry.stream)
            counts[Ingredient(entry.stream, entry.augment or "")] += count
        return counts

    def _from_shards(self, split: str, wanted: Mapping[Ingredient, int]) -> Iterator[Example]:
        """A share of every shard, because each may hold different images of a source."""
        shards, listed = [shard for shard in self.index.shards if shard.split == split], self._listed(split)
        ids = self.ids(self.index.classes)
        for shard in shards if wanted else ():
            room = {
                item: shard.count if count == listed[item] else math.ceil(count / len(shards))
                for item, count in wanted.items()
            }
            for members in read_shard(self.folder / shard.file):
                facts = orjson.loads(members["json"])
                ingredient = Ingredient(facts["stream"], facts["augment"])
                if room.get(ingredient):
                    room[ingredient] -= 1
                    sample = Sample(decode_image(members[self.recipe.output.image]), provenance=facts)
                    sample.label = int(members["cls"]) if "cls" in members else None
                    sample.mask = decode_ids(members["mask.png"]) if "mask.png" in members else None
                    sample.objects = objects_from(facts) if "boxes" in facts else None
                    yield self._example(sample, ingredient, self.index.classes, ids)
                if not any(room.values()):
                    break
