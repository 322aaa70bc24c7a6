"""All the images of a recipe's sources as one list, and the links that keep two of them on one side."""

import posixpath
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from synthgen.build.split.deal import Link
from synthgen.sources.base import SourceOptions
from synthgen.sources.likeness import Looks, is_retake
from synthgen.sources.stream import FileStream
from synthgen.store.assignments import CHECKSUM_LENGTH

_BURST = 4  # how many files back a retake is looked for


@dataclass(slots=True)
class Photo:
    source: str
    options: SourceOptions
    stream: FileStream
    index: int
    group: str | None
    side: str | None  # where it is already
    is_dealt: bool  # or else the recipe or the source's own splits decide its side
    shown: tuple[str, ...] = ()

    @property
    def file(self) -> str:
        return self.stream.files[self.index]

    @property
    def path(self) -> Path:
        return self.stream.root / self.file

    @property
    def checksum(self) -> str:
        return self.stream.checksums[self.index][:CHECKSUM_LENGTH]

    @property
    def label(self) -> str | None:
        return self.stream.class_of(self.index)

    @property
    def lasting_group(self) -> str | None:
        """Rebuilding a dataset gives its samples other keys and pixels. Only the photo that they were made of lasts."""
        return self.group if self.is_dealt and self.options.is_earlier_dataset else None


def links_by(keys: Iterable[Hashable], photos: Sequence[Photo]) -> list[Link]:
    """Link each photo to one that shares its key on each side, or to the first if none has a side yet."""
    members: dict[Hashable, list[int]] = {}
    for index, key in enumerate(keys):
        if key is not None:
            members.setdefault(key, []).append(index)
    links: list[Link] = []
    for indices in members.values():
        hubs = {photos[index].side: index for index in indices if photos[index].side}.values() or indices[:1]
        links += [(hub, index) for hub in hubs for index in indices if index != hub]
    return links


def retakes(photos: Sequence[Photo], looks: Looks) -> list[Link]:
    """Bursts: where no name gives a group, photos of one scene that follow each other in a folder."""

    def series(photo: Photo) -> tuple[str, str, str | None]:
        return photo.source, posixpath.dirname(photo.file), photo.label

    unnamed = [index for index, photo in enumerate(photos) if photo.options.split and photo.group is None]
    return [
        (earlier, index)
        for position, index in enumerate(unnamed)
        for earlier in unnamed[max(0, position - _BURST) : position]
        if not (photos[earlier].side and photos[index].side)
        and series(photos[earlier]) == series(photos[index])
        and is_retake(looks[earlier], looks[index])
    ]
