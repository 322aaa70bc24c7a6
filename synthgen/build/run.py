"""A whole build: fit, plan, write, publish, version."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import orjson

from synthgen import __version__
from synthgen.build.classes import dataset_classes
from synthgen.build.credits import credits_of, library_versions
from synthgen.build.destination import Destination
from synthgen.build.executor import run_tasks
from synthgen.build.plan import plan
from synthgen.build.streams import Opened, assignments_file, open_splits
from synthgen.build.task import Job, Tally
from synthgen.component import Progress
from synthgen.files import replace_text
from synthgen.recipe.model import Recipe
from synthgen.seeds import digest
from synthgen.store.folder import current_index, exclusive, publish, staging
from synthgen.store.index import Index, Shard, Split
from synthgen.store.json_fields import merged
from synthgen.store.project import under_dvc


@dataclass(frozen=True)
class Built:
    index: Index
    was_current: bool
    opened: Opened


def fit(recipe: Recipe, target: Destination, device: str, progress: Progress) -> None:
    with exclusive(target.folder):
        opened = open_splits(recipe, target.models, device, progress)
        target.models.settle()
        _version(recipe, target, opened, "fit")


def build(recipe: Recipe, target: Destination, workers: int, device: str, progress: Progress) -> Built:
    folder = target.folder
    with exclusive(folder):
        index = current_index(folder, recipe.name, owned=target.kind in ("versioned", "trial"))
        opened = open_splits(recipe, target.models, device, progress)
        streams = opened.streams
        previous = index.classes if index and index.name == recipe.name and target.kind != "trial" else []
        classes = dataset_classes(recipe, opened, target.stored_classes(recipe.name) or previous)
        inputs = [(stream.digest, stream.symmetry) for view in opened.by_split.values() for stream in view.values()]
        remarks = opened.notes, opened.skipped, credits_of(recipe)
        fingerprint = digest(__version__, recipe.description, classes, inputs, *remarks)
        was_current = index is not None and index.fingerprint == fingerprint and index.is_intact(folder)
        if index is None or not was_current:
            views = opened.by_split.items()
            tasks = [task for split, view in views for task in plan(recipe, streams | view) if task.split == split]
            with staging(folder) as draft:
                with progress("Writing shards", sum(task.count for task in tasks)) as advance:
                    written = run_tasks(Job(recipe, opened.by_split, classes, draft, device), tasks, workers, advance)
                index = _index(recipe, fingerprint, classes, opened, written)
                publish(folder, index)
        target.models.settle()
        if project := target.versioning:
            ids = orjson.dumps(classes, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
            replace_text(project.class_ids(recipe.name), ids.decode())
        _version(recipe, target, opened, "fit", "build")
    return Built(index, was_current, opened)


def _version(recipe: Recipe, target: Destination, opened: Opened, *stages: str) -> None:
    inputs = recipe.paths()
    if opened.assignments and target.kind in ("versioned", "no project"):
        from synthgen.store.assignments import write_assignments

        # An input of both stages, so that `dvc repro` notices an edit. DVC hashes it after the stage has run.
        inputs.append(assignments_file(recipe))
        write_assignments(inputs[-1], opened.assignments)
    if project := target.versioning:
        project.register(recipe.name, recipe.path, inputs)
        if not under_dvc():
            project.commit(*(f"{stage}@{recipe.name}" for stage in stages))


def _index(
    recipe: Recipe, fingerprint: str, classes: list[str], opened: Opened, written: Sequence[tuple[Shard, Tally]]
) -> Index:
    splits = {}
    for name in recipe.splits:
        tallies = [tally for shard, tally in written if shard.split == name]
        streams = sum((tally.streams for tally in tallies), Counter[str]())
        shown = sum((tally.classes for tally in tallies), Counter[int]())
        splits[name] = Split(
            count=streams.total(),
            members=tallies[0].members,
            streams=streams,
            classes={classes[label]: count for label, count in sorted(shown.items())},
        )
    return Index(
        name=recipe.name,
        fingerprint=fingerprint,
        classes=classes,
        splits=splits,
        shards=[shard for shard, _ in written],
        json_fields=merged(field for _, tally in written for field in tally.json_fields.types.items()),
        recipe=dict(recipe.description),
        notes=opened.notes,
        skipped=opened.skipped,
        credits=credits_of(recipe),
        libraries=library_versions(),
    )
