"""Where a dataset's next version waits until it is whole. What a stopped build finished stays there for the next."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from synthgen.errors import InputError, SynthgenError
from synthgen.files import replace_text
from synthgen.store.folder import STAGING, exclusive, ignored, refuse_file
from synthgen.store.index import CARD, INDEX, Index, read_index, shards_in
from synthgen.store.swap import move_in, moved_in

GOES_ON = "The next run goes on from the finished shards."
_LOCK, _DRAFT = "lock", "draft-"


@dataclass(frozen=True)
class Staging:
    """It lies in the dataset's folder, to be on the same file system and wherever a cluster's nodes see that."""

    folder: Path
    name: str
    owned: bool  # unless synthgen owns the folder, it refuses one with foreign files that a build would replace

    @property
    def _area(self) -> Path:
        return self.folder / STAGING

    def current_index(self) -> Index | None:
        """What the folder holds, once a move that was interrupted is finished."""
        refuse_file(self.folder, "dataset")
        if os.path.lexists(self._area):
            with self._held():
                pass
        return self._checked_index(set())

    def discard(self) -> None:
        if self._area.exists():
            with self._held():
                self._clear()

    @contextmanager
    def draft(self, key: str) -> Iterator[Path]:
        """A folder for new shards. It holds earlier work only if that had this key, which names all that decides it."""
        is_new = not self.folder.exists()
        draft = self._area / f"{_DRAFT}{key[:24]}"
        try:
            with self._held():
                self._clear(keep=draft.name)
                ignored(self._area)
                draft.mkdir(exist_ok=True)
                for unfinished in draft.glob(".*"):
                    unfinished.unlink(missing_ok=True)
                try:
                    yield draft
                except InputError:
                    if not (draft / INDEX).exists():
                        self._clear()  # mending the input changes the key
                    raise
        except OSError as error:
            raise SynthgenError(f"{error.filename or self.folder}: {error.strerror or error}. {GOES_ON}") from None
        finally:
            if is_new:
                with suppress(OSError):
                    self.folder.rmdir()

    def publish(self, draft: Path, index: Index, card: str) -> None:
        replace_text(draft / CARD, card)
        # The index marks the draft as complete: from here on, the next run finishes an interrupted move.
        replace_text(draft / INDEX, index.model_dump_json(indent=2) + "\n")
        self._move_in(draft)

    @contextmanager
    def _held(self) -> Iterator[None]:
        """This lock also stops a build that has another temporary folder, as one in a container or elsewhere has."""
        if self._area.is_symlink() or self._area.is_file():
            raise InputError(f"{self._area} is not synthgen's, so it stays. Move it, or choose another folder.")
        try:
            with exclusive(self.folder, self._area / _LOCK):
                for draft in (self._area, *self._area.glob(f"{_DRAFT}*")):  # release 0.1 used the area itself
                    if (draft / INDEX).exists():
                        self._move_in(draft)
                try:
                    yield
                finally:
                    if [path.name for path in self._area.iterdir()] == [_LOCK]:
                        (self._area / _LOCK).unlink()
        finally:
            with suppress(OSError):
                self._area.rmdir()

    def _move_in(self, draft: Path) -> None:
        if index := read_index(draft):
            if not self.owned:
                self._refuse_other(index)
            self._checked_index(moved_in(self.folder, draft, index))  # again, for what was saved here meanwhile
            move_in(self.folder, draft, index)
        self._clear()

    def _clear(self, keep: str = "") -> None:
        for path in list(self._area.iterdir()):
            if path.name in (_LOCK, keep):
                continue
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path, ignore_errors=True)  # a cluster may still be writing for a build that was killed
            else:
                path.unlink()

    def _checked_index(self, also_ours: set[str]) -> Index | None:
        index = read_index(self.folder)
        if self.owned:
            return index
        if index:
            self._refuse_other(index)
        ours = also_ours | (index.files() if index else set())
        for path in (self.folder / INDEX, self.folder / CARD, *shards_in(self.folder, self.name)):
            if os.path.lexists(path) and path.name not in ours:
                raise InputError(
                    f"{path} is not part of a synthgen dataset, so it stays. Move it, or choose another folder."
                )
        return index

    def _refuse_other(self, index: Index) -> None:
        if index.name != self.name:
            raise InputError(f"{self.folder} holds the dataset '{index.name}', so it stays. Choose another folder.")
