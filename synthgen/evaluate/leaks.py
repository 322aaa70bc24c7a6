"""Whether training saw a test image."""

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from synthgen.build.split.looking import Looker
from synthgen.component import Progress
from synthgen.errors import InputError
from synthgen.evaluate.arms import unlabelled_split
from synthgen.evaluate.drives import trained_on
from synthgen.evaluate.examples import Dataset
from synthgen.evaluate.held_out import HeldOut
from synthgen.images import resized
from synthgen.learning.pool import Pool
from synthgen.recipe.model import TRAIN
from synthgen.sample import Pixels
from synthgen.sources.likeness import Looks, copies_between, looks_of
from synthgen.wording import some

_CHUNK = 40_000  # samples whose looks are in memory at once
_MOST_LISTED = 50


class TrainingPhotos:
    """Each photo or crop that reaches the train split, through generators too, and the frames that adapting sees."""

    def __init__(self, dataset: Dataset, looker: Looker) -> None:
        splits = [TRAIN, *filter(None, [unlabelled_split(dataset.recipe, dataset.task)])]
        sides = {(name, side.digest): side for split in splits for name, side in dataset.real(split).items()}
        self._places = [(name, side, index) for (name, _), side in sides.items() for index in range(side.size or 0)]
        self._sources, self._looks = dataset.opened.sources, None
        if self._places:
            self._looks, _ = looker.look_at([*sides.values()], "Looking for test images among the photos")

    def copies_among(self, queries: Looks) -> dict[int, int]:
        """For each query that is a copy of a photo, that photo's number."""
        return {} if self._looks is None else dict(copies_between(queries, self._looks))

    def name(self, number: int) -> str:
        name, stream, index = self._places[number]
        owner = f"of the source '{name}'" if name in self._sources else f"as '{name}' crops it"
        return f"{next(stream.take([index])).provenance['source']} {owner}"


def refuse_photos(test: HeldOut, photos: TrainingPhotos, dataset: Dataset) -> list[str]:
    """Raise if the test set holds a copy of a training photo. Return a note if it only shares drives with them."""
    _refuse(test, photos.copies_among(test.looks), photos.name)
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
    copies: dict[int, int] = {}
    with progress("Looking for test images among the samples", len(train)) as advance:
        for rows in (range(len(train))[start : start + _CHUNK] for start in range(0, len(train), _CHUNK)):
            alike = copies_between(test.looks, looks_of(map(train.image, rows)))
            copies |= {q: rows[n] for q, n in alike if _coincide(test_pool.image(q), train.image(rows[n]))}
            advance(len(rows))
    _refuse(test, copies, lambda row: next(f"a sample of '{part}'" for part, own in train.parts.items() if row in own))


def _coincide(one: Pixels, other: Pixels) -> bool:
    """Among many good renders, one may pass for a photo once the two are aligned. A copy needs no aligning."""
    first, second = (resized(image, 16).mean(2) for image in (one, other))
    return bool(np.sqrt(np.square(first - second).mean()) < 1.5 + 0.05 * first.std())


def _refuse(test: HeldOut, copies: Mapping[int, int], name: Callable[[int], str]) -> None:
    if copies:
        listed = sorted(copies)[:_MOST_LISTED]  # naming a photo decodes it
        pairs = [f"  {test.origins[row] or f'image {row}'} is a copy of {name(copies[row])}" for row in listed]
        heading = (
            f"{test.name} holds copies of training images ({len(copies):,} of its {len(test.origins):,}), "
            "which would inflate every score. Remove them from one side."
        )
        raise InputError("\n".join([heading, *pairs]))
