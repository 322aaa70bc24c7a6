"""Copies in two splits, among images whose sides the recipe or their source has decided."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synthgen.build.split.looking import Looker
from synthgen.errors import InputError
from synthgen.recipe.model import TEST, TRAIN, Recipe, side_of
from synthgen.seeds import digest
from synthgen.sources.layout import split_named
from synthgen.sources.stream import FileStream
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
    by_split: Mapping[str, Mapping[str, FileStream]],
    receipts: Path,
    looker: Looker,
) -> None:
    sides: dict[FileStream, _Side] = {}  # two splits may read one
    for split, view in by_split.items():
        for name, images in view.items():
            sides.setdefault(images, _Side(split, name, images))
    _refuse_identical(list(sides.values()))
    # Dealing has searched a source that it dealt whole. A source's own splits are kept as they are.
    fixed = [side for side in sides.values() if sources[side.source].own_splits or not recipe.source(side.source).split]
    pairs = [
        (held, other)
        for held, other in itertools.permutations(fixed, 2)
        if held.source != other.source and _is_held_out(recipe, held.split, other.split)
    ]
    # A receipt spares later builds from decoding every image again.
    if pairs and not (receipt := receipts / digest(VERSION, [[s.images.digest for s in p] for p in pairs])).exists():
        _refuse_near_duplicates(pairs, looker)
        ignored(receipts)
        receipt.touch()


def _is_held_out(recipe: Recipe, split: str, other: str) -> bool:
    """Whether a model is scored on `split` after learning from `other`, or being chosen on it."""

    def rank(name: str) -> int:
        kind = split_named(side_of(name))
        is_adapted_to = not (kind or recipe.labels_of(name) or name.startswith(TEST))
        return 0 if kind == TRAIN or is_adapted_to else 1 if kind == "val" else 2

    return bool(recipe.labels_of(split)) and rank(split) > rank(other)


def _refuse_identical(sides: Sequence[_Side]) -> None:
    if len({side_of(side.split) for side in sides}) < 2:
        return
    seen: dict[str, tuple[_Side, int]] = {}
    leaks = []
    for side in sides:
        for index, checksum in enumerate(side.images.checksums):
            first, place = seen.setdefault(checksum, (side, index))
            if side_of(first.split) != side_of(side.split):
                leaks.append(f"{side.describe(index)} is the same image as {first.describe(place)}, which would leak.")
    if leaks:
        raise InputError(f"{first_few(leaks)}\n{_ADVICE}")


def _refuse_near_duplicates(pairs: Sequence[tuple[_Side, _Side]], looker: Looker) -> None:
    from synthgen.sources.likeness import copies_between

    searched = list(dict.fromkeys(side.images for pair in pairs for side in pair))
    joined, _ = looker.look_at(searched, "Looking for held-out images in other splits")
    ends = np.cumsum([len(images.files) for images in searched])
    looks = dict(zip(searched, np.split(joined, ends[:-1]), strict=True))
    leaks = [
        f"{held.describe(index)} is a near-duplicate of {other.describe(match)}, which would leak."
        for held, other in pairs
        for index, match in copies_between(looks[held.images], looks[other.images])
    ]
    if leaks:
        raise InputError(f"{first_few(leaks)}\n{_ADVICE}")
