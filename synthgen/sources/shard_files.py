"""Finding WebDataset shards, and the samples in them. A member is only ever read as bytes."""

import itertools
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from synthgen.errors import InputError, nearest
from synthgen.fetch.archive import tar_members
from synthgen.fetch.origin import is_archive
from synthgen.files import IMAGE_SUFFIXES, files_under
from synthgen.sources.layout import split_in
from synthgen.store.index import Shard, read_index
from synthgen.store.members import FURTHER, further_in

CLASS_MEMBERS = ("cls", "cls.txt", "class", "cls2", "label")
MASK_MEMBERS = ("mask.png", "seg.png", "label.png", "mask")
INSTANCES = "instances.png"
CLASS_FIELDS = ("label", "class", "cls")
_LARGEST_MEMBER = 500_000_000


class ShardPlace(NamedTuple):
    path: Path
    name: str  # its path in the source
    split: str | None
    entry: Shard | None  # in synthgen's index


class Member(NamedTuple):
    path: Path
    start: int
    size: int

    def content(self) -> bytes:
        with open(self.path, "rb", buffering=0) as file:  # noqa: PTH123
            file.seek(self.start)
            return file.read(self.size)


def shards_in(path: Path, splits: Sequence[str] | None = None) -> list[ShardPlace]:
    folder = path if path.is_dir() else path.parent
    index = read_index(folder)
    entries = {entry.file: entry for entry in index.shards} if index else {}
    if path.is_dir():
        names = list(entries) or [name for name in files_under(path, (".tar", ".tgz", ".gz")) if is_archive(name)]
    else:
        names = [path.name]
    shards = [ShardPlace(folder / n, n, e.split if (e := entries.get(n)) else split_in(n), e) for n in names]
    known = {shard.split or "train" for shard in shards}
    for split in set(splits or ()) - known:
        raise InputError(f"{path}: it has no split '{split}'. {nearest(split, sorted(known))}")
    return [shard for shard in shards if not splits or (shard.split or "train") in splits]


def samples_in(shard: Path, unpacked: Path | None = None) -> Iterator[tuple[str, dict[str, Member]]]:
    """Each key with its members, by extension. Those of a compressed shard lie in the folder `unpacked`."""

    def members() -> Iterator[tuple[str, str, Member]]:
        for _, info in tar_members(shard, shard):
            folder, name = posixpath.split(posixpath.normpath(info.name))
            stem, _, extension = name.partition(".")
            if info.isdir() or not stem or not extension:  # clutter such as ._1.jpg
                continue
            if not info.isreg() or info.issparse() or info.size > _LARGEST_MEMBER:
                raise InputError(f"{shard}: {info.name!r} is not a plain file of up to {_LARGEST_MEMBER:,} bytes.")
            place = (unpacked / folder / name, 0) if unpacked else (shard, info.offset_data)
            yield posixpath.join(folder, stem), extension.lower(), Member(*place, info.size)

    for key, group in itertools.groupby(members(), lambda member: member[0]):
        yield key, {extension: member for _, extension, member in group}


def image_member(members: Mapping[str, Member]) -> str | None:
    images = [name for name in members if f".{name.removeprefix('image.').removeprefix('rgb.')}" in IMAGE_SUFFIXES]
    return min(images, key=lambda name: not name.endswith(("jpg", "jpeg")), default=None)


def parsed_facts(content: bytes, where: object) -> dict[str, Any]:
    try:
        facts = orjson.loads(content)
    except orjson.JSONDecodeError as error:
        raise InputError(f"{where}: its JSON is not valid ({error.msg}).") from None
    return facts if isinstance(facts, dict) else {}


def labels_in(shard: ShardPlace) -> list[str]:
    """The kinds of label that its first sample has."""
    if not shard.path.is_file():
        raise InputError(f"{shard.path}: this shard is missing. Run `dvc pull`, or build the dataset again.")
    members = next((members for _, members in samples_in(shard.path) if image_member(members)), {})
    facts = {}
    if json := members.get("json"):
        for tar, info in tar_members(shard.path, shard.path):  # through tarfile, since it may be compressed
            if info.offset_data == json.start and (file := tar.extractfile(info)):
                facts = parsed_facts(file.read(), shard.path)
                break
    has = {
        "classes": members.keys() & CLASS_MEMBERS or any(isinstance(facts.get(k), int | str) for k in CLASS_FIELDS),
        "masks": members.keys() & MASK_MEMBERS,
        "instances" if INSTANCES in members else "boxes": "boxes" in facts and "labels" in facts,
    }
    return [kind for kind, is_there in has.items() if is_there] + list(further_in(members))


def first_labels(path: Path, splits: Sequence[str] | None) -> list[str]:
    shards = sorted(shards_in(path, splits), key=lambda shard: shard.split != "train")
    # Another tool's depth.png may mean something else, so it is read only on request.
    return [kind for kind in labels_in(shards[0]) if shards[0].entry or kind not in FURTHER] if shards else []
