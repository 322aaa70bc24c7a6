"""Decoded images in a scratch file, so that training reads them in any order without holding them in memory."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from synthgen.evaluate.examples import Example
from synthgen.recipe.model import Ingredient
from synthgen.sample import Objects, Pixels

Ids = NDArray[np.int64]


@dataclass(frozen=True)
class Pool:
    path: Path
    spans: Ids  # a row an image: offset, height, width
    labels: Ids  # -1 where the whole image has no class
    domains: Ids
    objects: list[Objects]
    rows: dict[Ingredient, Ids]

    @classmethod
    def fill(cls, path: Path, examples: Iterable[Example], classes: Sequence[str]) -> "Pool":
        ids = {name: index for index, name in enumerate(classes)}
        spans, labels, domains, objects = array("q"), array("q"), array("q"), []
        rows: dict[Ingredient, array[int]] = {}
        with path.open("wb") as file:
            for example in examples:
                rows.setdefault(example.ingredient, array("q")).append(len(labels))
                spans.extend((file.tell(), *example.image.shape[:2]))
                labels.append(ids.get(example.class_name, -1))
                domains.append(example.domain)
                file.write(example.image.tobytes())
                if example.mask is not None:
                    file.write(example.mask.tobytes())
                if example.objects is not None:
                    objects.append(example.objects)
        by_ingredient = {ingredient: np.array(own) for ingredient, own in rows.items()}
        return cls(path, np.array(spans).reshape(-1, 3), np.array(labels), np.array(domains), objects, by_ingredient)

    def __len__(self) -> int:
        return len(self.spans)

    def image(self, row: int) -> Pixels:
        offset, height, width = self.spans[row].tolist()
        return self._read(offset, height * width * 3).reshape(height, width, 3)

    def mask(self, row: int) -> Pixels:
        offset, height, width = self.spans[row].tolist()
        return self._read(offset + height * width * 3, height * width).reshape(height, width)

    def _read(self, offset: int, count: int) -> Pixels:
        with self.path.open("rb", buffering=0) as file:
            file.seek(offset)
            return np.frombuffer(file.read(count), np.uint8)

    def draw(self, shares: dict[Ingredient, int], count: int, rng: np.random.Generator) -> Ids:
        """Shuffled rows, mixed in proportion to `shares`. None repeats until its ingredient is used up."""
        present = sorted(item for item in shares if item in self.rows)
        weights = np.array([shares[item] for item in present])
        amounts = rng.multinomial(count, weights / weights.sum())
        parts = [np.resize(rng.permutation(self.rows[item]), n) for item, n in zip(present, amounts, strict=True)]
        return rng.permutation(np.concatenate(parts))
