"""Replacing a dataset's files so that, at any moment, the index and the shards that it lists are of one version.

Swapping the folder itself would be simpler, but it may be a mount, someone's current folder, or hold other files.
"""

import os
from contextlib import suppress
from pathlib import Path

from synthgen.store.folder import STAGING
from synthgen.store.index import INDEX, Index, read_index, shards_in

_SHOWN, _PREVIOUS = f"{STAGING}/shown", f"{STAGING}/previous"


def move_in(folder: Path, draft: Path, new: Index) -> None:
    """After an interruption at any point, calling this again finishes it."""
    old = read_index(folder)
    # The old index may be lost, and a reader's glob would take a leftover shard for part of the dataset.
    leftovers = {path.name for path in shards_in(folder, new.name)} | _links(folder)
    stale = (leftovers | (old.files() if old else set())) - new.files()
    waiting = sorted(name for name in new.files() - {INDEX} if (draft / name).exists())
    if old and len(waiting) == len(new.files()) - 1:
        with suppress(OSError):  # a file system without links gets the renames alone
            _switch(folder, draft, sorted(stale | new.files()))
    for name in waiting:
        (draft / name).replace(folder / name)
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    (draft / INDEX).replace(folder / INDEX)


def moved_in(folder: Path, draft: Path, new: Index) -> set[str]:
    """The names that an interrupted `move_in` has put into the folder."""
    return _links(folder) | {name for name in new.files() if not (draft / name).exists()}


def _switch(folder: Path, draft: Path, names: list[str]) -> None:
    """Each name becomes a link through one other link, and one rename turns that from the old files to the new."""
    shown, previous = folder / _SHOWN, folder / _PREVIOUS
    if not shown.is_symlink():
        previous.mkdir(exist_ok=True)
        for name in names:
            with suppress(FileNotFoundError, FileExistsError):
                (previous / name).hardlink_to(folder / name)
        shown.symlink_to(previous.name)

    def relink(path: Path, target: str) -> None:
        (link := shown.with_name("link")).unlink(missing_ok=True)
        link.symlink_to(target)
        link.replace(path)

    for name in names:
        relink(folder / name, f"{_SHOWN}/{name}")
    relink(shown, os.path.relpath(draft, shown.parent))


def _links(folder: Path) -> set[str]:
    links = (path for path in folder.iterdir() if path.is_symlink())
    return {link.name for link in links if link.readlink() == Path(_SHOWN, link.name)}
