"""Choosing the task, checking that a recipe can be evaluated, and opening its test folders."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from synthgen.component import Progress
from synthgen.errors import InputError
from synthgen.evaluate.arms import is_test, photographed
from synthgen.learning.tasks import CLASSIFICATION, SEGMENTATION, TASKS, Task
from synthgen.options import Mistake, validate
from synthgen.recipe.model import TEST, TRAIN, Recipe
from synthgen.registry import FORMATS
from synthgen.sources.base import SourceOptions
from synthgen.sources.choices import chosen_legend
from synthgen.sources.folders import Folders
from synthgen.sources.guess import guess, lone_context
from synthgen.sources.legend import legend_file
from synthgen.sources.stream import FileStream
from synthgen.wording import first_few


class TestFolder(NamedTuple):
    stream: FileStream
    classes: Sequence[str | None]  # the stream's, as the dataset would name them


def test_splits(recipe: Recipe, task: Task) -> list[str]:
    return [split for split in recipe.splits if is_test(split) and task.label in recipe.labels_of(split)]


def task_of(recipe: Recipe, wanted: str | None, has_test_folder: bool) -> Task:
    if wanted and wanted not in TASKS:
        raise InputError(f"--task should be one of {', '.join(TASKS)}, not '{wanted}'.")
    if TRAIN not in recipe.splits:
        raise InputError(f"{recipe.path}: evaluate trains on the split '{TRAIN}', which this recipe lacks.")
    tasks = [TASKS[wanted]] if wanted else list(TASKS.values())
    if (task := next((task for task in tasks if task.label in recipe.labels_of(TRAIN)), None)) is None:
        lacking = " or ".join(task.label_word for task in tasks)
        raise InputError(f"{recipe.path}: samples of '{TRAIN}' have no {lacking}, so there is nothing to learn.")
    if not has_test_folder and not test_splits(recipe, task):
        lack = (
            f": samples of '{TEST}' have no {task.label_word}" if TEST in recipe.splits else f" has no split '{TEST}'"
        )
        raise InputError(f"{recipe.path}{lack}. Give real photos, as {task.test_layout}: --test DIR")
    return task


def open_test_folders(paths: Sequence[Path], recipe: Recipe, task: Task, progress: Progress) -> dict[str, TestFolder]:
    """By the name of the condition that each is."""
    names = [path.resolve().name for path in paths]
    roots = (photographed(recipe, entry.stream) for entry in recipe.splits[TRAIN])
    source = next((recipe.streams[root] for root in roots if root and task is not CLASSIFICATION), None)
    given = {} if source is None else dict(source)
    return {
        name if names.count(name) == 1 else str(path): _open(path, task, type(source), given, progress)
        for name, path in zip(names, paths, strict=True)
    }


def _open(path: Path, task: Task, source_kind: type, source: dict[str, Any], progress: Progress) -> TestFolder:
    options = _options(path, Folders, {})
    if task is not CLASSIFICATION:
        guessed = guess(str(path), progress)
        name = next((name for name in guessed.rivals if FORMATS[name] is source_kind), guessed.format)
        guessed = guessed if name == guessed.format else guess(str(path), progress, name)
        kind, raw = FORMATS[name], guessed.options
        if "read" in kind.model_fields:
            raw["read"] = ["masks" if task is SEGMENTATION else "boxes"]
        options = _options(path, kind, raw)
        if kind is source_kind:
            options = options.model_copy(update=_meaning(source, options.path))
        if task.label not in options.labels:
            raise InputError(f"--test {path} reads as '{name}', with no {task.label_word}. Give {task.test_layout}.")
    folder = options.open_usable(lone_context(progress))
    if folder.skipped:
        raise InputError(f"--test {path}:\n{first_few(list(folder.skipped.values()))}")
    if splits := sorted(set(folder.own_splits)):
        raise InputError(f"--test {path} holds the splits {', '.join(splits)}. Give the folder of the one to test on.")
    # A folder that lacks the map's classes and has only its results has been renamed already.
    class_map = source.get("class_map", {})
    is_renamed = set(folder.classes) <= set(class_map.values()) and not class_map.keys() <= {*folder.classes, "*"}
    return TestFolder(folder, [n if is_renamed else class_map.get(n, class_map.get("*", n)) for n in folder.classes])


def _meaning(source: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The source's options that say what a label means, unless the folder has a class file that differs."""
    keys: tuple[str, ...] = ("classes", "ignore", "unlabelled", "first_pixel")
    meaning = {key: source[key] for key in keys if key in source}
    if "classes" not in meaning:
        return meaning
    if not meaning["classes"] and (home := source["origin"].local) and home.is_dir():
        meaning["classes"] = legend_file(home)
    if (own := chosen_legend(None, folder)) and (
        not meaning["classes"] or own != chosen_legend(meaning["classes"], folder)
    ):
        void = meaning.get("ignore")
        return {} if void is None or void in own.ids or void in own.colours else {"ignore": void}
    return meaning if meaning["classes"] else {}


def _options(path: Path, kind: type[Any], given: dict[str, Any]) -> SourceOptions:
    mistakes: list[Mistake] = []
    # Or the source would advise skip_bad_files, which --test does not have.
    raw = {"path": path, **given, "skip_bad_files": True}
    raw = {key: str(value) if isinstance(value, Path) else value for key, value in raw.items()}
    if (options := validate(kind, raw, (), mistakes, folder=Path.cwd(), path_settings=set())) is None:
        raise InputError(f"--test: {mistakes[0].message}")
    return options
