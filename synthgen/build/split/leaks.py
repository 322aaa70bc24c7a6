"""Copies in two splits, among images whose sides the recipe or their source has decided."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from synthgen.component import Progress
from synthgen.errors import InputError
from synthgen.recipe.model import TRAIN, UNLABELLED, Recipe
from synthgen.sample import Pixels, Stream
from synthgen.seeds import digest
from synthgen.sources.base import FileStream
from synthgen.sources.layout import split_named
from synthgen.store.folder import ignored
from synthgen.wording import first_few

VERSION = 1
_ADVICE = "Remove one of each pair, or list it under its source's exclude."


class _Side(NamedTuple):
    """The images that a source gives to one split."""

    split: str
    source: str
    images: FileStream

    def describe(self, index: int) -> str:
        return f"{self.images.root / self.images.files[index]} (split '{self.split}')"


def refuse_leaks(
    recipe: Recipe,
    sources: Mapping[str, FileStream],
    by_split: Mapping[str, Mapping[str, Stream]],
    receipts: Path,
    progress: Progress,
) -> None:
    sides = [
        _Side(split, name, images)
        for split, view in by_split.items()
        for name, images in view.items()
        if isinstance(images, FileStream) and not (split == UNLABELLED and images is by_split.get(TRAIN, {}).get(name))
    ]
    _refuse_identical(sides)
    # Dealing has searched a source that it dealt whole, and nothing is scored on a split without labels.
    dealt = {name for name, source in sources.items() if dict(recipe.streams[name])["split"] and not source.own_splits}
    labelled = {split for split, entries in recipe.splits.items() if recipe.streams[entries[0].stream].labels}
    fixed = [side for side in sides if side.source not in dealt and side.split in {*labelled, TRAIN}]
    _refuse_near_duplicates(fixed, receipts, progress)


def _refuse_identical(sides: Sequence[_Side]) -> None:
    if len({side.split for side in sides}) < 2:
        return
    seen: dict[str, tuple[_Side, int]] = {}
    leaks = []
    for side in sides:
        for index, checksum in enumerate(side.images.checksums):
            first, place = seen.setdefault(checksum, (side, index))
            if first.split != side.split:
                leaks.append(f"{side.describe(index)} is the same image as {first.describe(place)}, which would leak.")
    if leaks:
        raise InputError(f"{first_few(leaks)}\n{_ADVICE}")


def _refuse_near_duplicates(sides: Sequence[_Side], receipts: Path, progress: Progress) -> None:
    """Between a held-out split of one source and the other splits of another. A source's own splits are kept."""
    pairs = [
        (held, other)
        for held, other in itertools.permutations(sides, 2)
        if _rank(held.split) > _rank(other.split) and held.source != other.source
    ]
    # A receipt spares later builds from decoding every image again.
    if not pairs or (receipt := receipts / digest(VERSION, [[s.images.digest for s in p] for p in pairs])).exists():
        return
    from synthgen.sources.likeness import copies_between, looks_of

    def images(side: _Side) -> Iterator[Pixels]:
        for index in range(len(side.images.files)):
            yield side.images.read(index).image
            advance(1)

    searched = dict.fromkeys(side for pair in pairs for side in pair)
    with progress("Looking for held-out images in other splits", sum(len(s.images.files) for s in searched)) as advance:
        looks = {side: looks_of(images(side)) for side in searched}
    leaks = [
        f"{held.describe(index)} is a near-duplicate of {other.describe(match)}, which would leak."
        for held, other in pairs
        for index, match in copies_between(looks[held], looks[other])
    ]
    if leaks:
        raise InputError(f"{first_few(leaks)}\n{_ADVICE}")
    ignored(receipts)
    receipt.touch()


def _rank(split: str) -> int:
    """A split is held out from those of lower rank."""
    return {"train": 0, "val": 1}.get(split_named(split) or "", 2)
