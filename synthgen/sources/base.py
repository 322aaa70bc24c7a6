"""What every source shares: class maps, and a stream over files."""

import itertools
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import ClassVar

from synthgen.component import Flips, StreamOptions
from synthgen.errors import InputError, nearest
from synthgen.fields import Folder, Name
from synthgen.files import checksum
from synthgen.sample import Sample, Stream


class SourceOptions(Flips, StreamOptions):
    essential: ClassVar[str] = "path"

    path: Folder
    class_map: dict[Name, Name | None] = {}  # noqa: RUF012
    """New names for the source's classes. Equal names merge, null drops, and the key "*" means all others."""

    def map_classes(self, names: Sequence[str]) -> tuple[tuple[str, ...], list[int | None]]:
        """The classes after the map, and for each of `names` its id among them, or None if it is dropped."""
        for name in self.class_map.keys() - {*names, "*"}:
            raise InputError(
                f"{self.path}: class_map names '{name}', which is not a class here. {nearest(name, names)}"
            )
        mapped = [self.class_map.get(name, self.class_map.get("*", name)) for name in names]
        ids = {name: index for index, name in enumerate(dict.fromkeys(name for name in mapped if name is not None))}
        if not ids:
            raise InputError(f"{self.path}: class_map drops every class.")
        return tuple(ids), [None if name is None else ids[name] for name in mapped]


class FileStream(Stream):
    """One sample an image file."""

    def __init__(self, root: Path, files: list[str]) -> None:
        self.root, self.files, self.size = root, files, len(files)
        self.checksums = [self.checksum(file) for file in files]

    def checksum(self, file: str) -> str:
        try:
            return checksum(f"{self.root}/{file}")
        except OSError as error:
            raise InputError(f"{self.root / file}: {error.strerror}.") from None

    def take(self, indices: Iterable[int]) -> Iterator[Sample]:
        for index, copies in itertools.groupby(indices):
            sample = self.read(index)
            yield from (sample for _ in copies)

    @abstractmethod
    def read(self, index: int) -> Sample: ...
