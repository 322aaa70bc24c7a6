"""The test set: which photos count, which of them are independent, and whether training saw any."""

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from synthgen.component import Progress
from synthgen.errors import InputError, nearest
from synthgen.evaluate.arms import is_real, sources_of
from synthgen.evaluate.examples import Dataset, Example, from_source
from synthgen.evaluate.pool import Ids, Pool
from synthgen.recipe.model import TEST, TRAIN
from synthgen.sample import Pixels, Stream
from synthgen.sources.likeness import Looks, copies_between, copies_within, drive_of, looks_of

_CHUNK = 40_000  # training images whose looks are in memory at once
_MOST_NAMED = 5

Named = tuple[str, Pixels]


@dataclass(frozen=True)
class HeldOut:
    name: str
    read: Callable[[], Iterator[Example]]  # only the classes that are scored
    classes: tuple[str, ...]
    origins: Sequence[str]  # each image's file, or "" if it was generated
    looks: Looks
    notes: Sequence[str]

    @cached_property
    def groups(self) -> Ids:
        """A number an image, equal for copies and for frames of one track."""
        first: dict[str, int] = {}
        keys = [drive_of(origin) or origin for origin in self.origins]
        links = [(first.setdefault(key, row) if key else row, row) for row, key in enumerate(keys)]
        ends = np.array(links + copies_within(self.looks)).T
        graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(keys), len(keys)))
        return connected_components(graph, directed=False)[1]


def held_out(dataset: Dataset, folder: tuple[Path, Stream] | None, classes: Collection[str]) -> HeldOut:
    """The images of a test folder, or else of the test split, whose class is one of `classes`."""
    name = str(folder[0]) if folder else f"the split '{TEST}'"
    counts, origins = Counter[str](), []

    def everything() -> Iterator[Example]:
        return from_source(TEST, folder[1], range(folder[1].size or 0)) if folder else dataset.whole(TEST)

    def scored() -> Iterator[Pixels]:
        for example in everything():
            counts[example.class_name] += 1
            if example.class_name in classes:
                origins.append(example.origin if folder or is_real(dataset.recipe, example.ingredient.stream) else "")
                yield example.image

    looks = looks_of(scored())
    unknown = [label for label in counts if label not in classes]
    if not origins:
        raise InputError(
            f"{name}: none of its classes is in the dataset. Name its folders as the dataset's classes are named. "
            f"It has '{unknown[0]}'. {nearest(unknown[0], classes)}"
        )
    notes = []
    if unknown:
        left_out = sum(counts[label] for label in unknown)
        notes.append(f"Left out {left_out:,} test images, of classes that the dataset lacks: {some(unknown)}.")
    if untested := [label for label in dataset.index.classes if label not in counts]:
        notes.append(f"Not scored, for lack of test images: {some(untested)}.")
    if generated := origins.count(""):
        notes.append(f"{generated:,} test images are generated, so they say nothing about real photos.")
    return HeldOut(
        name=name,
        read=lambda: (example for example in everything() if example.class_name in classes),
        classes=tuple(label for label in counts if label in classes),
        origins=origins,
        looks=looks,
        notes=notes,
    )


def training_photos(dataset: Dataset) -> Iterator[tuple[str, str, Pixels]]:
    """(source, file, image) for all that reaches the train split, through generators too."""
    for name in sources_of(dataset.recipe, TRAIN):
        source = dataset.sources[name]
        for sample in source.take(range(source.size or 0)):
            yield name, str(sample.provenance.get("source", "")), sample.image


def find_copies(queries: Looks, images: Iterator[Named]) -> dict[int, str]:
    """For each query that is a copy of one of the images, that image's name."""
    copies: dict[int, str] = {}
    names: list[str] = []

    def chunk() -> Iterator[Pixels]:
        names.clear()
        for name, image in itertools.islice(images, _CHUNK):
            names.append(name)
            yield image

    while len(looks := looks_of(chunk())):
        copies = {query: names[row] for query, row in copies_between(queries, looks)} | copies
    return copies


def refuse_copies(test: HeldOut, dataset: Dataset, pool: Pool, progress: Progress) -> list[str]:
    """Raise if the test set holds a copy of a training image. Return a note if it only shares drives with them."""
    drives: set[str | None] = set()
    # Plain samples of a source are among its photos already.
    made = {item: rows for item, rows in pool.rows.items() if item.augment or item.stream not in dataset.sources}
    total = sum(dataset.sources[name].size or 0 for name in sources_of(dataset.recipe, TRAIN))

    def images() -> Iterator[Named]:
        for source, file, image in training_photos(dataset):
            drives.add(drive_of(file))
            advance(1)
            yield f"{file} of the source '{source}'", image
        for ingredient, rows in made.items():
            for row in rows:
                advance(1)
                yield f"a sample of '{ingredient}'", pool.images(row[None])[0]

    with progress("Looking for copies of test images", total + sum(map(len, made.values()))) as advance:
        copies = find_copies(test.looks, images())
    if copies:
        pairs = [f"  {test.origins[row] or f'image {row}'} is a copy of {copies[row]}" for row in sorted(copies)]
        raise InputError(
            f"{test.name}: {len(copies):,} of its {len(test.origins):,} images are copies of training images, "
            "which would inflate every score. Remove them from one side.\n" + "\n".join(pairs)
        )
    shared = Counter(drive for origin in test.origins if (drive := drive_of(origin)) and drive in drives)
    if not shared:
        return []
    return [
        f"By their names, {shared.total():,} test images share a drive or track with training photos "
        f"({some(list(shared))}). They are not copies, but expect lower scores on other drives."
    ]


def some(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
