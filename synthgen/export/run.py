"""A whole export: choose the splits, write, and say what the format could not hold."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from synthgen.errors import InputError
from synthgen.export.folder import exporting
from synthgen.export.formats import Format
from synthgen.export.samples import BOXES, Contents, Labelled, Split
from synthgen.export.writer import lines
from synthgen.sample import ATTRIBUTES
from synthgen.wording import some

if TYPE_CHECKING:
    from synthgen.component import Advance, Progress


@dataclass(frozen=True)
class Exported:
    name: str
    format: Format
    folder: Path
    images: dict[str, int]  # by split
    notes: list[str]


def export(
    place: str,
    to: Format,
    out: Path | None,
    splits: Sequence[str],
    format_name: str | None,
    read: Sequence[str],
    progress: "Progress",
) -> Exported:
    """`place` is a dataset or a source. Each needs imports that would slow the other."""
    if not format_name and not read and _is_built(place):
        from synthgen.export.built import open_built

        contents = open_built(place, splits)
    else:
        from synthgen.export.direct import open_source

        contents = open_source(place, format_name, read, to, splits, progress)
    return _write(contents, to, bool(splits), out or Path(Path(f"{contents.name}-{to}").name), progress)


def _is_built(place: str) -> bool:
    """A path that does not exist can only be a dataset's name."""
    path = Path(place).expanduser()
    if (path / "index.json").exists():
        from synthgen.store.index import read_index

        return bool(read_index(path)) or any(path.glob("*.tar"))
    return ("stores/datasets" / path / "index.json").exists() or not (path.exists() or "://" in place)


def _write(contents: Contents, to: Format, needs_every_split: bool, out: Path, progress: "Progress") -> Exported:
    if out.resolve().is_relative_to(contents.path.resolve()):
        raise InputError(f"--out {out} lies inside the dataset. Choose another folder.")
    splits = {name: split for name, split in contents.splits.items() if set(split.kinds) & set(to.writer.needs)}
    unfit = {name: split.kinds for name, split in contents.splits.items() if name not in splits}
    if unfit and (needs_every_split or not splits):
        name, kinds = next(iter(unfit.items()))
        raise InputError(f"{contents.path}: {_why_not(to, name, kinds)} {_instead(kinds)}")
    notes = [f"Left out: {_why_not(to, name, kinds)}" for name, kinds in unfit.items()]
    notes += _losses(to, [kind for split in splits.values() for kind in split.kinds], contents.attributes)
    unboxed = dict(enumerate(contents.classes)) if to.writer.needs == (BOXES,) else {}

    def watched(split: Split, advance: "Advance") -> Iterator[Labelled]:
        for sample in split.samples():
            for label in sample.objects.labels.tolist() if unboxed else ():
                unboxed.pop(label, None)
            yield sample
            advance(1)

    with exporting(out) as draft:
        writer = to.writer(draft, contents.name, contents.classes, splits)
        with progress("Exporting", sum(split.size for split in splits.values())) as advance:
            for name, split in splits.items():
                writer.write(name, watched(split, advance))
        writer.finish()
        if unboxed:
            notes.append(f"Classes without any box, and so background to a detector: {some([*unboxed.values()])}.")
        notes += [*contents.notes, *(f"{note}: {count:,}." for note, count in writer.counts.items() if count)]
        notes += writer.notes
        draft.write("README.txt", lines([f"{contents.name} as {to}, from synthgen export.", "", *notes]))
    images = {name: split.size - writer.left_out[name] for name, split in splits.items()}
    return Exported(contents.name, to, out, images, notes)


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
