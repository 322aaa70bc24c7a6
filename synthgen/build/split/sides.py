"""Which of a source's images each split reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from synthgen.build.split.looking import Looker
from synthgen.errors import InputError
from synthgen.recipe.model import Recipe, side_of
from synthgen.sources.stream import FileStream, Subset
from synthgen.store.project import Project
from synthgen.wording import first_few

if TYPE_CHECKING:
    from synthgen.store.assignments import Assignments


@dataclass(frozen=True)
class Division:
    by_split: dict[str, dict[str, FileStream]]  # split -> source -> the images that it reads
    assignments: "Assignments | None"  # if a source has a `split`
    notes: list[str]


def assignments_file(recipe: Recipe) -> Path:
    return Project.around(recipe.path).store("splits", f"{recipe.name}.json")


def divide(recipe: Recipe, sources: Mapping[str, FileStream], looker: Looker) -> Division:
    readers = recipe.readers()
    sides: Mapping[str, Sequence[str | None]] = {
        name: source.own_splits or [side_of(split) for split in readers[name][:1]] * len(source.files)
        for name, source in sources.items()
    }
    if any(recipe.source(name).split for name in sources):
        from synthgen.build.split.assign import assign

        sides, assignments = assign(recipe, sources, sides, assignments_file(recipe), looker)
        notes = [*assignments.notes]
    else:
        assignments = None
        notes = [f"{name}: {note}" for name, source in sources.items() for note in _in_two_classes(source)]
    by_split: dict[str, dict[str, FileStream]] = {split: {} for split in recipe.splits}
    for name, source in sources.items():
        read: dict[str, FileStream] = {}
        for split in readers[name]:
            if (side := side_of(split, sides[name])) not in read:
                if not (indices := [index for index, own in enumerate(sides[name]) if own == side]):
                    cause = _why_empty(recipe, name, source)
                    raise InputError(f"{recipe.path}: '{name}' has no images for '{split}'. {cause}")
                read[side] = source if len(indices) == source.size else Subset(source, indices)
            by_split[split][name] = read[side]
        for side in sorted(set(source.own_splits) - read.keys()):
            notes.append(f"{name}: its own split '{side}' is unused, as no split of that name reads it.")
    return Division(by_split, assignments, notes)


def _in_two_classes(source: FileStream) -> list[str]:
    first: dict[str, int] = {}
    conflicts = [
        f"{source.files[index]} is the same image as {source.files[twin]}, in another class. Check their classes."
        for index, checksum in enumerate(source.checksums)
        if (twin := first.setdefault(checksum, index)) != index and source.class_of(twin) != source.class_of(index)
    ]
    return first_few(conflicts).splitlines()


def _why_empty(recipe: Recipe, name: str, source: FileStream) -> str:
    if recipe.source(name).split:
        return (
            "Its images form too few groups: frames of a drive and near-duplicates stay together, and stored images "
            f"stay where {assignments_file(recipe)} has them. Add images, or name the groups with group_pattern."
        )
    own = f"Its own splits are {', '.join(sorted(set(source.own_splits)))}. " if source.own_splits else ""
    return f"{own}Give the source a split, such as {{train: 0.9, test: 0.1}}."
