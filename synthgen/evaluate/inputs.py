"""Checking that a recipe can be evaluated, and opening the files that an evaluation reads."""

from functools import partial
from pathlib import Path

from synthgen.build.destination import Destination
from synthgen.component import Context, Progress, StreamOptions
from synthgen.errors import InputError
from synthgen.evaluate.arms import is_real
from synthgen.options import Mistake, validate
from synthgen.recipe.model import TEST, TRAIN, Recipe
from synthgen.sample import Stream
from synthgen.sources.folders import Folders


def check_splits(recipe: Recipe, test: Path | None) -> None:
    if TRAIN not in recipe.splits:
        raise InputError(f"{recipe.path}: evaluate trains on the split '{TRAIN}', which this recipe lacks.")
    for split in (TRAIN,) if test else (TRAIN, TEST):
        if split not in recipe.splits:
            raise InputError(f"{recipe.path} has no split '{TEST}'. Give real photos, as <class>/<image>: --test DIR")
        if "label" not in recipe.streams[recipe.splits[split][0].stream].labels:
            raise InputError(f"{recipe.path}: evaluate trains classifiers, but samples of '{split}' have no class.")


def folder_options(path: Path) -> Folders:
    mistakes: list[Mistake] = []
    options = validate(Folders, {"path": str(path)}, (), mistakes, folder=Path.cwd())
    if options is None:
        raise InputError(f"--test: {mistakes[0].message}")
    return options


def open_source(name: str, options: StreamOptions, recipe: Recipe, target: Destination, progress: Progress) -> Stream:
    fitted = partial(target.models.get, name)
    return options.open(Context(name, recipe.seed, recipe.classes, {}, "cpu", progress, fitted))


def open_sources(recipe: Recipe, target: Destination, progress: Progress) -> dict[str, Stream]:
    names = [name for name in recipe.streams if is_real(recipe, name)]
    return {name: open_source(name, recipe.streams[name], recipe, target, progress) for name in names}
