"""A whole export: choose the splits, write, and say what the format could not hold."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from synthgen.errors import InputError
from synthgen.export.folder import exporting
from synthgen.export.formats import Format
from synthgen.export.samples import BOXES, Contents, Labelled
from synthgen.export.writer import lines
from synthgen.sample import ATTRIBUTES

if TYPE_CHECKING:
    from synthgen.component import Advance, Progress


@dataclass(frozen=True)
class Exported:
    images: dict[str, int]  # by split
    notes: list[str]


def is_built(place: str) -> bool:
    """Whether this means a dataset and not a source. A path that does not exist can only be a dataset's name."""
    path = Path(place).expanduser()
    if (path / "index.json").exists():
        from synthgen.store.index import read_index

        return bool(read_index(path)) or any(path.glob("*.tar"))
    return ("stores/datasets" / path / "index.json").exists() or not (path.exists() or "://" in place)


def export(contents: Contents, to: Format, needs_every_split: bool, out: Path, progress: "Progress") -> Exported:
    if out.resolve().is_relative_to(contents.path.resolve()):
        raise InputError(f"--out {out} lies inside the dataset. Choose another folder.")
    splits = {name: split for name, split in contents.splits.items() if set(split.kinds) & set(to.writer.needs)}
    unfit = {name: split.kinds for name, split in contents.splits.items() if name not in splits}
    if unfit and (needs_every_split or not splits):
        name, kinds = next(iter(unfit.items()))
        raise InputError(f"{contents.path}: {_why_not(to, name, kinds)} {_instead(kinds)}")
    notes = [f"Left out: {_why_not(to, name, kinds)}" for name, kinds in unfit.items()]
    notes += _losses(to, [kind for split in splits.values() for kind in split.kinds], contents.attributes)
    with exporting(out) as draft:
        writer = to.writer(draft, contents.name, contents.classes, splits)
        with progress("Exporting", sum(split.size for split in splits.values())) as advance:
            for name, split in splits.items():
                writer.write(name, _counted(split.samples(), advance))
        writer.finish()
        notes += [*contents.notes, *(f"{note}: {count:,}." for note, count in writer.counts.items() if count)]
        notes += writer.notes
        draft.write("README.txt", lines([f"{contents.name} as {to}, from synthgen export.", "", *notes]))
    return Exported({name: split.size - writer.left_out[name] for name, split in splits.items()}, notes)


def _counted(samples: Iterator[Labelled], advance: "Advance") -> Iterator[Labelled]:
    for sample in samples:
        yield sample
        advance(1)


def _why_not(to: Format, split: str, kinds: Sequence[str]) -> str:
    return f"{to} needs {' or '.join(to.writer.needs)}, and the split {split} has {' and '.join(kinds) or 'no labels'}."


def _instead(kinds: Sequence[str]) -> str:
    fitting = [to for to in Format if set(kinds) & set(to.writer.needs)]
    crops = ", or crop the boxes in a recipe to get image classes" * (BOXES in kinds)
    return f"Use --to {'|'.join(fitting)}{crops}." if fitting else "Read it with synthgen.load."


def _losses(to: Format, kinds: Sequence[str], present: Collection[str]) -> list[str]:
    kept = to.writer.keeps()
    lost = [kind for kind in dict.fromkeys(kinds) if kind not in kept]
    attributes = [name for name in ATTRIBUTES if name in present and name not in to.writer.attributes]
    if attributes and BOXES in kinds and BOXES in kept:
        lost.append(f"each box's {', '.join(attributes)}")
    return [f"Left out, since {to} has no place for them: {'; '.join(lost)}."] if lost else []
