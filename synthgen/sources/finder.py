"""Finding the image that a row of labels names."""

import itertools
from collections import defaultdict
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
    def _by_ending(self) -> dict[tuple[str | None, str], list[str]]:
        """By name, alone and with its folder's: every class or drive may count its images from 1."""
        by_ending = defaultdict(list)
        for file in self._files:
            *_, folder, name = f"/{_folded(file)}".split("/")
            for key in itertools.product((None, folder), (name, name.rpartition(".")[0])):
                by_ending[key].append(file)
        return dict(by_ending)

    def __call__(self, name: str, split: str | None, where: object) -> str:
        """`where` names the image, for messages."""
        if name in self._files:
            return name
        wanted = f"/{_folded(name).lstrip('/')}"
        *_, folder, last = wanted.split("/")
        keys = [(folder, last), ("", last)] if folder else [(None, last)]
        files = [file for key in keys for file in self._by_ending.get(key, ()) if _agree(file, wanted)]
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
