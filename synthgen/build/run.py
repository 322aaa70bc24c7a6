"""A whole build: fit, plan, write, publish, version."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from synthgen import __version__
from synthgen.build.classes import dataset_classes
from synthgen.build.credits import credits_of, library_versions
from synthgen.build.destination import Destination
from synthgen.build.executor import run_tasks
from synthgen.build.plan import ShardTask, plan
from synthgen.build.receipts import Receipt, unchanged_notes
from synthgen.build.split.sides import assignments_file
from synthgen.build.streams import Opened, open_splits
from synthgen.build.task import Job
from synthgen.component import Advance, Progress
from synthgen.files import replace_json
from synthgen.recipe.model import Recipe
from synthgen.seeds import digest
from synthgen.store.folder import exclusive
from synthgen.store.index import Index, Split
from synthgen.store.json_fields import merged
from synthgen.store.project import under_dvc
from synthgen.store.staging import Staging

Executor = Callable[[Job, Sequence[ShardTask], Advance], list[Receipt]]


@dataclass(frozen=True)
class Built:
    index: Index
    was_current: bool
    opened: Opened
    kept_shards: int  # that a stopped build had finished


def fit(recipe: Recipe, target: Destination, device: str, progress: Progress) -> None:
    with exclusive(target.folder):
        opened = open_splits(recipe, target.models, device, progress)
        target.models.settle()
        _version(recipe, target, opened, "fit")


def build(
    recipe: Recipe, target: Destination, workers: int, device: str, progress: Progress, executor: Executor | None = None
) -> Built:
    """Without an `executor`, `workers` processes on this machine write the shards."""
    folder, receipts = target.folder, []
    staging = Staging(folder, recipe.name, owned=target.kind in ("versioned", "trial"))
    with exclusive(folder):
        index = staging.current_index()
        opened = open_splits(recipe, target.models, device, progress, workers)
        streams = opened.streams
        previous = index.classes if index and index.name == recipe.name and target.kind != "trial" else []
        classes = dataset_classes(recipe, opened, target.stored_classes(recipe.name) or previous)
        inputs = [(stream.digest, stream.symmetry) for view in opened.by_split.values() for stream in view.values()]
        remarks = opened.notes, opened.skipped, credits_of(recipe), *recipe.plugins().items()
        fingerprint = digest(__version__, recipe.description, classes, inputs, *remarks)
        was_current = index is not None and index.fingerprint == fingerprint and index.is_intact(folder)
        if index is None or not was_current:
            views = opened.by_split.items()
            tasks = [task for split, view in views for task in plan(recipe, streams | view) if task.split == split]
            # A version may be current on any machine, but it is never made of shards from two kinds of them.
            with staging.draft(digest(fingerprint, library_versions(), device.partition(":")[0])) as draft:
                job = Job(recipe, opened.by_split, classes, draft.absolute(), device)
                with progress("Writing shards", sum(task.count for task in tasks)) as advance:
                    receipts = executor(job, tasks, advance) if executor else run_tasks(job, tasks, workers, advance)
                index = _index(recipe, fingerprint, classes, opened, receipts, target.models.listing)
                staging.publish(draft, index)
        else:
            staging.discard()
        target.models.settle()
        if project := target.versioning:
            replace_json(project.class_ids(recipe.name), classes)
        _version(recipe, target, opened, "fit", "build")
    return Built(index, was_current, opened, sum(receipt.is_kept for receipt in receipts))


def _version(recipe: Recipe, target: Destination, opened: Opened, *stages: str) -> None:
    inputs = recipe.paths()
    if (assignments := opened.division.assignments) and target.kind in ("versioned", "no project"):
        # An input of both stages, so that `dvc repro` notices an edit. DVC hashes it after the stage has run.
        inputs.append(assignments_file(recipe))
        replace_json(inputs[-1], assignments.model_dump(), sort_keys=True)
    if project := target.versioning:
        project.register(recipe.name, recipe.path, inputs)
        if not under_dvc():
            project.commit(*(f"{stage}@{recipe.name}" for stage in stages))


def _index(
    recipe: Recipe,
    fingerprint: str,
    classes: list[str],
    opened: Opened,
    receipts: Sequence[Receipt],
    models: dict[str, str],
) -> Index:
    splits = {}
    for name in recipe.splits:
        tallies = [receipt.tally for receipt in receipts if receipt.shard.split == name]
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
        shards=[receipt.shard for receipt in receipts],
        json_fields=merged(field for receipt in receipts for field in receipt.tally.json_fields.items()),
        recipe=dict(recipe.description),
        notes=opened.notes + unchanged_notes(receipts),
        skipped=opened.skipped,
        credits=credits_of(recipe),
        libraries=library_versions() | recipe.plugins(),
        models=models,
    )
