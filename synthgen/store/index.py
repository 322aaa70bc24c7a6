"""index.json: what a dataset folder holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import orjson
from pydantic import BaseModel, Field, ValidationError, model_validator

from synthgen.errors import InputError
from synthgen.files import checksums

FORMAT_VERSION = 1
INDEX, CARD = "index.json", "README.md"


class Shard(BaseModel):
    file: Annotated[str, Field(pattern=r"^[\w-]+\.tar$")]
    split: str
    count: int
    bytes: int
    sha256: str


class Split(BaseModel):
    count: int
    members: list[str]
    streams: dict[str, int]
    classes: dict[str, int]  # samples that show each class


@dataclass(frozen=True)
class Credit:
    licence: str | None
    credit: str | None


class Index(BaseModel):
    format_version: int = FORMAT_VERSION
    name: str
    fingerprint: str  # of the recipe and its inputs' content
    classes: list[str]
    splits: dict[str, Split]
    shards: list[Shard]
    json_fields: dict[str, str]  # the type of each key in the samples' JSON
    recipe: dict[str, Any]
    notes: list[str] = []  # what reading and splitting the sources passed over
    skipped: dict[str, dict[str, str]] = {}  # source -> bad file -> why
    credits: dict[str, Credit] = {}  # by source
    libraries: dict[str, str] = {}  # the versions that built it
    models: dict[str, str] = {}  # generator -> the name of its fitted model's folder

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.splits or self.splits.keys() - {shard.split for shard in self.shards}:
            raise ValueError("a split has no shard")
        for streams in (self.recipe.get(section, {}) for section in ("sources", "generators")):
            if not isinstance(streams, dict) or not all(isinstance(options, dict) for options in streams.values()):
                raise ValueError("the recipe's streams are no mappings")
        return self

    def files(self) -> set[str]:
        return {INDEX, CARD, *(shard.file for shard in self.shards)}

    def damaged_shards(self, folder: Path) -> list[str]:
        """Those that are missing, or lack their checksum."""
        present = [shard.file for shard in self.shards if (folder / shard.file).is_file()]
        found = dict(zip(present, checksums(folder / file for file in present), strict=True))
        return [shard.file for shard in self.shards if found.get(shard.file) != shard.sha256]

    def is_intact(self, folder: Path) -> bool:
        is_whole = (folder / CARD).is_file() and len(shards_in(folder, self.name)) == len(self.shards)
        return is_whole and not self.damaged_shards(folder)


def shards_in(folder: Path, name: str) -> list[Path]:
    return list(folder.glob(f"{name}-*-*.tar"))


def read_index(folder: Path) -> Index | None:
    """None if the folder holds no index that synthgen wrote."""
    try:
        return parse_index((folder / INDEX).read_bytes(), folder)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def parse_index(content: bytes, owner: object) -> Index | None:
    try:
        data = orjson.loads(content)
        version = data.get("format_version") if isinstance(data, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(f"{owner}: this dataset has format version {version}. Upgrade synthgen to use it.")
        return Index.model_validate(data)
    except (orjson.JSONDecodeError, ValidationError):
        return None
