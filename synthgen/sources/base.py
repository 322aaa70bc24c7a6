"""What every source shares: class maps, how it is split, and a stream over files."""

import itertools
import math
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr

from synthgen.component import Advance, Context, Credited, Flips, Progress, StreamOptions
from synthgen.errors import InputError, nearest
from synthgen.fetch.cache import fetch
from synthgen.fetch.origin import Place
from synthgen.fields import Name, by_name, existing_path
from synthgen.sample import Objects, Pixels, Sample, Stream
from synthgen.seeds import digest
from synthgen.sources.bad_files import BadFiles, file_checksum
from synthgen.sources.bad_files import first_few as first_few

ONLY_BOXES = "only its boxes are read."  # starts a note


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


def silent(title: str, total: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda count: None)


Shares = Annotated[dict[Name, Annotated[float, Field(strict=True, gt=0)]], AfterValidator(_whole)]


@dataclass(frozen=True)
class Proposal:
    """How a format would read a folder that it recognises."""

    options: Mapping[str, Any] = field(default_factory=dict)  # as in a recipe, besides format and path
    certainty: int = 2  # the highest wins: 3 for files that only this format has, 2 for its layout, 1 for a last resort
    unlabelled: Mapping[str, Any] | None = None  # the options of a second source, for the images that have no labels
    lists_every_box: bool = False  # reading only boxes gives the same boxes
    indexed: object = None  # what recognising has already read, for `open_proposed`


class SourceOptions(Credited, Flips, StreamOptions):
    essential: ClassVar[str] = "path"

    origin: Place = Field(alias="path")
    """A folder, an archive, URL#sha256=DIGITS, or a mapping such as {repo: ADDRESS, rev: TAG, inside: PATH}."""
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
    skip_bad_files: Annotated[bool, Field(strict=True)] = False
    """Whether to leave out corrupt images and those with broken labels. The dataset's card lists them."""

    _fetched: Path | None = None
    _bad_files: list[BadFiles] = PrivateAttr(default_factory=list)

    @property
    def has_own_splits(self) -> bool:
        """Whether the source may say which images are held out. A format that always may sets a ClassVar."""
        return False

    @property
    def local_folder(self) -> Path | None:
        """The files, if looking at them takes no fetching."""
        return (
            self.origin.local if self.origin.local and self.origin.local.is_dir() and not self.origin.inside else None
        )

    @property
    def path(self) -> Path:
        """Where the files lie on this machine. Validation must not ask, because this fetches them."""
        return self._fetched or self.fetch(silent)

    def fetch(self, progress: Progress) -> Path:
        self._fetched = self._fetched or fetch(self.origin, progress, self.reads_packed)
        return self._fetched

    def paths(self) -> list[Path]:
        """A checksum or revision in the recipe pins the others."""
        return [*super().paths(), *filter(None, [self.origin.local])]

    @classmethod
    def reads_packed(cls, archive: Path) -> bool:
        """Whether this file is the format's own, and so is not unpacked."""
        return False

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        """None unless the folder looks like this format. It leaves finding faults to `open`."""
        return None

    @abstractmethod
    def open(self, context: Context) -> "FileStream": ...

    def open_proposed(self, context: Context, proposal: Proposal) -> "FileStream":
        """For options that differ from the proposal's in `read` at most."""
        return self.open(context)

    def completed(self, stream: "FileStream") -> "FileStream":
        """With whatever lies outside the format's own files."""
        return stream

    def open_usable(self, context: Context) -> "FileStream":
        """What a build reads. Skipping decodes every image up front, so that counts are exact before any is dealt."""
        self.fetch(context.progress)
        stream = self.completed(self.open(context))
        return _readable(stream, self.bad_files(), context.progress) if self.skip_bad_files else stream

    def bad_files(self) -> BadFiles:
        self._bad_files.append(bad := BadFiles(self.path, self.skip_bad_files))
        return bad

    def skipped(self) -> dict[str, str]:
        """With skip_bad_files, all that opening has found, even if that left nothing to read."""
        return {file: reason for bad in self._bad_files for file, reason in bad.settle().items()}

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
        found = set(self.exclude).intersection(files)
        for pattern in [pattern for pattern in self.exclude if pattern not in found]:
            if not (matches := {file for file in files if fnmatchcase(file, pattern)}):
                raise InputError(f"{self.path}: exclude names '{pattern}', but no image has such a path here.")
            found |= matches
        return found


class FileStream(Stream):
    """One sample an image file."""

    own_splits: Sequence[str] = ()  # each image's split, where the source comes in several: train, val or test
    only_split: str = "train"  # otherwise, that of all
    notes: Sequence[str] = ()  # what was passed over, for the user
    skipped: Mapping[str, str] = {}  # file -> why, from BadFiles.settle
    # Neighbours often show one object and nothing says which, so a side takes a stretch of them, not a random draw.
    is_one_shoot: bool = False

    def __init__(self, root: Path, files: list[str], checksums: list[str] | None = None) -> None:
        self.root, self.files, self.size = root, files, len(files)
        if checksums:
            self.checksums = checksums

    @cached_property
    def checksums(self) -> list[str]:
        return [file_checksum(self.root, file) for file in self.files]

    @cached_property
    def digest(self) -> str:  # type: ignore[override]
        """Late, since it reads every file, and a conversion has no use for it."""
        return self.content_digest()

    def take(self, indices: Iterable[int]) -> Iterator[Sample]:
        return _each_once(indices, self.read)

    def take_stored(self, indices: Iterable[int], image_format: str) -> Iterator[Sample]:
        return _each_once(indices, lambda index: self.read_stored(index, image_format))

    @abstractmethod
    def read(self, index: int) -> Sample: ...

    def labelled(self, index: int, image: Pixels) -> Sample:
        """The sample around this image, of which only the shape may be used.

        Override it, with `read` as `self.labelled(index, read_image(...))`, and a copied file is never fully decoded.
        """
        return self.read(index)

    def content(self, index: int) -> bytes | None:
        """The image's bytes, where it is not a file of its own."""
        return None

    def read_stored(self, index: int, image_format: str) -> Sample:
        from synthgen.sources.stored import as_stored

        if (stored := as_stored(f"{self.root}/{self.files[index]}", image_format, self.content(index))) is None:
            return self.read(index)
        sample = self.labelled(index, stored.blank)
        is_whole_file = sample.image.shape == stored.blank.shape  # a format may cut its images
        return replace(sample, encoded=stored.content) if is_whole_file else sample

    @abstractmethod
    def annotation(self, index: int) -> object:
        """Plain data that changes whenever this image's labels do."""

    def class_of(self, index: int) -> str | None:
        """The class of the whole image, where it has one."""
        return None

    def objects_of(self, index: int) -> Objects | None:
        """The image's boxes, perhaps without instances. Override it where that needs no decoding."""
        return self.read(index).objects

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

    def stand_in(self, skipped: Mapping[str, str]) -> None:
        """Takes the place of the whole source, which has lost these files."""
        source = self._source
        self.own_splits = source.own_splits and [source.own_splits[index] for index in self._indices]
        self.notes, self.skipped, self.is_one_shoot = source.notes, {**source.skipped, **skipped}, source.is_one_shoot

    def read(self, index: int) -> Sample:
        return self._source.read(self._indices[index])

    def read_stored(self, index: int, image_format: str) -> Sample:
        return self._source.read_stored(self._indices[index], image_format)

    def annotation(self, index: int) -> object:
        return self._source.annotation(self._indices[index])

    def class_of(self, index: int) -> str | None:
        return self._source.class_of(self._indices[index])

    def objects_of(self, index: int) -> Objects | None:
        return self._source.objects_of(self._indices[index])

    def drive(self, index: int) -> str | None:
        return self._source.drive(self._indices[index])


def _each_once(indices: Iterable[int], read: Callable[[int], Sample]) -> Iterator[Sample]:
    for index, copies in itertools.groupby(indices):
        sample = read(index)
        yield from (sample for _ in copies)


def _readable(source: FileStream, bad: BadFiles, progress: Progress) -> FileStream:
    indices = []
    with progress("Looking for bad files", len(source.files)) as advance:
        for index, file in enumerate(source.files):
            with bad.trying(file):
                source.read(index)
                indices.append(index)
            advance(1)
    if not (skipped := bad.settle()):
        return source
    if not indices:
        raise InputError(f"{source.root}: every image is bad.\n{first_few(list(skipped.values()))}")
    usable = Subset(source, indices)
    usable.stand_in(skipped)
    return usable
