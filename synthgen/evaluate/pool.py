"""Decoded images in a scratch file, so that training reads them in any order without holding them in memory."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from synthgen.evaluate.examples import Example
from synthgen.generators.signs.plate import resized
from synthgen.recipe.model import Ingredient
from synthgen.sample import Pixels

Ids = NDArray[np.int64]


@dataclass(frozen=True)
class Pool:
    path: Path
    side: int
    spans: Ids  # a row an image: offset, height, width
    labels: Ids
    rows: dict[Ingredient, Ids]

    @classmethod
    def fill(cls, path: Path, examples: Iterable[Example], classes: Sequence[str], side: int) -> "Pool":
        ids = {name: index for index, name in enumerate(classes)}
        spans, labels = array("q"), array("q")
        rows: dict[Ingredient, array[int]] = {}
        with path.open("wb") as file:
            for example in examples:
                # Small images are enlarged when they are read, which keeps the file small.
                image = resized(example.image, side) if example.image.size > 3 * side**2 else example.image
                rows.setdefault(example.ingredient, array("q")).append(len(labels))
                spans.extend((file.tell(), *image.shape[:2]))
                labels.append(ids[example.class_name])
                file.write(image.tobytes())
        by_ingredient = {ingredient: np.array(own) for ingredient, own in rows.items()}
        return cls(path, side, np.array(spans).reshape(-1, 3), np.array(labels), by_ingredient)

    def image(self, row: int) -> Pixels:
        """As it is stored, which may be smaller than `side`."""
        offset, height, width = self.spans[row].tolist()
        with self.path.open("rb", buffering=0) as file:
            file.seek(offset)
            return np.frombuffer(file.read(height * width * 3), np.uint8).reshape(height, width, 3)

    def images(self, rows: Ids) -> Pixels:
        return np.stack([resized(self.image(row), self.side) for row in rows.tolist()])

    def draw(self, shares: dict[Ingredient, int], count: int, rng: np.random.Generator) -> Ids:
        """Shuffled rows, mixed in proportion to `shares`. None repeats until its ingredient is used up."""
        present = sorted(item for item in shares if item in self.rows)
        weights = np.array([shares[item] for item in present])
        amounts = rng.multinomial(count, weights / weights.sum())
        parts = [np.resize(rng.permutation(self.rows[item]), n) for item, n in zip(present, amounts, strict=True)]
        return rng.permutation(np.concatenate(parts))
