"""What every export format provides."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import orjson

from synthgen.export.folder import Draft
from synthgen.export.samples import Labelled, Split


class Writer(ABC):
    needs: ClassVar[tuple[str, ...]]  # a split is exported if it has any of these kinds of label
    also_keeps: ClassVar[tuple[str, ...]] = ()
    attributes: ClassVar[tuple[str, ...]] = ()  # the per-box attributes that it has a place for

    def __init__(self, draft: Draft, name: str, classes: Sequence[str], splits: Mapping[str, Split]) -> None:
        self.draft, self.name, self.classes, self.splits = draft, name, classes, splits
        self.notes: list[str] = []
        self.counts = Counter[str]()  # further notes, by how often they applied
        self.left_out = Counter[str]()  # images, by split

    @classmethod
    def keeps(cls) -> set[str]:
        return {*cls.needs, *cls.also_keeps}

    def has(self, kind: str) -> bool:
        return any(kind in split.kinds for split in self.splits.values())

    @abstractmethod
    def write(self, split: str, samples: Iterator[Labelled]) -> None: ...

    @abstractmethod
    def finish(self) -> None:
        """Write what all splits share, and note what a user must know of the result."""

    def note_renamed(self, written: Sequence[str]) -> None:
        """State the classes that this format cannot spell, and save the way back to their names."""
        if renamed := {new: old for new, old in zip(written, self.classes, strict=True) if new != old}:
            self.draft.write("class_map.json", orjson.dumps(renamed, option=orjson.OPT_INDENT_2) + b"\n")
            examples = ", ".join(f"{old!r} is {new!r}" for new, old in list(renamed.items())[:3])
            self.notes.append(
                f"The format cannot spell {len(renamed)} of the class names, or tell them from others that differ only "
                f"in case, so {examples}. class_map.json maps them all back."
            )


def lines(rows: Sequence[str]) -> str:
    return "".join(f"{row}\n" for row in rows)


def number(value: float) -> str:
    """Without the trailing zeros that would fail a reader's int()."""
    return f"{value:.6f}".rstrip("0").rstrip(".")
