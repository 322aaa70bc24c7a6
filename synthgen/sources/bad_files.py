"""The files of a source that cannot be used: refused together, or skipped and listed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from synthgen.errors import InputError
from synthgen.files import checksum
from synthgen.wording import first_few


class BadFiles:
    """Collects what a reader finds while it indexes. The reader leaves those images out, and ends with `settle`."""

    def __init__(self, root: Path, may_skip: bool) -> None:
        self._root, self._may_skip = root, may_skip
        self._reasons: dict[str, str] = {}

    def add(self, file: str, reason: str) -> None:
        """`file` is the path in the source of what is lost: the image, where there is one."""
        self._reasons.setdefault(file, reason)

    def __iter__(self) -> Iterator[str]:
        return iter(self._reasons)

    def __contains__(self, file: str) -> bool:
        return file in self._reasons

    def forget(self, files: Iterable[str]) -> None:
        """For files that turn out not to be wanted."""
        for file in files:
            self._reasons.pop(file, None)

    @contextmanager
    def trying(self, file: str) -> Iterator[None]:
        """An InputError ends the block, and makes `file` a bad one."""
        try:
            yield
        except InputError as error:
            self.add(file, str(error))

    def checksums(self, files: Iterable[str]) -> dict[str, str]:
        """Those of the files that can be opened. Any other, such as a broken link, is a bad one."""
        checksums = {}
        for file in files:
            try:
                checksums[file] = file_checksum(self._root, file)
            except InputError as error:  # `trying` would add a tenth to opening small files
                self.add(file, str(error))
        return checksums

    def settle(self) -> dict[str, str]:
        """What a stream lists as `skipped`, without this machine's paths. Raises unless the recipe opted in."""
        if self._reasons and not self._may_skip:
            reasons = first_few(list(dict.fromkeys(self._reasons.values())))
            raise InputError(f"{reasons}\nTo build without such files, give the source 'skip_bad_files: true'.")
        return {file: reason.replace(f"{self._root}/", "") for file, reason in self._reasons.items()}


def file_checksum(root: Path, file: str) -> str:
    try:
        return checksum(f"{root}/{file}")
    except OSError as error:
        raise InputError(f"{root / file}: {error.strerror}.") from None
