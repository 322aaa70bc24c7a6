"""An export's folder: replaced as a whole, and only while it holds nothing but an untouched export."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from zlib_ng.zlib_ng import crc32

from synthgen.errors import InputError
from synthgen.store.folder import exclusive, ignored, refuse_file

RECEIPT = ".synthgen-export"  # a line a file: its CRC and its path
_WORK = ".synthgen-exporting"


class Draft:
    """The new export's files, by their paths in it."""

    def __init__(self, root: Path, receipt: TextIO) -> None:
        self._root, self._receipt = root, receipt
        self._folders: set[str] = set()

    def folder(self, name: str) -> None:
        if name and name not in self._folders:
            self.folder(name.rpartition("/")[0])
            (self._root / name).mkdir()
            self._folders.add(name)
            self._receipt.write(f"folder {name}\n")

    def write(self, name: str, content: bytes | str) -> None:
        self.stream(name, [content.encode() if isinstance(content, str) else content])

    def stream(self, name: str, pieces: Iterable[bytes]) -> None:
        self.folder(name.rpartition("/")[0])
        crc = 0
        with open(f"{self._root}/{name}", "xb", buffering=1 << 13) as file:  # noqa: PTH123
            for piece in pieces:
                crc = crc32(piece, crc)
                file.write(piece)
        self._receipt.write(f"{crc:08x} {name}\n")


@contextmanager
def exporting(folder: Path) -> Iterator[Draft]:
    refuse_file(folder, "export")
    work = folder / _WORK
    with exclusive(folder):
        _own_entries(folder)
        made = [path for path in (folder, *folder.parents) if not path.exists()]
        shutil.rmtree(work, ignore_errors=True)  # what a killed export left
        try:
            (work / "new").mkdir(parents=True)
            with (work / "new" / RECEIPT).open("w", encoding="utf-8", newline="\n") as receipt:
                yield Draft(work / "new", receipt)
            _swap(folder, work)
            if made:  # a folder that was there may be a repository of its own
                ignored(folder)
        finally:
            shutil.rmtree(work, ignore_errors=True)
            for path in made:
                if path.is_dir() and not any(path.iterdir()):
                    path.rmdir()


def _swap(folder: Path, work: Path) -> None:
    """The receipt leaves last and arrives first, so even after a kill it covers whatever the folder holds."""
    (work / "old").mkdir()
    old = sorted(_own_entries(folder), key=lambda name: name == RECEIPT)  # again, for what was saved here meanwhile
    new = sorted((path.name for path in (work / "new").iterdir()), key=lambda name: name != RECEIPT)
    moves = [(folder / name, work / "old" / name) for name in old]
    moves += [(work / "new" / name, folder / name) for name in new]
    try:
        for source, target in moves:
            source.rename(target)
    except BaseException:
        for source, target in reversed(moves):
            if target.exists() and not source.exists():
                target.rename(source)
        raise


def _own_entries(folder: Path) -> list[str]:
    """The names of an earlier export's top level. Hidden files beside them stay, and anything else is refused."""
    names = sorted(path.name for path in folder.iterdir()) if folder.exists() else []
    own = [name for name in names if not name.startswith(".")]
    written = {}
    if RECEIPT in names:
        lines = (folder / RECEIPT).read_text(encoding="utf-8", errors="replace").split("\n")
        written = {name: state for state, _, name in (line.partition(" ") for line in lines)}
    pending = own[::-1]
    while pending:
        name = pending.pop()
        path = folder / name
        if name not in written or path.is_symlink():
            raise InputError(f"{path} is not part of an export, so it stays. Move it, or choose another --out.")
        if (state := _state(path)) != written[name]:
            raise InputError(
                f"{path} has changed since it was exported, so it stays. Move it, or choose another --out."
            )
        if state == "folder":
            pending += [f"{name}/{child}" for child in os.listdir(path)]  # noqa: PTH208
    return own + [RECEIPT] * (RECEIPT in names)


def _state(path: Path) -> str:
    return "folder" if path.is_dir() else f"{crc32(path.read_bytes()):08x}"
