"""Whether training saw a test image."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TypeVar

import numpy as np

from synthgen.component import Advance, Progress
from synthgen.errors import InputError
from synthgen.evaluate.arms import unlabelled_split
from synthgen.evaluate.drives import trained_on
from synthgen.evaluate.examples import Dataset
from synthgen.evaluate.held_out import HeldOut
from synthgen.images import resized
from synthgen.learning.pool import Pool
from synthgen.recipe.model import TRAIN
from synthgen.sample import Pixels, Stream
from synthgen.sources.likeness import Looks, copies_between, looks_of
from synthgen.wording import first_few, some

_CHUNK = 40_000  # training images whose looks are in memory at once
_MOST_LISTED = 50

Key = TypeVar("Key")


def _photo_streams(dataset: Dataset) -> list[tuple[str, Stream]]:
    """Adapting learns from unlabelled frames, so they count as training photos."""
    splits = [TRAIN, *filter(None, [unlabelled_split(dataset.recipe, dataset.task)])]
    sides = [side for split in splits for side in dataset.real(split).items()]
    return list({(name, stream.digest): (name, stream) for name, stream in sides}.values())


def _training_photos(dataset: Dataset) -> Iterator[tuple[str, Pixels]]:
    """Each photo or crop that reaches the train split, through generators too, with its name."""
    for name, stream in _photo_streams(dataset):
        owner = f"of the source '{name}'" if name in dataset.opened.sources else f"as '{name}' crops it"
        for sample in stream.take(range(stream.size or 0)):
            yield f"{sample.provenance['source']} {owner}", sample.image


def _find_copies(queries: Looks, images: Iterator[tuple[Key, Pixels]], advance: Advance) -> dict[int, Key]:
    """For each query that is a copy of one of the images, that image's key."""
    copies: dict[int, Key] = {}
    keys: list[Key] = []

    def chunk() -> Iterator[Pixels]:
        keys.clear()
        for key, image in itertools.islice(images, _CHUNK):
            keys.append(key)
            yield image
            advance(1)

    while len(looks := looks_of(chunk())):
        copies = {query: keys[row] for query, row in copies_between(queries, looks)} | copies
    return copies


def copies_of_photos(queries: Looks, dataset: Dataset, what: str, progress: Progress) -> dict[int, str]:
    """For each query that is a copy of a training photo, that photo's name."""
    if not (total := sum(stream.size or 0 for _, stream in _photo_streams(dataset))):
        return {}
    with progress(f"Looking for {what} among the photos", total) as advance:
        return _find_copies(queries, _training_photos(dataset), advance)


def refuse_photos(test: HeldOut, dataset: Dataset, progress: Progress) -> list[str]:
    """Raise if the test set holds a copy of a training photo. Return a note if it only shares drives with them."""
    _refuse(test, copies_of_photos(test.looks, dataset, "test images", progress))
    drives = trained_on(dataset)
    shared = Counter(drive for drive in test.drives if drive and drive in drives)
    if not shared:
        return []
    return [
        f"By their names, {shared.total():,} test images share a drive or track with training photos "
        f"({some(list(shared))}). They are not copies, but expect lower scores on other drives."
    ]


def refuse_samples(test: HeldOut, test_pool: Pool, train: Pool, progress: Progress) -> None:
    """Raise if the test set holds a copy of a generated or augmented sample."""
    samples = (((item, row), train.image(row)) for item, rows in train.parts.items() for row in rows.tolist())
    with progress("Looking for test images among the samples", len(train)) as advance:
        alike = _find_copies(test.looks, samples, advance)
    copies = {
        query: f"a sample of '{ingredient}'"
        for query, (ingredient, row) in alike.items()
        if _coincide(test_pool.image(query), train.image(row))
    }
    _refuse(test, copies)


def _coincide(one: Pixels, other: Pixels) -> bool:
    """Among many good renders, one may pass for a photo once the two are aligned. A copy needs no aligning."""
    first, second = (resized(image, 16).mean(2) for image in (one, other))
    return bool(np.sqrt(np.square(first - second).mean()) < 1.5 + 0.05 * first.std())


def _refuse(test: HeldOut, copies: Mapping[int, str]) -> None:
    if copies:
        pairs = [f"  {test.origins[row] or f'image {row}'} is a copy of {copies[row]}" for row in sorted(copies)]
        heading = (
            f"{test.name} holds copies of training images ({len(copies):,} of its {len(test.origins):,}), "
            "which would inflate every score. Remove them from one side."
        )
        raise InputError(f"{heading}\n{first_few(pairs, _MOST_LISTED)}")
