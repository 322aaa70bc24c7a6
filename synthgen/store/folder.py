"""Preparing and locking the folders that synthgen writes."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from synthgen.errors import InputError, SynthgenError
from synthgen.files import read_text, replace_text

STAGING = ".synthgen-partial"
_log = logging.getLogger(__name__)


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
def exclusive(folder: Path, lock_file: Path | None = None) -> Iterator[None]:
    # By default the lock lives elsewhere, because DVC versions everything in the folder.
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:24]
    lock = FileLock(lock_file or Path(tempfile.gettempdir()) / f"synthgen-{name}.lock", mode=0o666)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        raise SynthgenError(f"Another synthgen is writing {folder}. Run this again when it has finished.") from None
    with held:
        yield


@contextmanager
def in_turn(entry: Path) -> Iterator[None]:
    """Commands that need the same entry of a cache take turns, so that only the first makes it."""
    lock = FileLock(ignored(entry.parent) / f".{entry.name}.lock", mode=0o666)
    try:
        held = lock.acquire(timeout=1)
    except Timeout:
        _log.warning(f"Waiting for another synthgen, which is making {entry}.")
        held = lock.acquire()
    with held:
        yield
