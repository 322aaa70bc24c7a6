"""The test set: which images are scored, and which of them are independent."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from synthgen.errors import InputError, nearest
from synthgen.evaluate.drives import in_folder, in_split
from synthgen.evaluate.examples import Dataset, Example, from_source
from synthgen.evaluate.pool import Ids
from synthgen.recipe.model import TEST
from synthgen.sample import Pixels
from synthgen.sources.bad_files import some
from synthgen.sources.base import FileStream
from synthgen.sources.likeness import Looks, copies_within, drive_of, looks_of


@dataclass(frozen=True)
class HeldOut:
    name: str
    read: Callable[[], Iterator[Example]]  # only the classes that are scored
    classes: tuple[str, ...]
    origins: Sequence[str]  # each image's file, or "" if it was generated
    drives: Sequence[str | None]
    looks: Looks
    notes: Sequence[str]

    @cached_property
    def groups(self) -> Ids:
        """A number an image, equal for copies and for frames of one track."""
        first: dict[str, int] = {}
        keys = [drive or origin for drive, origin in zip(self.drives, self.origins, strict=True)]
        links = [(first.setdefault(key, row) if key else row, row) for row, key in enumerate(keys)]
        ends = np.array(links + copies_within(self.looks)).T
        graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(keys), len(keys)))
        return connected_components(graph, directed=False)[1]


def held_out(dataset: Dataset, folder: FileStream | None, classes: Collection[str]) -> HeldOut:
    """The images of a test folder, or else of the test split, whose class is one of `classes`."""
    name = str(folder.root) if folder else f"The split '{TEST}'"
    real = {TEST: in_folder(dataset, folder)} if folder else in_split(dataset, TEST)
    counts, found = Counter[str](), []

    def origin_and_drive(example: Example) -> tuple[str, str | None]:
        stream, file = example.ingredient.stream, example.origin
        if stream not in real:
            return "", None
        # A sample of an earlier dataset names its photo, which is no file of this source.
        return file if folder else f"{file} of '{stream}'", real[stream].get(file) or drive_of(file)

    def everything() -> Iterator[Example]:
        return from_source(TEST, folder, range(len(folder.files))) if folder else dataset.whole(TEST)

    def scored() -> Iterator[Pixels]:
        for example in everything():
            counts[example.class_name] += 1
            if example.class_name in classes:
                found.append(origin_and_drive(example))
                yield example.image

    looks = looks_of(scored())
    unknown = [label for label in counts if label not in classes]
    if not found:
        raise InputError(
            f"{name}: none of its classes is in the dataset. Name its folders as the dataset's classes are named. "
            f"It has '{unknown[0]}'. {nearest(unknown[0], classes)}"
        )
    origins, drives = zip(*found, strict=True)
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
        drives=drives,
        looks=looks,
        notes=notes,
    )
