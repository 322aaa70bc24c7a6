"""What splitting refuses, and what it tells the user."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from synthgen.build.split.deal import Link
from synthgen.build.split.photos import Photo
from synthgen.errors import InputError
from synthgen.wording import first_few, some


def refuse_conflicting_labels(photos: Sequence[Photo]) -> None:
    """One of the two is wrong, and only the user can say which."""
    seen: dict[str, Photo] = {}
    conflicts = [
        f"{photo.path} ('{photo.label}') is the same image as {first.path} ('{first.label}')."
        for photo in photos
        if photo.label and (first := seen.setdefault(photo.checksum, photo)).label != photo.label
    ]
    if conflicts:
        raise InputError(f"{first_few(conflicts)}\nRemove the wrong one, or list it under its source's exclude.")


def refuse_parted(photos: Sequence[Photo], links: Sequence[Link], store: Path) -> None:
    """A stored image cannot move, so it must not belong with one that is on another side."""
    parted = [
        f"{one.path} (split '{one.side}') belongs with {other.path} (split '{other.side}'), which would leak."
        for one, other in ((photos[a], photos[b]) for a, b in links)
        if one.side and other.side and one.side != other.side and (one.is_dealt or other.is_dealt)
    ]
    if parted:
        advice = f"List one of each pair under its source's exclude, or delete {store} to split afresh."
        raise InputError(f"{first_few(list(dict.fromkeys(parted)))}\n{advice}")


def notes(photos: Sequence[Photo], copies: Sequence[Link]) -> list[str]:
    by_source: dict[str, list[Photo]] = defaultdict(list)
    for photo in photos:
        # Not those of a source's own split that has no share: they were never there to deal.
        if photo.is_dealt or photo.side in (photo.options.split or ()):
            by_source[photo.source].append(photo)
    found = [f"{source}: {note}" for source, own in by_source.items() for note in _source_notes(own)]
    lookalikes = [
        f"{one.source}: {one.file} ('{one.label}') looks like {other.file} ('{other.label}'). Check their classes."
        for one, other in ((photos[a], photos[b]) for a, b in copies)
        if one.label and other.label and one.label != other.label
    ]
    return found + first_few(lookalikes).splitlines()


def _source_notes(photos: Sequence[Photo]) -> Iterator[str]:
    if left_out := [photo.file for photo in photos if not photo.side]:
        yield f"left out {some(left_out, 10)}, linked to images that are in another split."
    held = Counter(photo.side for photo in photos)
    shown = dict.fromkeys(name for photo in photos for name in photo.shown)
    present = {(photo.side, name) for photo in photos for name in photo.shown}
    for side, share in (photos[0].options.split or {}).items():
        if not share / 2 <= (actual := held[side] / len(photos)) <= share * 2:
            yield f"'{side}' has {actual:.0%} of the images, not {share:.0%}: groups stay whole, and no image moves."
        if absent := [name for name in shown if (side, name) not in present]:
            cause = "too few distinct groups" if photos[0].options.stratify else "not stratified"
            yield f"'{side}' has no image of {some(absent, 10)} ({cause})."
