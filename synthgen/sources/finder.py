"""Finding the image that a row of labels names."""

import posixpath
from collections.abc import Iterable
from functools import cached_property

from synthgen.errors import InputError
from synthgen.sources.layout import plain, split_of


def _folded(path: str) -> str:
    return plain(path).casefold()


class ImageFinder:
    """Lists are often written on another machine: with other folders in front, another letter case, or no suffix."""

    def __init__(self, files: Iterable[str]) -> None:
        self._files = dict.fromkeys(files)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for file in self._files:
            name = _folded(posixpath.basename(file))
            for key in (name, name.rpartition(".")[0]):
                by_name.setdefault(key, []).append(file)
        return by_name

    def __call__(self, name: str, split: str | None, where: object) -> str:
        """`where` names the image, for messages."""
        if name in self._files:
            return name
        wanted = f"/{_folded(name).lstrip('/')}"
        files = [file for file in self._by_name.get(posixpath.basename(wanted), ()) if _agree(file, wanted)]
        if not files:
            raise InputError(f"{where}: the image {name} is missing.")
        if split and len(files) > 1:
            files = [file for file in files if split_of(file) == split] or files
        if len(files) > 1:
            raise InputError(f"{where}: {name} could be {files[0]} or {files[1]}. Give its folder too.")
        return files[0]


def _agree(file: str, wanted: str) -> bool:
    """Whether one's folders are the end of the other's."""
    one, other = (path.rpartition("/")[0] for path in (f"/{_folded(file)}", wanted))
    return one.endswith(other) or other.endswith(one)
