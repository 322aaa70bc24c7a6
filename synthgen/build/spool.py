"""Where a shard's records wait for their shuffle."""

from collections.abc import Iterator
from typing import IO

_MEMORY_BYTES = 96 << 20


class Spool:
    """The first records stay in memory as they are, which saves a copy into fresh pages. The rest go to `overflow`."""

    def __init__(self, count: int, overflow: IO[bytes]) -> None:
        self._records: list[bytes | range] = [b""] * count
        self._overflow, self._bytes = overflow, 0

    def put(self, place: int, record: bytes) -> None:
        self._bytes += len(record)
        if self._bytes <= _MEMORY_BYTES:
            self._records[place] = record
        else:
            start = self._overflow.tell()
            self._records[place] = range(start, start + self._overflow.write(record))

    def __iter__(self) -> Iterator[bytes]:
        for record in self._records:
            if isinstance(record, bytes):
                yield record
            else:
                self._overflow.seek(record.start)
                yield self._overflow.read(len(record))
