"""A dataset's class ids."""

from collections.abc import Sequence

from synthgen.build.streams import Opened
from synthgen.errors import InputError, nearest
from synthgen.recipe.model import Recipe
from synthgen.sample import IGNORE


def dataset_classes(recipe: Recipe, opened: Opened, previous: Sequence[str]) -> list[str]:
    """The recipe's classes, or else the previous version's with any new ones appended."""
    used = {entry.stream for entries in recipe.splits.values() for entry in entries}
    # A stream may have a class on one split's side only. Those come after the ones that it trains on.
    views = [opened.streams, *opened.by_split.values()]
    found = {name: stream for view in views for stream in view if stream in used for name in view[stream].classes}
    if recipe.classes:
        classes, listed = list(recipe.classes), set(recipe.classes)
        for name, stream in found.items():
            if name not in listed:
                raise InputError(
                    f"{recipe.path}: '{stream}' has the class '{name}', which is not under classes. "
                    f"{nearest(name, classes)} Add it there, or rename or drop it with the source's class_map."
                )
    else:
        # With no class in common, this is other data and not a later version.
        classes = list(dict.fromkeys([*previous, *found] if found.keys() & previous else found))
    if len(classes) > IGNORE and any("mask" in recipe.streams[name].labels for name in used):
        raise InputError(f"{recipe.path}: {len(classes)} classes, but a mask holds at most {IGNORE}.")
    return classes
