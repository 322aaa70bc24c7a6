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
from synthgen.store.card import card
from synthgen.store.index import CARD, INDEX, Index, read_index

STAGING = ".synthgen-partial"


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
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the dataset.")
    if (folder / STAGING / INDEX).exists():
        _move_in(folder)
    shutil.rmtree(folder / STAGING, ignore_errors=True)
    index = read_index(folder)
    ours = index.files() if index else set()
    for path in () if owned else (folder / INDEX, folder / CARD, *folder.glob(f"{name}-*-*.tar")):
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
    for name in old.files() - new.files() if old else ():
        (folder / name).unlink(missing_ok=True)
    (draft / INDEX).replace(folder / INDEX)
    draft.rmdir()
