"""What every source shares: class maps, how it is split, and a stream over files."""

import itertools
import math
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field

from synthgen.component import Context, Flips, StreamOptions
from synthgen.errors import InputError, nearest
from synthgen.fields import Folder, Name, by_name, existing_path
from synthgen.files import checksum
from synthgen.sample import Sample, Stream
from synthgen.seeds import digest


def _whole(shares: dict[str, float]) -> dict[str, float]:
    if len(shares) < 2 or not math.isclose(sum(shares.values()), 1, abs_tol=0.011):
        raise ValueError("should be two or more shares that add up to 1, such as {train: 0.9, test: 0.1}.")
    return shares


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}.") from None
    return text


Shares = Annotated[dict[Name, Annotated[float, Field(strict=True, gt=0)]], AfterValidator(_whole)]


class SourceOptions(Flips, StreamOptions):
    essential: ClassVar[str] = "path"
    has_own_splits: ClassVar[bool] = False  # whether the format can say which images are held out

    path: Folder
    class_map: dict[Name, Name | None] = {}  # noqa: RUF012
    """New names for the source's classes. Equal names merge, null drops, and the key "*" means all others."""
    exclude: tuple[Name, ...] = ()
    """Images to leave out, by their path in the source. A path may hold the wildcard *."""
    split: Shares | None = None
    """Each split's share of the images, such as {train: 0.9, test: 0.1}."""
    stratify: Annotated[bool, Field(strict=True)] = True
    """Whether every class is split in those shares."""
    group_pattern: Annotated[Name, AfterValidator(_pattern)] | None = None
    """A regular expression. Images stay together when it captures the same text in their paths."""
    group_table: Annotated[Path, BeforeValidator(existing_path), by_name] | None = None
    """A CSV file with the columns file and group. The images of a group stay together."""

    @abstractmethod
    def open(self, context: Context) -> "FileStream": ...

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

    def excluded(self, files: Sequence[str]) -> set[str]:
        found: set[str] = set()
        for pattern in self.exclude:
            if not (matches := {file for file in files if file == pattern or fnmatchcase(file, pattern)}):
                raise InputError(f"{self.path}: exclude names '{pattern}', but no image has such a path here.")
            found |= matches
        return found


class FileStream(Stream):
    """One sample an image file."""

    own_splits: Sequence[str] = ()  # each image's split, where the source comes in several: train, val or test
    notes: Sequence[str] = ()  # what was passed over, for the user
    # Neighbours often show one object and nothing says which, so a side takes a stretch of them, not a random draw.
    is_one_shoot: ClassVar[bool] = False

    def __init__(self, root: Path, files: list[str], checksums: list[str] | None = None) -> None:
        self.root, self.files, self.size = root, files, len(files)
        self.checksums = checksums or [file_checksum(root, file) for file in files]

    def take(self, indices: Iterable[int]) -> Iterator[Sample]:
        for index, copies in itertools.groupby(indices):
            sample = self.read(index)
            yield from (sample for _ in copies)

    @abstractmethod
    def read(self, index: int) -> Sample: ...

    @abstractmethod
    def annotation(self, index: int) -> object:
        """Plain data that changes whenever this image's labels do."""

    def class_of(self, index: int) -> str | None:
        """The class of the whole image, where it has one."""
        return None

    def drive(self, index: int) -> str | None:
        """The track or drive that this image is a frame of."""
        from synthgen.sources.likeness import drive_of

        return drive_of(self.files[index])

    def content_digest(self) -> str:
        annotations = [self.annotation(index) for index in range(len(self.files))]
        return digest(self.classes, self.files, self.checksums, annotations)


class Subset(FileStream):
    """Some of a source's images. Its digest, and so a model's cache key, owes nothing to the others."""

    def __init__(self, source: FileStream, indices: list[int]) -> None:
        super().__init__(source.root, [source.files[i] for i in indices], [source.checksums[i] for i in indices])
        self._source, self._indices = source, indices
        self.classes, self.symmetry = source.classes, source.symmetry
        self.digest = self.content_digest()

    def read(self, index: int) -> Sample:
        return self._source.read(self._indices[index])

    def annotation(self, index: int) -> object:
        return self._source.annotation(self._indices[index])

    def class_of(self, index: int) -> str | None:
        return self._source.class_of(self._indices[index])

    def drive(self, index: int) -> str | None:
        return self._source.drive(self._indices[index])


def file_checksum(root: Path, file: str) -> str:
    try:
        return checksum(f"{root}/{file}")
    except OSError as error:
        raise InputError(f"{root / file}: {error.strerror}.") from None


def first_few(lines: Sequence[str], most: int = 10) -> str:
    return "\n".join([*lines[:most], *[f"... and {len(lines) - most:,} more."] * (len(lines) > most)])
