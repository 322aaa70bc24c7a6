"""Listing, reading and replacing users' files."""

import hashlib
import os
import re
import stat
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import orjson

from synthgen.errors import InputError

# HEIC is listed so that a phone's photos are named as unreadable, and not passed over.
IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".ppm", ".pgm", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif", ".jp2"}
    | {".heic", ".heif"}
)
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
_DIGITS = re.compile(r"([0-9]{1,300})")  # int() refuses thousands of digits
_listings = ContextVar[dict[str, list[os.DirEntry[str]]]]("listings")


def natural(name: str) -> tuple[list[str | int], str]:
    """A sort key under which 2 comes before 10, so numbered folders get their numbers as ids."""
    parts: list[str | int] = _DIGITS.split(name)
    parts[1::2] = map(int, parts[1::2])
    return parts, name


@contextmanager
def listing_once() -> Iterator[None]:
    """For a moment in which many readers look through the same folders, and nothing writes to them."""
    token = _listings.set({})
    try:
        yield
    finally:
        _listings.reset(token)


def visible(folder: Path | str) -> list[os.DirEntry[str]]:
    listings, path = _listings.get({}), os.fspath(folder)
    if path not in listings:
        with os.scandir(path) as entries:
            kept = [entry for entry in entries if entry.name[0] != "." and entry.name.lower() not in _CLUTTER]
        listings[path] = sorted(kept, key=lambda entry: natural(entry.name))
    return listings[path].copy()


def suffix(name: str) -> str:
    return "." + name.rpartition(".")[2].lower()


def files_under(folder: Path | str, suffixes: Collection[str]) -> list[str]:
    """The paths, relative to `folder` and with forward slashes, of its files of these kinds at any depth."""
    found = []
    for entry in visible(folder):
        if entry.is_dir():
            found += [f"{entry.name}/{name}" for name in files_under(entry.path, suffixes)]
        elif suffix(entry.name) in suffixes:
            if not entry.name.isprintable() and re.search("[\ud800-\udfff]", entry.name):
                raise InputError(f"{entry.path!r}: the name is not UTF-8. Rename the file.")
            found.append(entry.name)
    return found


def checksum(path: Path | str) -> str:
    sha = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        while chunk := file.read(1 << 16):
            sha.update(chunk)
    return sha.hexdigest()


def checksums(paths: Iterable[Path]) -> list[str]:
    """For large files, such as shards. Hashing releases the GIL."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(checksum, paths))


def checksums_in(folder: Path) -> list[str]:
    return [checksum(path) for path in sorted(folder.iterdir())]


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def read_json(path: Path, advice: str = "Restore it from git.") -> Any:
    try:
        return orjson.loads(read_text(path))
    except orjson.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON. {advice}") from None


@contextmanager
def appearing_whole(path: Path) -> Iterator[Path]:
    """A hidden file that then becomes `path`, so that a crash leaves no half and a link into DVC's cache stays intact.

    Its name is unique, as a retry can overlap a try that was given up.
    """
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def replace_text(path: Path, text: str) -> None:
    """An unchanged file is not written, so DVC need not hash it again."""
    content = text.encode()
    if (exists := path.is_file()) and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with appearing_whole(path) as draft:
        draft.write_bytes(content)
        if exists:
            draft.chmod(path.stat().st_mode | stat.S_IWUSR)  # a link into DVC's cache is read-only


def replace_json(path: Path, data: object, sort_keys: bool = False) -> None:
    """One value a line, so that a diff shows what changed."""
    layout = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | (orjson.OPT_SORT_KEYS if sort_keys else 0)
    replace_text(path, orjson.dumps(data, option=layout).decode())


def user_cache(kind: str) -> Path:
    """For what belongs to no project. A project's own caches are its `scratch`."""
    from platformdirs import user_cache_path

    return user_cache_path("synthgen") / kind
