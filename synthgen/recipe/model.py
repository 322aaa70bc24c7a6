"""A validated recipe."""

import math
import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from synthgen.augment.steps import Pipeline
from synthgen.component import StreamOptions
from synthgen.fields import Name
from synthgen.options import Options
from synthgen.registry import release_of
from synthgen.sources.base import SourceOptions

TRAIN, TEST = "train", "test"  # the splits that `synthgen evaluate` reads
UNLABELLED = "unlabelled"
MAX_SAMPLES, MAX_SHARDS = 100_000_000, 100_000  # of one split
MAX_GENERATORS = 100

_Amount = Annotated[int, Field(strict=True, ge=0, le=MAX_SAMPLES)]


def _file_safe(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", name):
        raise ValueError(f"names files and stages, so use only a-z, A-Z, 0-9, _ and -, not {name!r:.60}.")
    return name


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise ValueError(f"lists '{name}' twice.")
        seen.add(name)
    return names


class Layout(Options):
    """A recipe's top level. Each section's entries are validated by their own models."""

    name: Annotated[Name, AfterValidator(_file_safe)]
    """Names the dataset's folder, shards and DVC stages: up to 100 ASCII letters, digits, _ and -."""
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**63)] = 0
    """Decides all randomness."""
    vars: dict[str, Any] | None = None
    """Values that the rest uses as ${name}, and that --set name=value overrides."""
    classes: Annotated[tuple[Name, ...], Field(min_length=1), AfterValidator(_distinct)] | None = None
    """Class names in id order, with every class of the splits' streams. By default, ids follow the streams' order."""
    sources: dict[str, Any] | None = None
    """Your images, by name. Each has a `format`."""
    generators: dict[str, Any] | None = None
    """Synthetic images, by name. Each has a `type`."""
    augmentations: dict[str, Any] | None = None
    """Named lists of steps."""
    splits: Annotated[dict[str, Any], Field(min_length=1)]
    """Each split's list of entries. Nothing is held out unless you declare a split for it."""
    arms: dict[str, Any] | None = None
    """What `synthgen evaluate` compares, baseline first: lists of train entries, as stream or stream+augment."""
    output: dict[str, Any] | None = None
    """How images and shards are written."""


class Entry(Options):
    """One stream's share of a split."""

    stream: Name = Field(alias="from")
    """A source or generator. All streams of a split must have the same kinds of label."""
    count: _Amount | None = None
    """How many samples, or 0 to leave the entry out. An endless generator needs it. Images are used equally often."""
    copies: _Amount | None = None
    """In place of count: samples of each of the stream's images, by default one. A generator draws each afresh."""
    augment: Name | None = None
    """A name under augmentations."""

    @model_validator(mode="after")
    def _one_amount(self) -> Self:
        if self.count is not None and self.copies is not None:
            raise ValueError("give count or copies, not both.")
        return self


class Ingredient(NamedTuple):
    """A stream's samples, plain or after one named augmentation."""

    stream: str
    augment: str = ""

    def __str__(self) -> str:
        return f"{self.stream}+{self.augment}" if self.augment else self.stream


Arms = Mapping[str, tuple[Ingredient, ...]]  # the first is the baseline


class Output(Options):
    image: Literal["jpg", "png"] = "jpg"
    """The images' format. Masks are always PNG."""
    quality: Annotated[int, Field(strict=True, ge=1, le=100)] = 95
    """JPEG quality. Below 95 every JPEG is encoded anew, and above 95 new ones keep colour at full resolution."""
    shard_size: Annotated[int, Field(strict=True, ge=1, le=1_000_000)] | None = None
    """The most samples in a shard. The default makes 8 shards, of 25 to 10,000 samples where it can."""


@dataclass(frozen=True)
class Recipe:
    path: Path
    name: str
    seed: int
    classes: tuple[str, ...] | None
    streams: Mapping[str, StreamOptions]  # those that a split needs, each after its inputs
    packages: Mapping[str, str]  # stream -> the plugin that provides its kind
    augmentations: Mapping[str, Pipeline]
    splits: Mapping[str, tuple[Entry, ...]]
    arms: Arms  # not in the description, because they change no sample
    output: Output
    description: Mapping[str, Any]  # the recipe as plain data, with vars filled in and no machine's paths
    path_settings: frozenset[str]  # the --set keys whose values are paths

    @property
    def uses_torch(self) -> bool:
        from synthgen.augment.fused import FUSED
        from synthgen.augment.pipeline import possible_operations

        used = {entry.augment for entries in self.splits.values() for entry in entries if entry.augment}
        operations = {operation.name for name in used for operation in possible_operations(self.augmentations[name])}
        return bool(operations - FUSED.keys()) or any(options.uses_torch for options in self.streams.values())

    def paths(self, streams: Iterable[str] | None = None) -> list[Path]:
        """The user's files and folders that these streams read, by default all of them."""
        names = self.streams if streams is None else streams
        return sorted({path for name in names for path in self.streams[name].paths()})

    def plugins(self, streams: Iterable[str] | None = None) -> dict[str, str]:
        """The release of each plugin that these streams come from, by default all of them."""
        names = self.streams if streams is None else streams
        packages = {self.packages[name] for name in names if name in self.packages}
        return {package: release_of(package) for package in sorted(packages)}

    def source(self, name: str) -> SourceOptions:
        options = self.streams[name]
        assert isinstance(options, SourceOptions)
        return options

    def labels_of(self, split: str) -> frozenset[str]:
        return self.streams[self.splits[split][0].stream].labels

    def readings(self) -> set[tuple[str, str]]:
        """Each stream with each split whose side of it is read."""
        return {
            reading
            for split, entries in self.splits.items()
            for entry in entries
            for reading in readings_through(self.streams, entry.stream, split, self.splits)
        }

    def readers(self) -> dict[str, list[str]]:
        """The same by stream, with the train split first."""
        read, splits = self.readings(), sorted(self.splits, key=lambda split: split != TRAIN)
        return {name: [split for split in splits if (name, split) in read] for name in self.streams}


def side_of(split: str, sides: Container[str | None] = ()) -> str:
    """The side of a source that a split reads. `unlabelled` is trained on, so without a side of its own it is train."""
    return TRAIN if split == UNLABELLED and split not in sides else split


def over_limit(samples: int, shard_size: int | None) -> str | None:
    """Why a split of this many samples cannot be built."""
    if samples > MAX_SAMPLES:
        return f"has {samples:,} samples, over the limit of {MAX_SAMPLES:,}."
    if shard_size and (shards := math.ceil(samples / shard_size)) > MAX_SHARDS:
        return f"has {shards:,} shards, over the limit of {MAX_SHARDS:,}. Raise shard_size."
    return None


def upstream(streams: Mapping[str, StreamOptions], names: Iterable[str]) -> list[str]:
    """These streams and all that feed them, each after its inputs."""
    ordered: list[str] = []
    seen: set[str] = set()

    def visit(name: str) -> None:
        if name in streams and name not in seen:
            seen.add(name)
            for feeder in streams[name].inputs():
                visit(feeder)
            ordered.append(name)

    for name in names:
        visit(name)
    return ordered


def readings_through(
    streams: Mapping[str, StreamOptions], name: str, split: str, splits: Container[str]
) -> set[tuple[str, str]]:
    """Each stream that a split reads through this one, with the split whose side of it is read."""
    fitting_split = TRAIN if TRAIN in splits else split
    found, waiting = set(), [(name, split)]
    while waiting:
        name, split = reading = waiting.pop()
        if name in streams and reading not in found:
            found.add(reading)
            for (key, *_), feeder in streams[name].located_inputs().items():
                waiting.append((feeder, fitting_split if key in streams[name].fitting_keys else split))
    return found
