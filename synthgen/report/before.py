"""What a sample looked like before its generators and augmentations."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from synthgen.component import Progress
from synthgen.errors import InputError
from synthgen.recipe.model import Recipe
from synthgen.report.survey import Seen
from synthgen.sample import Pixels, Sample
from synthgen.sources.base import SourceOptions
from synthgen.sources.guess import lone_context
from synthgen.sources.stream import FileStream
from synthgen.store.decoding import decoded
from synthgen.store.index import Index

_log = logging.getLogger(__name__)

Originals = Mapping[tuple[str, str], tuple[FileStream, int]]  # by the source's name and the image's file


class Before(NamedTuple):
    image: Pixels
    caption: str


class Befores:
    """The first there is: a clean twin, the source's own image, or a sample of it that no generator changed."""

    def __init__(self, index: Index, seen: Sequence[Seen], originals: Originals) -> None:
        self._classes, self._originals = index.classes, originals
        self._generators: Mapping[str, Any] = index.recipe.get("generators", {})
        self._lineages = {name: self._lineage(name) for split in index.splits.values() for name in split.streams}
        # In a dataset that is read as a source, many samples name one photo or artwork.
        sources = {name for name, own in index.recipe.get("sources", {}).items() if own.get("format") != "webdataset"}
        self._plainest: dict[tuple[str, str], Seen] = {}
        for one in sorted(seen, key=lambda one: "augment" in one.facts):
            if self._image(one)[0] in sources and "source" in one.facts and not self._is_generated(one):
                self._plainest.setdefault(self._image(one), one)

    def has_one(self, one: Seen) -> bool:
        return self._original(one) is not None or self._relative(one) is not None

    def of(self, one: Seen, sample: Sample) -> Before | None:
        if sample.clean is not None:
            return Before(sample.clean, "its clean twin")
        if original := self._original(one):
            return Before(original[0].read(original[1]).image, f"the source's own image, in {self._image(one)[0]}")
        if relative := self._relative(one):
            record, augment = relative.read(), relative.facts.get("augment")
            caption = f"the same image in {record.key}" + (f", augmented by {augment}" if augment else "")
            return Before(decoded(record, self._classes).image, caption)
        return None

    def _original(self, one: Seen) -> tuple[FileStream, int] | None:
        return self._originals.get(self._image(one)) if self._is_generated(one) or "augment" in one.facts else None

    def _relative(self, one: Seen) -> Seen | None:
        other = self._plainest.get(self._image(one))
        is_plainer = other and (self._is_generated(one) or "augment" in one.facts.keys() - other.facts.keys())
        return other if is_plainer else None

    def _is_generated(self, one: Seen) -> bool:
        idle = ("discover", "sensor_faults") if one.facts.get("fault_variant") == "clean" else ("discover",)
        return any(self._generators[name].get("type") not in idle for name in self._streams(one)[:-1])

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


def originals(recipe: Recipe, index: Index, progress: Progress, may_fetch: bool) -> Originals:
    """The images of those of the recipe's sources that the dataset was built from."""
    if recipe.name != index.name:
        raise InputError(f"{recipe.path}: this is the recipe of '{recipe.name}', and the dataset is '{index.name}'.")
    found: dict[tuple[str, str], tuple[FileStream, int]] = {}
    for name, options in recipe.streams.items():
        if not isinstance(options, SourceOptions) or not (may_fetch or options.local_folder):
            continue
        if recipe.description["sources"][name] != index.recipe.get("sources", {}).get(name):
            _log.warning(
                f"{recipe.path}: '{name}' is not the source that the dataset was built from, so it is not used."
            )
            continue
        options.fetch(progress)
        stream = options.open(replace(lone_context(progress), name=name, classes=recipe.classes))
        found |= {(name, file): (stream, number) for number, file in enumerate(stream.files)}
    return found
