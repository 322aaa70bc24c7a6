"""A built dataset, opened for reading any sample in any order."""

import os
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import IO, Any, BinaryIO

import orjson

from synthgen.errors import InputError, nearest
from synthgen.files import checksum
from synthgen.store.index import INDEX, Index, Shard, read_index

_BLOCK = 512
_RESTORE = "Run `dvc pull`, or build the dataset again."


@dataclass(frozen=True, slots=True)
class Record:
    """One sample as it is stored."""

    shard: Path
    key: str
    members: dict[str, bytes]  # by extension

    @property
    def image_format(self) -> str:
        return "jpg" if "jpg" in self.members else "png"

    def damaged(self, cause: Exception) -> InputError:
        return InputError(f"{self.shard}: the sample {self.key} is damaged ({cause}). {_RESTORE}")


def find_dataset(dataset: str | os.PathLike[str]) -> tuple[Path, Index]:
    """The dataset in this folder, or of this name under stores/datasets."""
    folder = Path(dataset).expanduser()
    if not (folder / INDEX).exists() and (stored := "stores/datasets" / folder).is_dir():
        folder = stored
    # A split's name becomes a folder's in an export.
    if (index := read_index(folder)) and all(re.fullmatch(r"\w+", split) for split in index.splits):
        return folder, index
    if not folder.exists():
        advice = f"Run `synthgen build {folder.name}`, or in a fresh clone `dvc pull`."
        if folder.name and (trial := Path(".synthgen/trials", folder.name)).is_dir():
            advice = f"Its trial is in {trial}."
        else:
            advice = nearest(folder.name, (path.name for path in Path("stores/datasets").glob("*/")), advice)
        raise InputError(f"{folder}: no such dataset. {advice}")
    if (folder / INDEX).exists():
        raise InputError(f"{folder / INDEX}: damaged, or not written by synthgen. {_RESTORE}")
    raise InputError(f"{folder}: not a dataset. Give the folder that `synthgen build` wrote, with its {INDEX}.")


class StoredSplit:
    """A split's records. It holds no open file, so a forked or spawned process can use a copy of it."""

    def __init__(self, folder: Path, index: Index, split: str) -> None:
        if split not in index.splits:
            raise InputError(f"{folder}: there is no split '{split}'. {nearest(split, index.splits)}")
        self.shards = [ShardFile(folder, shard) for shard in index.shards if shard.split == split]
        self._firsts = [0, *accumulate(shard.entry.count for shard in self.shards)]

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, position: int) -> Record:
        if not -len(self) <= position < len(self):
            raise IndexError(f"sample {position} of a split of {len(self)}")
        position %= len(self)
        number = bisect_right(self._firsts, position) - 1
        return self.shards[number].read(position - self._firsts[number])

    def facts(self) -> Iterator[tuple[Record, dict[str, Any]]]:
        """Each sample's JSON, without reading its other members."""
        for shard in self.shards:
            for record in shard.only(b"json"):
                try:
                    yield record, orjson.loads(record.members["json"])
                except ValueError as error:
                    raise record.damaged(error) from None

    def verified(self) -> Iterator[Record]:
        """All records, each after its shard's checksum has matched. Opening checks only sizes and counts."""
        with ThreadPoolExecutor(1) as pool:  # hashes one shard ahead, which is then still in the page cache
            checks = [pool.submit(shard.verify) for shard in self.shards[:1]]
            for number, shard in enumerate(self.shards):
                checks += [pool.submit(following.verify) for following in self.shards[number + 1 : number + 2]]
                checks[number].result()
                yield from shard.records()


class ShardFile:
    """Only for the plain headers that synthgen writes: tarfile takes longer over them than a sign takes to decode."""

    def __init__(self, folder: Path, entry: Shard) -> None:
        self.path, self.entry = (folder / entry.file).absolute(), entry
        try:
            status = self.path.stat()
            self._modified = status.st_mtime_ns
            self._starts = self._scan() if status.st_size == entry.bytes else array("q")
        except FileNotFoundError:
            raise InputError(f"{self.path}: this shard is missing. {_RESTORE}") from None
        except ValueError:
            raise self._mismatch() from None
        if len(self._starts) != entry.count + 1:
            raise self._mismatch()

    def verify(self) -> None:
        if checksum(self.path) != self.entry.sha256:
            raise self._mismatch()

    def read(self, number: int) -> Record:
        start, end = self._starts[number : number + 2]
        with self._opened(buffering=0) as file:
            file.seek(start)
            return self._record(file.read(end - start))

    def records(self) -> Iterator[Record]:
        with self._opened(buffering=1 << 18) as file:
            for start, end in pairwise(self._starts):
                yield self._record(file.read(end - start))

    def only(self, wanted: bytes) -> Iterator[Record]:
        """Each record with just this member."""
        with self.path.open("rb") as file:
            for _, key, extension, size in _headers(file):
                if extension == wanted:
                    yield Record(self.path, key.decode(), {wanted.decode(): file.read(size)})

    @contextmanager
    def _opened(self, buffering: int) -> Iterator[IO[bytes]]:
        with self.path.open("rb", buffering=buffering) as file:
            # A new build replaces shards under the same names, with other samples at these offsets.
            if (modified := os.fstat(file.fileno()).st_mtime_ns) != self._modified:
                if checksum(self.path) != self.entry.sha256:
                    raise InputError(f"{self.path}: this shard changed while it was being read. Open it again.")
                self._modified = modified
            yield file

    def _record(self, blocks: bytes) -> Record:
        key, members, offset = b"", {}, 0
        while offset < len(blocks):
            key, extension, size = _header(blocks[offset : offset + _BLOCK])
            members[extension.decode(errors="replace")] = blocks[offset + _BLOCK : offset + _BLOCK + size]
            offset += _span(size)
        return Record(self.path, key.decode(errors="replace"), members)

    def _scan(self) -> "array[int]":
        """Where each sample starts, and where the last one ends."""
        starts, previous = array("q"), None
        with self.path.open("rb") as file:
            for offset, key, _, _ in _headers(file):
                if key != previous:
                    starts.append(offset)
                previous = key
            starts.append(file.tell() - _BLOCK)
        return starts

    def _mismatch(self) -> InputError:
        return InputError(f"{self.path}: this shard is not the one that {INDEX} describes. {_RESTORE}")


def _headers(file: BinaryIO) -> Iterator[tuple[int, bytes, bytes, int]]:
    """Each member's offset, key, extension and size, while the file stands at its content."""
    offset = 0
    while (block := file.read(_BLOCK))[:1] != b"\0":
        key, extension, size = _header(block)
        yield offset, key, extension, size
        file.seek(offset := offset + _span(size))


def _header(block: bytes) -> tuple[bytes, bytes, int]:
    """A member's key, extension and size."""
    key, _, extension = block[: block.index(0)].partition(b".")
    if (size := int(block[124:135], 8)) < 0:
        raise ValueError("a negative size")
    return key, extension, size


def _span(size: int) -> int:
    return _BLOCK + size + -size % _BLOCK
