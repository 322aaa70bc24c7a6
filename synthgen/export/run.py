"""A whole export: choose the splits, check the shards, write, and say what the format could not hold."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from synthgen.errors import InputError
from synthgen.export.folder import exporting
from synthgen.export.formats import Format
from synthgen.export.samples import BOXES, Stored
from synthgen.export.writer import lines
from synthgen.sample import ATTRIBUTES
from synthgen.store.dataset import Record, StoredSplit
from synthgen.store.index import Index

if TYPE_CHECKING:
    from synthgen.component import Advance, Progress


@dataclass(frozen=True)
class Exported:
    images: dict[str, int]  # by split
    notes: list[str]


def export(folder: Path, index: Index, to: Format, asked: Sequence[str], out: Path, progress: "Progress") -> Exported:
    if out.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"--out {out} lies inside the dataset. Choose another folder.")
    stored = {split: StoredSplit(folder, index, split) for split in asked or index.splits}
    kinds = {split: _kinds(records[0]) for split, records in stored.items()}
    unfit = [split for split in stored if not set(kinds[split]) & set(to.writer.needs)]
    if unfit and (asked or len(unfit) == len(stored)):
        raise InputError(f"{folder}: {_why_not(to, unfit[0], kinds[unfit[0]])} {_instead(kinds[unfit[0]])}")
    notes = [f"Left out: {_why_not(to, split, kinds.pop(split))}" for split in unfit]
    notes += _losses(to, [kind for own in kinds.values() for kind in own], index)
    with exporting(out) as draft:
        writer = to.writer(draft, index, kinds)
        with progress("Exporting", sum(len(stored[split]) for split in kinds)) as advance:
            for split in kinds:
                writer.write(split, _samples(stored[split], advance))
        writer.finish()
        notes += [f"{note}: {count:,}." for note, count in writer.counts.items() if count] + writer.notes
        draft.write("README.txt", lines([f"{index.name} as {to}, from synthgen export.", "", *notes]))
    return Exported({split: len(stored[split]) - writer.left_out[split] for split in kinds}, notes)


def _kinds(record: Record) -> list[str]:
    try:
        return Stored(record).kinds()
    except (KeyError, ValueError) as error:
        raise record.damaged(error) from None


def _samples(records: StoredSplit, advance: "Advance") -> Iterator[Stored]:
    for record in records.verified():  # images are copied unread, so nothing else would notice a damaged one
        if not re.fullmatch(r"\w+-\d+", record.key, re.ASCII):
            raise record.damaged(ValueError("its name is not a split and a number"))
        yield Stored(record)
        advance(1)


def _why_not(to: Format, split: str, kinds: Sequence[str]) -> str:
    return f"{to} needs {' or '.join(to.writer.needs)}, and the split {split} has {' and '.join(kinds) or 'no labels'}."


def _instead(kinds: Sequence[str]) -> str:
    fitting = [to for to in Format if set(kinds) & set(to.writer.needs)]
    crops = ", or crop the boxes in a recipe to get image classes" * (BOXES in kinds)
    return f"Use --to {'|'.join(fitting)}{crops}." if fitting else "Read it with synthgen.load."


def _losses(to: Format, kinds: Sequence[str], index: Index) -> list[str]:
    kept = {*to.writer.needs, *to.writer.also_keeps}
    lost = [kind for kind in dict.fromkeys(kinds) if kind not in kept]
    attributes = [name for name in ATTRIBUTES if name in index.json_fields and name not in to.writer.attributes]
    if attributes and BOXES in kinds and BOXES in kept:
        lost.append(f"each box's {', '.join(attributes)}")
    return [f"Left out, since {to} has no place for them: {'; '.join(lost)}."] if lost else []
