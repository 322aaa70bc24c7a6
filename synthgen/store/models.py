"""The cache of fitted models."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import orjson
from filelock import FileLock, Timeout

from synthgen.component import Fit
from synthgen.devices import gpu_memory_explained
from synthgen.errors import InputError
from synthgen.files import checksum, replace_text
from synthgen.store.folder import ignored

MODEL_FORMAT_VERSION = 1
CHECKPOINT = "checkpoint.safetensors"  # the cache removes it once the model is whole
_RECEIPT, _LISTING = "receipt.json", "models.json"
_log = logging.getLogger(__name__)


@dataclass
class ModelCache:
    """Every fit runs in `scratch`. A versioned build then keeps a copy in `store`, one folder a generator."""

    scratch: Path
    store: Path | None
    versioned: bool
    keys: dict[str, str] = field(default_factory=dict)  # generator -> key, for those asked for so far
    fitted: list[str] = field(default_factory=list)

    @property
    def listing(self) -> dict[str, str]:
        """The name of each generator's model's folder."""
        return {generator: key[:16] for generator, key in self.keys.items()}

    def get(self, generator: str, key: str, fit: Fit) -> Path:
        self.keys[generator] = key
        if self.store and _holds(self.store / key[:16], key):
            return self.store / key[:16]
        folder = self.scratch / key[:16]
        with self._locked(folder.name):
            if not _holds(folder, key):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / _RECEIPT).unlink(missing_ok=True)
                with gpu_memory_explained():
                    fit(folder)
                files = {path.name: checksum(path) for path in sorted(folder.iterdir()) if not _is_litter(path)}
                _write_json(folder / _RECEIPT, {"format_version": MODEL_FORMAT_VERSION, "key": key, "files": files})
                self.fitted.append(generator)
            _tidy(folder)  # only now, so that a fit stopped at its very end still has its checkpoint
        if self.store and self.versioned:
            shutil.rmtree(self.store / folder.name, ignore_errors=True)
            shutil.copytree(folder, self.store / folder.name)
        return folder

    def settle(self) -> None:
        """Leave in the store exactly the models that the recipe now uses, so that DVC versions no stale one."""
        if not (self.store and self.versioned):
            return
        _write_json(self.store / _LISTING, self.listing)
        _tidy(self.store)
        for stale in list(self.store.iterdir()):
            if stale.is_dir() and stale.name not in self.listing.values():
                with self._locked(stale.name):
                    if not _holds(spare := self.scratch / stale.name, stale.name):  # a trial may be reading it
                        shutil.copytree(stale, spare, copy_function=shutil.copyfile, dirs_exist_ok=True)
                shutil.rmtree(stale)

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        """Builds that need the same model take turns, and only the first fits it."""
        lock = FileLock(ignored(self.scratch) / f".{name}.lock", mode=0o666)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            _log.warning(f"Waiting for another synthgen, which is fitting {self.scratch / name}.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()


def _is_litter(path: Path) -> bool:
    """A checkpoint, or a file that was being written when a run was killed."""
    return path.is_file() and path.name.startswith((".", CHECKPOINT))


def _tidy(folder: Path) -> None:
    for path in filter(_is_litter, list(folder.iterdir())):
        path.unlink()


def _write_json(path: Path, data: object) -> None:
    text = orjson.dumps(data, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode()
    if not path.exists() or path.read_bytes() != text.encode():
        replace_text(path, text)


def _holds(folder: Path, key: str) -> bool:
    """`key` may be cut short, as in a folder's name."""
    try:
        receipt = orjson.loads((folder / _RECEIPT).read_bytes())
        if receipt["format_version"] > MODEL_FORMAT_VERSION:
            raise InputError(f"{folder}: this model has a newer format. Upgrade synthgen to use it.")
        files = receipt["files"].items()
        return receipt["key"][: len(key)] == key and all(checksum(folder / name) == sha for name, sha in files)
    except (FileNotFoundError, orjson.JSONDecodeError, KeyError, TypeError):
        return False
