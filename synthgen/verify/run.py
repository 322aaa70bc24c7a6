"""Checking a whole dataset against its index, one sample in memory at a time."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2

from synthgen.build.executor import run_tasks
from synthgen.component import Advance, Progress
from synthgen.errors import InputError
from synthgen.files import checksum
from synthgen.recipe.model import side_of
from synthgen.store.dataset import Record, ShardFile
from synthgen.store.index import CARD, INDEX, Index, Shard, shards_in
from synthgen.store.members import further_in
from synthgen.verify.labels import checked_sample
from synthgen.verify.leaks import leaks, marks, photo_sources
from synthgen.verify.problem import Problem, Verdict


@dataclass
class _Contents:
    verdict: Verdict = field(default_factory=Verdict)
    streams: Counter[str] = field(default_factory=Counter)
    classes: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class _Check:
    folder: Path
    index: Index
    marks: Path | None  # where each shard leaves its own, if there are sides to leak between

    def run(self, shard: Shard, advance: Advance) -> _Contents:
        found, opened = _Contents(), self._open(shard)
        if isinstance(opened, Problem):
            found.verdict.add([opened])
            advance(shard.count)
            return found
        sources, previous = photo_sources(self.index.recipe), ""
        further = further_in(members := self.index.splits[shard.split].members)
        with (self.marks / shard.file if self.marks else Path(os.devnull)).open("wb") as marked:
            for record in opened.records():
                try:
                    _check_place(record, shard.split, previous, members)
                    sample, shown = checked_sample(record, self.index.classes, further)
                except (ValueError, cv2.error) as error:
                    found.verdict.add([Problem("sample", shard.file, record.key, f"{str(error).strip()}.")])
                else:
                    found.streams[str(sample.provenance["stream"])] += 1
                    found.classes.update(self.index.classes[label] for label in shown)
                    marked.writelines(marks(record, sample, sources) if self.marks else ())
                previous = record.key
                advance(1)
        found.verdict.samples = shard.count
        return found

    def _open(self, shard: Shard) -> ShardFile | Problem:
        if not (path := self.folder / shard.file).is_file():
            return Problem("missing", shard.file, None, "this shard is missing.")
        if (size := path.stat().st_size) != shard.bytes:
            return Problem("checksum", shard.file, None, f"damaged: it has {size:,} bytes, not {shard.bytes:,}.")
        if checksum(path) != shard.sha256:
            return Problem("checksum", shard.file, None, f"damaged: its SHA-256 is not the one in {INDEX}.")
        try:
            return ShardFile(self.folder, shard)
        except InputError:
            return Problem(
                "count", shard.file, None, f"it does not hold the {shard.count:,} samples that {INDEX} says."
            )


def _check_place(record: Record, split: str, previous_key: str, members: Sequence[str]) -> None:
    if not record.key.startswith(f"{split}-") or record.key <= previous_key:
        raise ValueError("its key is repeated, out of order, or another split's")
    if record.members.keys() != {*members, "json", record.image_format}:
        raise ValueError(f"it has the members {', '.join(record.members)}, and its split {', '.join(members)}")


def verify(folder: Path, index: Index, workers: int, progress: Progress) -> Verdict:
    verdict, shards = Verdict(), [shard for shard in index.shards if shard.split in index.splits]
    verdict.add(_against_listing(folder, index))
    with tempfile.TemporaryDirectory() as temporary:
        marked = Path(temporary) if len({side_of(split) for split in index.splits}) > 1 else None
        with progress("Verifying samples", sum(shard.count for shard in shards)) as advance:
            contents = run_tasks(_Check(folder, index, marked), shards, workers, advance)
        for found in contents:
            verdict.samples += found.verdict.samples
            verdict.total += found.verdict.total
            verdict.problems += found.verdict.problems
        for split in index.splits:
            own = [found for shard, found in zip(shards, contents, strict=True) if shard.split == split]
            if not any(found.verdict.total for found in own):  # or a damaged shard would be reported again
                verdict.add(_against_tallies(index, split, own))
        if marked:
            verdict.add(leaks([shard for shard in shards if (marked / shard.file).exists()], marked))
    return verdict


def _against_listing(folder: Path, index: Index) -> Iterator[Problem]:
    if not (folder / CARD).is_file():
        yield Problem("missing", CARD, None, "the card is missing.")
    for name in sorted({path.name for path in shards_in(folder, index.name)} - index.files()):
        yield Problem("stray", name, None, f"{INDEX} does not list this shard.")
    for name, times in Counter(shard.file for shard in index.shards).items():
        if times > 1:
            yield Problem("count", INDEX, None, f"it lists {name} {times} times.")
    for name in dict.fromkeys([*index.splits, *(shard.split for shard in index.shards)]):
        stated = index.splits[name].count if name in index.splits else 0
        if (listed := sum(shard.count for shard in index.shards if shard.split == name)) != stated:
            yield Problem("count", INDEX, None, f"'{name}' has {stated:,} samples, and its shards {listed:,}.")


def _against_tallies(index: Index, split: str, contents: Sequence[_Contents]) -> Iterator[Problem]:
    for word, stated, counters in (
        ("stream", index.splits[split].streams, [found.streams for found in contents]),
        ("class", index.splits[split].classes, [found.classes for found in contents]),
    ):
        real = sum(counters, Counter[str]())
        for name in stated | real:
            if (count := stated.get(name, 0)) != real[name]:
                told = f"'{split}' has {count:,} samples of the {word} '{name}', and its shards {real[name]:,}."
                yield Problem("count", INDEX, None, told)
