"""The options that every source shares: where it lies, its class map, and how it is split."""

import math
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, StrictBool

from synthgen.component import Context, Credited, Flips, Progress, StreamOptions, silent
from synthgen.errors import InputError, nearest
from synthgen.fetch.cache import fetch
from synthgen.fetch.origin import Place
from synthgen.fields import Name, by_name, existing_path
from synthgen.sample import IGNORE
from synthgen.sources.bad_files import BadFiles
from synthgen.sources.stream import FileStream, Subset
from synthgen.wording import first_few

ONLY_BOXES = "only its boxes are read."  # starts a note


def _whole(shares: dict[str, float]) -> dict[str, float]:
    if len(shares) < 2 or not math.isclose(sum(shares.values()), 1, abs_tol=0.011):
        raise ValueError("should be two or more shares that add up to 1, such as {train: 0.9, test: 0.1}.")
    return shares


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}.") from None
    return text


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
    """New names for the source's classes. Equal names merge, null drops, and the key "*" means all others.

    A dropped class's pixels become 255.
    """
    exclude: tuple[Name, ...] = ()
    """Images to leave out, by their path in the source. A path may hold the wildcard *."""
    split: Shares | None = None
    """Each split's share of the images, such as {train: 0.9, test: 0.1}."""
    stratify: StrictBool = True
    """Whether every class is split in the shares of split. A mask counts for each class that it shows."""
    group_pattern: Annotated[Name, AfterValidator(_pattern)] | None = None
    """A regular expression. Images stay together when it captures the same text in their paths.

    '.+' turns off grouping by name.
    """
    group_table: Annotated[Path, BeforeValidator(existing_path), by_name] | None = None
    """A CSV file with the columns file and group. A group's images stay together. It comes before group_pattern."""
    skip_bad_files: StrictBool = False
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
    def open(self, context: Context) -> FileStream: ...

    def open_proposed(self, context: Context, proposal: Proposal) -> FileStream:
        """For options that differ from the proposal's in `read` at most."""
        return self.open(context)

    def completed(self, stream: FileStream) -> FileStream:
        """With whatever lies outside the format's own files."""
        return stream

    def open_usable(self, context: Context) -> FileStream:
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

    def map_classes(self, names: Sequence[str], for_masks: bool = False) -> tuple[tuple[str, ...], list[int | None]]:
        classes, ids = mapped_classes(self.class_map, names, self.path)
        if for_masks and len(classes) > IGNORE:
            raise InputError(f"{self.path}: {len(classes)} classes, but a mask holds at most {IGNORE}. Use class_map.")
        return classes, ids

    def excluded(self, files: Sequence[str]) -> set[str]:
        found = set(self.exclude).intersection(files)
        for pattern in [pattern for pattern in self.exclude if pattern not in found]:
            if not (matches := {file for file in files if fnmatchcase(file, pattern)}):
                raise InputError(f"{self.path}: exclude names '{pattern}', but no image has such a path here.")
            found |= matches
        return found


def mapped_classes(
    class_map: Mapping[str, str | None], names: Sequence[str], owner: Path
) -> tuple[tuple[str, ...], list[int | None]]:
    """The classes after the map, and for each of `names` its id among them, or None if it is dropped."""
    for name in class_map.keys() - {*names, "*"}:
        raise InputError(f"{owner}: class_map names '{name}', which is not a class here. {nearest(name, names)}")
    mapped = [class_map.get(name, class_map.get("*", name)) for name in names]
    ids = {name: index for index, name in enumerate(dict.fromkeys(name for name in mapped if name is not None))}
    if not ids:
        raise InputError(f"{owner}: class_map drops every class.")
    return tuple(ids), [None if name is None else ids[name] for name in mapped]


def _readable(source: FileStream, bad: BadFiles, progress: Progress) -> FileStream:
    indices = []
    with progress("Looking for bad files", len(source.files)) as advance:
        for index, file in enumerate(source.files):
            with bad.trying(file):
                source.read_stored(index, "jpg")
                indices.append(index)
            advance(1)
    if not (skipped := bad.settle()):
        return source
    if not indices:
        raise InputError(f"{source.root}: every image is bad.\n{first_few(list(skipped.values()))}")
    usable = Subset(source, indices)
    usable.stand_in(skipped)
    return usable
