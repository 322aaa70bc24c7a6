"""Labelled images, read one at a time from a dataset's shards or from a source's files."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
import orjson

from synthgen.build.streams import Opened
from synthgen.component import Advance
from synthgen.evaluate.arms import is_real
from synthgen.recipe.model import TRAIN, Ingredient, Recipe
from synthgen.sample import Pixels, Stream
from synthgen.seeds import rng_for
from synthgen.store.index import Index
from synthgen.store.shard import read_shard

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Example:
    image: Pixels
    class_name: str  # a test folder, a dataset and a user's model each number classes in their own way
    ingredient: Ingredient
    origin: str  # the file that it was made from, if any


def advancing(items: Iterable[Item], advance: Advance) -> Iterator[Item]:
    for item in items:
        advance(1)
        yield item


def from_source(name: str, source: Stream, indices: Iterable[int]) -> Iterator[Example]:
    for sample in source.take(indices):
        assert sample.label is not None
        origin = str(sample.provenance.get("source", ""))
        yield Example(sample.image, source.classes[sample.label], Ingredient(name), origin)


@dataclass(frozen=True)
class Dataset:
    recipe: Recipe
    folder: Path
    index: Index
    opened: Opened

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
            examples = from_source(name, source, chosen.tolist())
            yield from (example for example in examples if example.class_name in self.index.classes)

    def whole(self, split: str) -> Iterator[Example]:
        return self._from_shards(split, self._listed(split))

    def _listed(self, split: str) -> Counter[Ingredient]:
        counts = Counter[Ingredient]()
        for entry in self.recipe.splits[split]:
            count = entry.count or (entry.copies or 1) * self.size(split, entry.stream)
            counts[Ingredient(entry.stream, entry.augment or "")] += count
        return counts

    def _from_shards(self, split: str, wanted: Mapping[Ingredient, int]) -> Iterator[Example]:
        """A share of every shard, because each may hold different images of a source."""
        shards, listed = [shard for shard in self.index.shards if shard.split == split], self._listed(split)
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
                    encoded = np.frombuffer(members[self.recipe.output.image], np.uint8)
                    image = cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)
                    yield Example(image, self.index.classes[int(members["cls"])], ingredient, facts.get("source", ""))
                if not any(room.values()):
                    break
