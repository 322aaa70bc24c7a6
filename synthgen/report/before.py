"""What a sample looked like before its generators and augmentations."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from synthgen.component import Context, Fit, Progress
from synthgen.errors import InputError
from synthgen.recipe.model import Ingredient, Recipe
from synthgen.report.decoding import decoded
from synthgen.report.survey import Seen
from synthgen.sample import Pixels, Sample
from synthgen.sources.base import FileStream, SourceOptions
from synthgen.store.index import Index

_log = logging.getLogger(__name__)

Originals = Mapping[tuple[str, str], tuple[FileStream, int]]  # by the source's name and the image's file


class Before(NamedTuple):
    image: Pixels
    caption: str


class Befores:
    """The best there is: the source's own image, a clean twin, or the least changed sample of the same image."""

    def __init__(self, index: Index, seen: Sequence[Seen], originals: Originals) -> None:
        self._classes, self._originals = index.classes, originals
        self._generators: Mapping[str, Any] = index.recipe.get("generators", {})
        self._lineages = {name: self._lineage(name) for split in index.splits.values() for name in split.streams}
        self._plainest: dict[tuple[str, str], Seen] = {}
        for one in sorted(seen, key=self._changes):
            self._plainest.setdefault(self._image(one), one)

    def has_one(self, one: Seen) -> bool:
        return self._original(one) is not None or self._relative(one) is not None

    def of(self, one: Seen, sample: Sample) -> Before | None:
        if sample.clean is not None:
            return Before(sample.clean, "its clean twin")
        if original := self._original(one):
            return Before(original[0].read(original[1]).image, f"the image in {self._image(one)[0]}")
        if relative := self._relative(one):
            ingredient = Ingredient(relative.facts["stream"], relative.facts.get("augment", ""))
            return Before(decoded(relative.read(), self._classes)[0].image, f"the same image as {ingredient} has it")
        return None

    def _original(self, one: Seen) -> tuple[FileStream, int] | None:
        return self._originals.get(self._image(one)) if any(self._changes(one)) else None

    def _relative(self, one: Seen) -> Seen | None:
        other = self._plainest[self._image(one)]
        is_upstream = other.facts.get("stream") in self._streams(one)
        return other if "source" in one.facts and is_upstream and self._changes(other) < self._changes(one) else None

    def _changes(self, one: Seen) -> tuple[int, bool]:
        """How many generators changed it, and whether it was augmented."""
        kinds = [self._generators[name].get("type") for name in self._streams(one)[:-1]]
        idle = {"discover", "sensor_faults" if one.facts.get("fault_variant") == "clean" else None}
        return sum(kind not in idle for kind in kinds), "augment" in one.facts

    def _image(self, one: Seen) -> tuple[str, str]:
        return self._streams(one)[-1], one.facts.get("source", "")

    def _streams(self, one: Seen) -> list[str]:
        return self._lineages.get(one.facts.get("stream", ""), [""])

    def _lineage(self, name: str) -> list[str]:
        """The stream, the one whose samples it changes, and so on."""
        chain = [name]
        while isinstance(parent := self._generators.get(chain[-1], {}).get("from"), str) and parent not in chain:
            chain.append(parent)
        return chain


def originals(recipe: Recipe, index: Index, may_fetch: bool, progress: Progress) -> Originals:
    """The images of those of the recipe's sources that the dataset was built from."""
    found = {}
    for name, options in recipe.streams.items():
        if not isinstance(options, SourceOptions) or not (may_fetch or options.local_folder):
            continue
        if recipe.description["sources"][name] != index.recipe.get("sources", {}).get(name):
            _log.warning(
                f"{recipe.path}: '{name}' is not the source that the dataset was built from, so it is not used."
            )
            continue
        options.fetch(progress)
        stream = options.open(Context(name, recipe.seed, recipe.classes, {}, "cpu", progress, _no_fit))
        found |= {(name, file): (stream, number) for number, file in enumerate(stream.files)}
    return found


def _no_fit(key: str, fit: Fit) -> Path:
    raise InputError("A source cannot fit a model.")
