"""Opening a recipe's streams, which splits its sources and then fits the generators that learn."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from synthgen.build.split.leaks import refuse_leaks
from synthgen.component import Context, Progress
from synthgen.errors import InputError
from synthgen.recipe.model import TRAIN, UNLABELLED, Recipe
from synthgen.sample import Stream
from synthgen.sources.base import FileStream, SourceOptions, Subset
from synthgen.store.models import ModelCache
from synthgen.store.project import Project
from synthgen.wording import counted, first_few

if TYPE_CHECKING:
    from synthgen.store.assignments import Assignments

_log = logging.getLogger(__name__)


@dataclass
class Opened:
    names: Sequence[str]  # in the recipe's order, which class ids follow
    sources: Mapping[str, FileStream]  # whole
    by_split: dict[str, dict[str, Stream]]  # each split's streams, made of its own side of every source
    assignments: "Assignments | None" = None
    notes: list[str] = field(default_factory=list)
    skipped: dict[str, dict[str, str]] = field(default_factory=dict)  # source -> bad file -> why

    @property
    def streams(self) -> dict[str, Stream]:
        """Every stream once. One that several splits read is the train split's."""
        views = sorted(self.by_split.items(), key=lambda view: view[0] == TRAIN)
        merged = {name: stream for _, streams in views for name, stream in streams.items()}
        return {name: merged[name] for name in self.names}


def assignments_file(recipe: Recipe) -> Path:
    return Project.around(recipe.path).store("splits", f"{recipe.name}.json")


def open_splits(recipe: Recipe, models: ModelCache, device: str, progress: Progress) -> Opened:
    def context(name: str, inputs: Mapping[str, Stream], model_name: str) -> Context:
        training = {feeder: trained_on.get(feeder, stream) for feeder, stream in inputs.items()}
        fitted = partial(models.get, model_name)
        return Context(name, recipe.seed, recipe.classes, inputs, device, progress, fitted, training)

    trained_on: Mapping[str, Stream] = {}

    read, train_first = recipe.readings(), sorted(recipe.splits, key=lambda split: split != TRAIN)
    readers = {name: [split for split in train_first if (name, split) in read] for name in recipe.streams}

    # Bad files and leaks are refused before any long fit.
    sources = {
        name: options.open_usable(context(name, {}, name))
        for name, options in recipe.streams.items()
        if isinstance(options, SourceOptions)
    }
    opened = _split_sources(recipe, sources, readers, progress)
    trained_on = opened.by_split.get(TRAIN, {})
    refuse_leaks(recipe, sources, opened.by_split, models.scratch.with_name("searched"), progress)
    for note in opened.notes:
        _log.warning(note)
    for name, files in opened.skipped.items():
        reasons = first_few([*files.values()], 3)
        _log.warning(f"{name}: skipped {counted(len(files), 'bad file')}, which the card lists.\n{reasons}")

    for name, options in recipe.streams.items():
        made: dict[tuple[str, ...], Stream] = {}
        for split in () if name in sources else readers[name]:
            view = opened.by_split[split]
            readable = {**trained_on, **view}
            inputs = {feeder: readable[feeder] for feeder in options.inputs() if feeder in readable}
            if (key := tuple(stream.digest for stream in inputs.values())) not in made:
                made[key] = options.open(context(name, inputs, f"{name}@{split}" if made else name))
            view[name] = made[key]
    return opened


def _split_sources(
    recipe: Recipe, sources: Mapping[str, FileStream], readers: Mapping[str, list[str]], progress: Progress
) -> Opened:
    opened = Opened(list(recipe.streams), sources, {split: {} for split in recipe.splits})
    opened.notes += [f"{name}: {note}" for name, source in sources.items() for note in source.notes]
    opened.skipped = {name: dict(source.skipped) for name, source in sources.items() if source.skipped}
    sides: Mapping[str, Sequence[str | None]] = {
        name: source.own_splits or readers[name][:1] * len(source.files) for name, source in sources.items()
    }
    if any(isinstance(options, SourceOptions) and options.split for options in recipe.streams.values()):
        from synthgen.build.split.assign import assign

        sides, opened.assignments = assign(recipe, sources, sides, assignments_file(recipe), progress)
        opened.notes += opened.assignments.notes
    else:
        opened.notes += [f"{name}: {note}" for name, source in sources.items() for note in _in_two_classes(source)]
    for name, source in sources.items():
        for split in readers[name]:
            indices = [index for index, side in enumerate(sides[name]) if side == split]
            if not indices and split == UNLABELLED:
                if TRAIN in readers[name]:
                    opened.by_split[split][name] = opened.by_split[TRAIN][name]
                    continue
                indices = [index for index, side in enumerate(sides[name]) if side == TRAIN]
            if not indices:
                raise InputError(
                    f"{recipe.path}: '{name}' has no images for '{split}'. {_why_empty(recipe, name, source)}"
                )
            opened.by_split[split][name] = source if len(indices) == source.size else Subset(source, indices)
        for split in sorted(set(source.own_splits) - set(readers[name])):
            opened.notes.append(f"{name}: its own split '{split}' is unused, as no split of that name reads it.")
    return opened


def _in_two_classes(source: FileStream) -> list[str]:
    first: dict[str, int] = {}
    conflicts = [
        f"{source.files[index]} is the same image as {source.files[twin]}, in another class. Check their classes."
        for index, checksum in enumerate(source.checksums)
        if (twin := first.setdefault(checksum, index)) != index and source.class_of(twin) != source.class_of(index)
    ]
    return first_few(conflicts).splitlines()


def _why_empty(recipe: Recipe, name: str, source: FileStream) -> str:
    if dict(recipe.streams[name])["split"]:
        return (
            "Its images form too few groups: frames of a drive and near-duplicates stay together, and stored images "
            f"stay where {assignments_file(recipe)} has them. Add images, or name the groups with group_pattern."
        )
    own = f"Its own splits are {', '.join(sorted(set(source.own_splits)))}. " if source.own_splits else ""
    return f"{own}Give the source a split, such as {{train: 0.9, test: 0.1}}."
