"""Replacing a dataset on disk without losing the old one to a failed build."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from synthgen.errors import InputError, SynthgenError
from synthgen.files import read_text, replace_text
from synthgen.store.card import card
from synthgen.store.index import CARD, INDEX, Index, read_index, shards_in

STAGING = ".synthgen-partial"


def add_line(path: Path, line: str) -> None:
    lines = read_text(path).splitlines() if path.exists() else []
    if line not in lines:
        replace_text(path, "\n".join([*lines, line, ""]))


def ignored(folder: Path) -> Path:
    """The folder, made so that git ignores it."""
    add_line(folder / ".gitignore", "*")
    return folder


def refuse_file(folder: Path, purpose: str) -> None:
    for path in (folder, *folder.parents):
        if os.path.lexists(path) and not path.is_dir():
            raise InputError(f"{path} is a file. Give a folder for the {purpose}.")


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    # The lock lives elsewhere because DVC versions everything in the folder.
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:24]
    lock = FileLock(Path(tempfile.gettempdir()) / f"synthgen-{name}.lock", mode=0o666)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise SynthgenError(f"Another synthgen is writing {folder}. Run this again when it has finished.") from None
    try:
        yield
    finally:
        lock.release()


def current_index(folder: Path, name: str, owned: bool) -> Index | None:
    """What the folder holds now. Unless synthgen owns it, refuse one with foreign files that a build would replace."""
    refuse_file(folder, "dataset")
    if (folder / STAGING / INDEX).exists():
        _move_in(folder)
    shutil.rmtree(folder / STAGING, ignore_errors=True)
    index = read_index(folder)
    if owned:
        return index
    if index and index.name != name:
        raise InputError(f"{folder} holds the dataset '{index.name}', so it stays. Choose another folder.")
    ours = index.files() if index else set()
    for path in (folder / INDEX, folder / CARD, *shards_in(folder, name)):
        if path.exists() and path.name not in ours:
            raise InputError(f"{path} is not part of a synthgen dataset, so it stays. Choose another folder.")
    return index


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A place for new shards, on the dataset's own file system. Only `publish` lets them replace the old ones."""
    is_new = not folder.exists()
    draft = folder / STAGING
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        if not (draft / INDEX).exists():
            shutil.rmtree(draft, ignore_errors=True)
            if is_new and not any(folder.iterdir()):
                folder.rmdir()


def publish(folder: Path, index: Index) -> None:
    draft = folder / STAGING
    (draft / CARD).write_text(card(index), encoding="utf-8")
    # The index marks the draft as complete: from here on, the next run finishes an interrupted move.
    (draft / ".index").write_text(index.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (draft / ".index").replace(draft / INDEX)
    _move_in(folder)


def _move_in(folder: Path) -> None:
    draft = folder / STAGING
    old, new = read_index(folder), read_index(draft)
    assert new is not None
    for path in list(draft.iterdir()):
        if path.name != INDEX:
            path.replace(folder / path.name)
    # The old index may be lost, and a reader's glob would take a leftover shard for part of the dataset.
    for name in {*(old.files() if old else ()), *(path.name for path in shards_in(folder, new.name))} - new.files():
        (folder / name).unlink(missing_ok=True)
    (draft / INDEX).replace(folder / INDEX)
    draft.rmdir()
