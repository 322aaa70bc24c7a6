"""Bringing a source's files to a folder on this machine, once."""

import shutil
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from synthgen.component import Progress
from synthgen.errors import InputError, nearest
from synthgen.fetch.origin import Origin, is_archive
from synthgen.files import checksum, user_cache, visible
from synthgen.seeds import digest


def fetch(origin: Origin, progress: Progress, keeps: Callable[[Path], bool]) -> Path:
    """The folder that holds the origin's files, or its one file if the format `keeps` that packed."""
    inside = origin.inside
    if origin.repo:
        path, inside = _checked_out(origin, progress), None
    else:
        path = origin.local or _downloaded(origin, progress)
    if path.is_file():
        if keeps(path):
            return path
        path = unpacked(path, str(origin.local or origin.name), origin.sha256 or checksum(path), progress)
        if inside is None and len(entries := visible(path)) == 1 and entries[0].is_dir():
            return path / entries[0].name
    for step in Path(inside or ".").parts:
        if not (path / step).is_dir():
            folders = [entry.name for entry in visible(path) if entry.is_dir()]
            raise InputError(f"{origin.name}: it holds no folder {inside}. {nearest(step, folders) if folders else ''}")
        path /= step
    return path


def _cached(kind: str, key: str, fill: Callable[[Path], None]) -> Path:
    """A folder gets its name only when it is complete. `fill` finds what an interrupted attempt left."""
    folder = user_cache("sources") / f"{kind}-{key[:32]}"
    if not folder.is_dir():
        from synthgen.store.folder import in_turn

        with in_turn(folder):
            if not folder.is_dir():
                (draft := folder.with_suffix(".partial")).mkdir(exist_ok=True)
                fill(draft)
                draft.rename(folder)
    return folder


def _downloaded(origin: Origin, progress: Progress) -> Path:
    # The name is kept for a shard, whose split it tells.
    name = Path(unquote(origin.name)).name if is_archive(origin.name) else "download"

    def fill(draft: Path) -> None:
        from synthgen.fetch.download import download

        assert origin.url and origin.sha256
        download(origin.url, origin.sha256, draft / name, progress)

    return _cached("download", digest(origin.sha256, name), fill) / name


def _checked_out(origin: Origin, progress: Progress) -> Path:
    inside = origin.inside or "."

    def fill(draft: Path) -> None:
        from synthgen.fetch.repository import copy_from

        assert origin.rev
        copy_from(str(origin.repo), origin.rev, inside, draft, progress)

    path = _cached("repository", digest(str(origin.repo), origin.rev, inside), fill) / inside
    if path.is_file() and not is_archive(inside):
        raise InputError(f"{origin.name}: {inside} should be a folder or an archive.")
    return path


def unpacked(archive: Path, name: str, sha256: str, progress: Progress) -> Path:
    """`name` is what messages call the archive."""

    def fill(draft: Path) -> None:
        from synthgen.fetch.archive import unpack

        shutil.rmtree(draft)
        draft.mkdir()
        try:
            with progress(f"Unpacking {Path(name).name}", 1) as advance:
                unpack(archive, draft, name)
                advance(1)
        except BaseException:
            shutil.rmtree(draft, ignore_errors=True)
            raise

    return _cached("unpacked", sha256, fill)
