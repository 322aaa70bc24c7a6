"""Checking that a recipe can be evaluated, and opening its test folder."""

from functools import partial
from pathlib import Path

from synthgen.build.destination import Destination
from synthgen.component import Context, Progress
from synthgen.errors import InputError
from synthgen.options import Mistake, validate
from synthgen.recipe.model import TEST, TRAIN, Recipe
from synthgen.sources.bad_files import first_few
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
    # Or the source would advise skip_bad_files, which --test does not have.
    raw = {"path": str(path), "skip_bad_files": True}
    options = validate(Folders, raw, (), mistakes, folder=Path.cwd(), path_settings=set())
    if options is None:
        raise InputError(f"--test: {mistakes[0].message}")
    folder = options.open_usable(Context(TEST, 0, None, {}, "cpu", progress, partial(target.models.get, TEST)))
    if folder.skipped:
        raise InputError(f"--test {path}:\n{first_few(list(folder.skipped.values()))}")
    if splits := sorted(set(folder.own_splits)):
        raise InputError(f"--test {path} holds the splits {', '.join(splits)}. Give the folder of the one to test on.")
    return folder
