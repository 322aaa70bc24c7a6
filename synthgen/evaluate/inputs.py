"""Checking that a recipe can be evaluated, and opening its test folder."""

from functools import partial
from pathlib import Path

from synthgen.build.destination import Destination
from synthgen.component import Context, Progress
from synthgen.errors import InputError
from synthgen.options import Mistake, validate
from synthgen.recipe.model import TEST, TRAIN, Recipe
from synthgen.sources.base import FileStream
from synthgen.sources.folders import Folders


def check_splits(recipe: Recipe, test: Path | None) -> None:
    if TRAIN not in recipe.splits:
        raise InputError(f"{recipe.path}: evaluate trains on the split '{TRAIN}', which this recipe lacks.")
    for split in (TRAIN,) if test else (TRAIN, TEST):
        if split not in recipe.splits:
            raise InputError(f"{recipe.path} has no split '{TEST}'. Give real photos, as <class>/<image>: --test DIR")
        if "label" not in recipe.streams[recipe.splits[split][0].stream].labels:
            raise InputError(f"{recipe.path}: evaluate trains classifiers, but samples of '{split}' have no class.")


def open_test_folder(path: Path, target: Destination, progress: Progress) -> FileStream:
    mistakes: list[Mistake] = []
    options = validate(Folders, {"path": str(path)}, (), mistakes, folder=Path.cwd(), path_settings=set())
    if options is None:
        raise InputError(f"--test: {mistakes[0].message}")
    return options.open(Context(TEST, 0, None, {}, "cpu", progress, partial(target.models.get, TEST)))
