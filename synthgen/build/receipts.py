"""What a finished shard holds. Its receipt, written last, lets a later run keep the shard."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from synthgen.files import appearing_whole, checksum
from synthgen.store.index import Shard


@dataclass
class Tally:
    """For the index."""

    members: list[str] = field(default_factory=list)
    streams: Counter[str] = field(default_factory=Counter)
    classes: Counter[int] = field(default_factory=Counter)
    json_fields: dict[str, str] = field(default_factory=dict)
    unchanged: Counter[str] = field(default_factory=Counter)  # samples that a generator left alone, by its reason


@dataclass(frozen=True)
class Receipt:
    shard: Shard
    tally: Tally
    is_kept: bool = False  # from an earlier run

    def save(self, folder: Path) -> None:
        record = {"shard": self.shard.model_dump(), **vars(self.tally)}
        with appearing_whole(_path(folder / self.shard.file)) as draft:
            draft.write_bytes(orjson.dumps(record, option=orjson.OPT_NON_STR_KEYS))


def kept_receipt(shard_file: Path) -> Receipt | None:
    """None unless the shard was finished, and still has its checksum."""
    try:
        record = orjson.loads(_path(shard_file).read_bytes())
        shard = Shard.model_validate(record["shard"])
        classes = Counter({int(label): count for label, count in record["classes"].items()})
        streams, unchanged = Counter(record["streams"]), Counter(record["unchanged"])
        tally = Tally(record["members"], streams, classes, record["json_fields"], unchanged)
        return Receipt(shard, tally, is_kept=True) if checksum(shard_file) == shard.sha256 else None
    except (FileNotFoundError, ValueError, KeyError):
        return None


def _path(shard_file: Path) -> Path:
    return shard_file.with_suffix(".receipt")
