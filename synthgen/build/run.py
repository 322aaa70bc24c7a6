"""A whole build: fit, plan, write, publish, version."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from synthgen import __version__
from synthgen.build.classes import dataset_classes
from synthgen.build.credits import credits_of
from synthgen.build.destination import Destination
from synthgen.build.split.sides import assignments_file
from synthgen.build.streams import Opened, open_splits
from synthgen.component import Progress
from synthgen.files import replace_json
from synthgen.recipe.model import Recipe
from synthgen.seeds import digest
from synthgen.store.folder import exclusive
from synthgen.store.index import Index
from synthgen.store.project import under_dvc
from synthgen.store.stages import Stages
from synthgen.store.staging import Staging

if TYPE_CHECKING:
    from synthgen.build.writing import Executor


@dataclass(frozen=True)
class Built:
    index: Index
    was_current: bool
    opened: Opened
    kept_shards: int = 0  # that a stopped build had finished


def fit(recipe: Recipe, target: Destination, device: str, progress: Progress) -> None:
    with exclusive(target.folder):
        opened = open_splits(recipe, target.models, device, progress)
        _version(recipe, target, opened, ("fit",), has_changed=bool(target.models.fitted))


def build(
    recipe: Recipe,
    target: Destination,
    workers: int,
    device: str,
    progress: Progress,
    executor: "Executor | None" = None,
) -> Built:
    """Without an `executor`, `workers` processes on this machine write the shards."""
    staging = Staging(target.folder, recipe.name, owned=target.kind in ("versioned", "trial"))
    with exclusive(target.folder):
        index = staging.current_index()
        opened = open_splits(recipe, target.models, device, progress, workers)
        previous = index.classes if index and index.name == recipe.name and target.kind != "trial" else []
        classes = dataset_classes(recipe, opened, target.stored_classes(recipe.name) or previous)
        fingerprint = _fingerprint(recipe, opened, classes)
        if index and index.fingerprint == fingerprint and index.is_intact(target.folder):
            staging.discard()
            built = Built(index, True, opened)
        else:
            from synthgen.build.writing import Contents

            contents = Contents(recipe, opened, classes, target.models.listing, fingerprint)
            index, kept_shards = contents.write(staging, workers, device, progress, executor)
            built = Built(index, False, opened, kept_shards)
        if project := target.versioning:
            replace_json(project.class_ids(recipe.name), classes)
        _version(recipe, target, opened, ("fit", "build"), has_changed=not built.was_current)
    return built


def _fingerprint(recipe: Recipe, opened: Opened, classes: Sequence[str]) -> str:
    inputs = [(stream.digest, stream.symmetry) for view in opened.by_split.values() for stream in view.values()]
    remarks = opened.notes, opened.skipped, credits_of(recipe)
    return digest(__version__, recipe.description, classes, inputs, *remarks, *recipe.plugins().items())


def _version(recipe: Recipe, target: Destination, opened: Opened, stages: Sequence[str], has_changed: bool) -> None:
    target.models.settle()
    inputs = recipe.paths()
    if (assignments := opened.division.assignments) and target.kind in ("versioned", "no project"):
        # An input of both stages, so that `dvc repro` notices an edit. DVC hashes it after the stage has run.
        inputs.append(assignments_file(recipe))
        replace_json(inputs[-1], assignments.model_dump(), sort_keys=True)
    if project := target.versioning:
        pipeline = project.register(recipe.name, recipe.path, inputs)
        if not under_dvc():
            with project.opened() as repo:
                Stages(repo, pipeline.path, recipe.name, stages).commit(has_changed)
