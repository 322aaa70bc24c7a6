"""Samples in two splits that are one image, or were made of one photo. The search is on disk, in SQLite."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import orjson

from synthgen.recipe.model import side_of
from synthgen.sample import Sample
from synthgen.store.dataset import Record
from synthgen.store.index import Shard
from synthgen.verify.problem import Problem

# The first mark of each side, beside that of every later side.
_SHARED = """
WITH firsts AS (SELECT mark, side, shard, key, photo, min(rowid) AS place FROM marks GROUP BY mark, side)
SELECT b.shard, b.key, a.shard, a.key, max(a.photo)
FROM firsts a JOIN firsts b ON a.mark = b.mark AND a.place < b.place
GROUP BY b.shard, b.key
"""


def photo_sources(recipe: Mapping[str, Any]) -> dict[str, str]:
    """For each stream whose samples' `source` is one photo, the source that has it.

    Renders of one artwork file are no copies of each other, and an earlier dataset may have several photos of one name.
    """
    sources, generators = recipe.get("sources", {}), recipe.get("generators", {})
    found = {name: name for name, options in sources.items() if options.get("format") != "webdataset"}
    for name, options in generators.items():  # each comes after its inputs
        if (feeder := str(options.get("from"))) in found:
            found[name] = found[feeder]
    return found


def marks(record: Record, sample: Sample, sources: Mapping[str, str]) -> Iterator[bytes]:
    """Lines of a shard's file of marks. No mark may be on two sides."""

    def line(content: bytes, photo: str) -> bytes:
        mark = hashlib.sha256(content).hexdigest()[:32]
        return orjson.dumps([mark, record.key, photo], option=orjson.OPT_APPEND_NEWLINE)

    pixels = sample.image.reshape(-1)
    if (pixels[3:] != pixels[:-3]).any():  # a dead camera's blank frames are all alike, and give nothing away
        yield line(record.members[record.image_format], "")
    source, file = sources.get(str(sample.provenance["stream"])), sample.provenance.get("source")
    if source and file:
        yield line(orjson.dumps([source, file]), f"{file} of '{source}'")


def leaks(shards: Iterable[Shard], folder: Path) -> Iterator[Problem]:
    """`folder` has a file of marks for each of these shards."""
    with closing(sqlite3.connect("")) as database:  # a temporary file
        database.execute("CREATE TABLE marks (mark, key, photo, side, shard)")
        for shard in shards:
            with (folder / shard.file).open("rb") as lines:
                rows = ((*orjson.loads(line), side_of(shard.split), shard.file) for line in lines)
                database.executemany("INSERT INTO marks VALUES (?, ?, ?, ?, ?)", rows)
        for file, key, other_file, other_key, photo in database.execute(_SHARED):
            bond = f"made of {photo}, as is" if photo else "the same image as"
            yield Problem("leak", file, key, f"{bond} {other_key} in {other_file}.")
