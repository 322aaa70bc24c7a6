"""Unpacking zip and tar files: only plain files, only inside the target folder, and only up to a limit."""

import errno
import lzma
import os
import posixpath
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from synthgen.errors import InputError

MAX_GROWTH, ALLOWANCE = 100, 64_000_000  # an archive may unpack to this many times its size, plus this many bytes
_ENTRY_BYTES = 1000  # what an entry counts for besides its content, so that empty ones are limited too
_LONGEST_HEADER = 1 << 20
_HEADER_TYPES = (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.SOLARIS_XHDTYPE, b"L", b"K")
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError)
_NONSENSE = (ValueError, OverflowError)  # in a header's number or name
_BAD_PLACES = (None, errno.EINVAL, errno.ENAMETOOLONG)  # gzip and bz2 report damage without a number


class _Entry(NamedTuple):
    name: str
    size: int
    content: Callable[[], Any] | None = None  # opens a file; a folder has none
    link: str | None = None  # its target, from the archive's top


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a cut or damaged header for the archive's end, and reads a long name of any size into memory."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(error) from None

    def _proc_member(self, archive: tarfile.TarFile) -> Self:
        if self.type in _HEADER_TYPES and not 0 <= self.size <= _LONGEST_HEADER:
            raise tarfile.ReadError("oversized header")
        if (member := super()._proc_member(archive)).size < 0:  # type: ignore[misc]
            raise tarfile.ReadError("negative size")  # which would lead back to an earlier member for ever
        return member


@contextmanager
def _damage_named(name: object) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, *_NONSENSE, OSError) as error:
        if isinstance(error, OSError) and error.errno not in _BAD_PLACES:
            raise
        cause = str(error).partition("\n")[0].rstrip(":")[:200] or "it ends early"
        raise InputError(f"{name}: damaged, cut short, or not a zip or tar file ({cause}).") from None


def tar_members(path: Path, name: object) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    with _damage_named(name), tarfile.open(path, tarinfo=_StrictHeader, encoding="utf-8") as tar:
        while member := tar.next():
            _refuse_growth(path, name, member.offset_data + member.size)  # even skipping a member unpacks it
            yield tar, member
            tar.members.clear()  # type: ignore[attr-defined]
        assert tar.fileobj is not None
        tar.fileobj.read(_LONGEST_HEADER)  # a compressed stream's checksum comes after the padding


def _tar_entries(path: Path, name: str) -> Iterator[_Entry]:
    for tar, member in tar_members(path, name):
        if member.issym() or member.islnk():
            start = posixpath.dirname(member.name) if member.issym() else ""
            yield _Entry(member.name, 0, link=posixpath.join(start, member.linkname))
        elif member.isfile() or member.isdir():
            yield _Entry(member.name, member.size, partial(tar.extractfile, member) if member.isfile() else None)
        else:
            raise InputError(f"{name}: {member.name!r} is a device or a pipe. Pack only files and folders.")


def _zip_name(member: zipfile.ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 names without the flag that says so."""
    try:
        return member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _zip_entries(path: Path, name: str) -> Iterator[_Entry]:
    with zipfile.ZipFile(path) as archive:
        _refuse_growth(path, name, sum(member.file_size + _ENTRY_BYTES for member in archive.infolist()))
        for member in archive.infolist():
            file = _zip_name(member).replace("\\", "/")
            if member.flag_bits & 1:
                raise InputError(f"{name}: it needs a password. Unpack it yourself, and give the folder.")
            if stat.S_ISLNK(member.external_attr >> 16):
                with archive.open(member) as link:
                    yield _Entry(file, 0, link=posixpath.join(posixpath.dirname(file), os.fsdecode(link.read(4096))))
            else:
                yield _Entry(file, member.file_size, None if file.endswith("/") else partial(archive.open, member))


def _refuse_growth(path: Path, name: object, size: int) -> None:
    if size > (limit := path.stat().st_size * MAX_GROWTH + ALLOWANCE):
        raise InputError(
            f"{name}: it unpacks to more than {limit / 1e6:,.0f} MB, the limit of {MAX_GROWTH} times its size plus "
            f"{ALLOWANCE / 1e6:.0f} MB. If you trust it, unpack it yourself, and give the folder."
        )


def within(folder: Path, file: str, owner: str) -> Path:
    """Where a path that `owner` names lies in `folder`, which holds no symbolic links."""
    path = posixpath.normpath(file.replace("\\", "/"))
    if re.match(r"/|[A-Za-z]:|\.\.(/|$)", path) or "\0" in path:
        raise InputError(f"{owner}: {file!r} lies outside its folder, so nothing was read from it.")
    return folder / path


def unpack(path: Path, folder: Path, name: str) -> None:
    """`name` is what messages call the archive. A link becomes a second name of the file that it points to."""
    with path.open("rb") as file:
        is_zip = file.read(4) in (b"PK\3\4", b"PK\5\6")
    size, links = 0, []
    with _damage_named(name):
        for entry in (_zip_entries if is_zip else _tar_entries)(path, name):
            _refuse_growth(path, name, size := size + entry.size + _ENTRY_BYTES)
            target = within(folder, entry.name, name)
            try:
                (target.parent if entry.content or entry.link else target).mkdir(parents=True, exist_ok=True)
                if entry.content:
                    _write(entry.content(), target)
            except (FileExistsError, IsADirectoryError, NotADirectoryError):
                raise InputError(f"{name}: {entry.name!r} is both a file and a folder.") from None
            if entry.link:
                links.append((entry.name, target, within(folder, entry.link, name)))
        for link, target, original in links:
            if not original.is_file() or target.exists():
                raise InputError(f"{name}: the link {link!r} points to no file in it. Pack it without links (tar -h).")
            target.hardlink_to(original)


def _write(content: IO[bytes], target: Path) -> None:
    with content, target.open("wb") as file:
        shutil.copyfileobj(content, file, 1 << 20)
