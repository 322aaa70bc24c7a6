"""The test set: which images are scored, in which condition, and which of them are independent."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from synthgen.errors import InputError, nearest
from synthgen.evaluate.arms import photographed
from synthgen.evaluate.drives import in_folder, in_split
from synthgen.evaluate.examples import Dataset, Example
from synthgen.evaluate.inputs import TestFolder, test_splits
from synthgen.evaluate.significance import Flags
from synthgen.learning.pool import Ids
from synthgen.learning.tasks import CLASSIFICATION
from synthgen.sample import Pixels
from synthgen.sources.layout import drive_of
from synthgen.sources.likeness import Looks, copies_within, looks_of
from synthgen.wording import some

_LEAST_STRETCH, _MOST_STRETCHES = 10, 20


@dataclass(frozen=True)
class HeldOut:
    name: str
    read: Callable[[], Iterator[Example]]  # only the images that are scored
    classes: tuple[str, ...]
    conditions: Mapping[str, Flags]
    streams: Sequence[str]  # each image's, or its test folder's name
    origins: Sequence[str]  # each image's file, or "" if it was generated
    drives: Sequence[str | None]
    looks: Looks
    notes: Sequence[str]
    in_stretches: bool  # a track shows one sign throughout, but a drive passes one scene after another

    @cached_property
    def groups(self) -> Ids:
        """A number an image, equal for copies and for frames of one track, or of one stretch of a drive."""
        first: dict[str, int] = {}
        stretches = self._stretches() if self.in_stretches else {}
        pairs = zip(self.drives, self.origins, strict=True)
        keys = [f"{drive}/{stretches.get(origin)}" if drive else origin for drive, origin in pairs]
        links = [(first.setdefault(key, row) if key else row, row) for row, key in enumerate(keys)]
        ends = np.array(links + copies_within(self.looks)).T
        graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(keys), len(keys)))
        return connected_components(graph, directed=False)[1]

    def _stretches(self) -> dict[str, int]:
        length, files = max(_LEAST_STRETCH, len(set(self.origins)) // _MOST_STRETCHES), defaultdict(set)
        for drive, origin in zip(self.drives, self.origins, strict=True):
            files[drive].add(origin)
        parts = ((sorted(own), max(1, len(own) // length)) for own in files.values())
        return {file: place * count // len(own) for own, count in parts for place, file in enumerate(own)}


def held_out(dataset: Dataset, folders: Mapping[str, TestFolder], classes: Collection[str]) -> HeldOut:
    """The images of the test folders, or else of the test splits, less those whose own class is not in `classes`."""
    parts = list(folders) or test_splits(dataset.recipe, dataset.task)
    titles = {part: str(folders[part].stream.root) if folders else f"The split '{part}'" for part in parts}
    real = {
        part: {part: in_folder(dataset, folders[part].stream)} if folders else in_split(dataset, part) for part in parts
    }
    counts, found = {part: Counter[str]() for part in parts}, []

    def everything(part: str) -> Iterator[Example]:
        if folders:
            stream, names = folders[part]
            return dataset.from_stream(part, stream, range(len(stream.files)), names)
        return dataset.read(part)

    def is_scored(example: Example) -> bool:
        return not example.class_name or example.class_name in classes

    def place(part: str, example: Example) -> tuple[str, str, str | None]:
        """Its condition, origin and drive."""
        item, file, condition = example.ingredient, str(example.sample.provenance.get("source", "")), part
        if not folders and len({(entry.stream, entry.augment) for entry in dataset.recipe.splits[part]}) > 1:
            condition = f"{part}/{item}" if len(parts) > 1 else str(item)
        if item.stream not in real[part]:
            return condition, "", None
        if folders:
            origin = f"{part}/{file}" if len(parts) > 1 else file
        else:
            origin = f"{file} of '{photographed(dataset.recipe, item.stream)}'"
        # A sample of an earlier dataset names its photo, which is no file of this source.
        return condition, origin, real[part][item.stream].get(file) or drive_of(file)

    def scored() -> Iterator[Pixels]:
        for part in parts:
            for example in everything(part):
                counts[part].update(dataset.shown(example))
                if is_scored(example):
                    found.append((example.ingredient.stream, *place(part, example)))
                    yield example.sample.image

    looks = looks_of(scored())
    # Whole images of other classes are counted above, while other classes' pixels and boxes never arrive.
    listed = {part: [*counts[part], *(filter(None, folders[part].classes) if folders else ())] for part in parts}
    others = {part: [n for n in names if dataset.learnt_as(n) not in classes] for part, names in listed.items()}
    for part in (part for part in parts if counts[part].keys().isdisjoint(classes)):
        hint = f" It has '{others[part][0]}'. {nearest(others[part][0], classes)}" if others[part] else ""
        raise InputError(f"{titles[part]}: none of its classes is in the dataset. Name them as the dataset does.{hint}")
    streams, conditions, origins, drives = zip(*found, strict=True)
    shown = sum(counts.values(), Counter[str]())
    unknown = list(dict.fromkeys(name for names in others.values() for name in names))
    return HeldOut(
        name=" with ".join(titles.values()),
        read=lambda: (example for part in parts for example in everything(part) if is_scored(example)),
        classes=tuple(label for label in shown if label in classes),
        conditions={
            name: np.array(conditions) == name for name in dict.fromkeys(conditions if folders else sorted(conditions))
        },
        streams=streams,
        origins=origins,
        drives=drives,
        looks=looks,
        notes=list(_notes(dataset, shown, unknown, origins.count(""))),
        in_stretches=dataset.task is not CLASSIFICATION,
    )


def _notes(dataset: Dataset, shown: Counter[str], unknown: list[str], generated: int) -> Iterator[str]:
    if unknown:
        images = sum(shown[label] for label in unknown)
        left_out = f"{images:,} test images, of" if images else "the test labels of"
        yield f"Left out {left_out} classes that the dataset lacks: {some(unknown)}."
    if untested := [label for label in dataset.classes if label not in shown]:
        yield f"Not scored, for lack of test images: {some(untested)}."
    if generated:
        yield f"{generated:,} test images are generated, so they say nothing about real photos."
