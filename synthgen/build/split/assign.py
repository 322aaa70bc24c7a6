"""Giving each image of a split source its side, on top of the assignments that are stored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from synthgen.build.split import findings
from synthgen.build.split.deal import Item, Link, deal
from synthgen.build.split.looking import Looker
from synthgen.build.split.photos import Photo, links_by, retakes
from synthgen.recipe.model import TRAIN, Recipe
from synthgen.seeds import digest
from synthgen.sources.groups import group_names
from synthgen.sources.likeness import Looks, copies_across, copies_within
from synthgen.sources.stream import FileStream
from synthgen.store.assignments import LEFT_OUT, Assignments, read_assignments

VERSION = 1

Sides = Mapping[str, Sequence[str | None]]  # source -> the split of each of its images


def assign(
    recipe: Recipe, sources: Mapping[str, FileStream], given: Sides, store: Path, looker: Looker
) -> tuple[Sides, Assignments]:
    """`given` has the sides as they would be without `split`. Run on its own result, this changes nothing."""
    stored = read_assignments(store)
    photos = [photo for name in sorted(sources) for photo in _photos(recipe, name, sources[name], given[name])]
    _recall(photos, stored)
    result = stored
    if stored.checked != _state(photos):
        notes = _deal(photos, recipe.seed, store, looker)
        result = Assignments(
            checked=_state(photos),
            notes=notes,
            sources=_remember(photos, stored),
            groups=_remember_groups(photos, stored),
        )
    sides: dict[str, list[str | None]] = {name: [] for name in sources}
    for photo in photos:
        sides[photo.source].append(photo.side)
    return sides, result


def _photos(recipe: Recipe, name: str, stream: FileStream, given: Sequence[str | None]) -> list[Photo]:
    options, photos = recipe.source(name), []
    for index, group in enumerate(group_names(options, stream)):
        # What a source holds out itself stays held out.
        is_dealt = bool(options.split) and (not stream.own_splits or given[index] == TRAIN)
        photos.append(Photo(name, options, stream, index, group, None if is_dealt else given[index], is_dealt))
    return photos


def _recall(photos: Sequence[Photo], stored: Assignments) -> None:
    """By content, so that a renamed file stays where it was, or else by name, so that an edited one does."""
    present = {photo.checksum for photo in photos}
    entries = [entry for entry in stored.entries() if entry[1] != LEFT_OUT]
    unchanged = {(source, file, checksum): side for source, side, file, checksum in entries}
    by_content = {checksum: side for _, side, _, checksum in entries}
    by_name = {(source, file): side for source, side, file, checksum in entries if checksum not in present}
    for photo in photos:
        if photo.is_dealt:
            side = (
                unchanged.get((photo.source, photo.file, photo.checksum))
                or by_content.get(photo.checksum)
                or (None if photo.lasting_group else by_name.get((photo.source, photo.file)))
            )
            photo.side = side if side in (photo.options.split or ()) else None
    placed = {photo.group for photo in photos if photo.side}
    for photo in photos:
        if (group := photo.lasting_group) and group not in placed:
            side = stored.groups.get(photo.source, {}).get(group)
            photo.side = side if side in (photo.options.split or ()) else None


def _remember(photos: Sequence[Photo], stored: Assignments) -> dict[str, dict[str, dict[str, str]]]:
    """Images that are gone keep their entries, to find their side again if they come back."""
    dealt = [(photo.source, photo.side or LEFT_OUT, photo.file, photo.checksum) for photo in photos if photo.is_dealt]
    names, contents = {(source, file) for source, _, file, _ in dealt}, {entry[3] for entry in dealt}
    gone = [entry for entry in stored.entries() if (entry[0], entry[2]) not in names and entry[3] not in contents]
    sources: dict[str, dict[str, dict[str, str]]] = {}
    for source, side, file, checksum in gone + dealt:
        sources.setdefault(source, {}).setdefault(side, {})[file] = checksum
    return sources


def _remember_groups(photos: Sequence[Photo], stored: Assignments) -> dict[str, dict[str, str]]:
    groups = {source: dict(sides) for source, sides in stored.groups.items()}
    for photo in photos:
        if photo.lasting_group and photo.side:
            groups.setdefault(photo.source, {})[photo.lasting_group] = photo.side
    return groups


def _state(photos: Sequence[Photo]) -> str:
    sources = {photo.source: (photo.stream.digest, photo.options.split, photo.options.stratify) for photo in photos}
    return digest(VERSION, sources, [(photo.group, photo.side) for photo in photos])


def _deal(photos: Sequence[Photo], seed: int, store: Path, looker: Looker) -> list[str]:
    findings.refuse_conflicting_labels(photos)
    streams = list({photo.source: photo.stream for photo in photos}.values())
    looks, shown = looker.look_at(streams, "Looking for duplicates")
    for photo, classes in zip(photos, shown, strict=True):
        photo.shown = classes
    copies = copies_within(looks)
    links = copies + links_by((p.group for p in photos), photos) + links_by((p.checksum for p in photos), photos)
    findings.refuse_parted(photos, links, store)
    items = [
        Item(
            shares=photo.options.split or {},
            strata=tuple((photo.source, name) for name in (photo.options.stratify and photo.shown) or ("",)),
            lot=f"{photo.index:09d}" if photo.stream.is_one_shoot else digest(seed, "split", photo.checksum),
            side=photo.side,
            is_in_sequence=photo.stream.is_one_shoot,
        )
        for photo in photos
    ]
    hints = retakes(photos, looks)
    while missed := _copies_apart(photos, looks, sides := deal(items, links, hints), store):
        links += missed
    for photo, side in zip(photos, sides, strict=True):
        photo.side = side
    return findings.notes(photos, copies)


def _copies_apart(photos: Sequence[Photo], looks: Looks, sides: Sequence[str | None], store: Path) -> list[Link]:
    """Check a deal as an evaluation will: each side against the larger ones."""
    numbers = {side: number for number, (side, _) in enumerate(Counter(filter(None, sides)).most_common())}
    ranks = np.array([numbers.get(side or "", len(numbers)) for side in sides])
    apart = [
        link
        for rank in range(1, len(numbers))
        for link in copies_across(looks, np.flatnonzero(ranks == rank), np.flatnonzero(ranks < rank))
    ]
    findings.refuse_parted(photos, apart, store)
    return [(one, other) for one, other in apart if not (photos[one].side and photos[other].side)]
