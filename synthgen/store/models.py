"""The cache of fitted models."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import orjson

from synthgen.component import Fit
from synthgen.devices import gpu_memory_explained
from synthgen.errors import InputError
from synthgen.files import checksum, replace_json, user_cache
from synthgen.store.folder import in_turn
from synthgen.store.project import Project

MODEL_FORMAT_VERSION = 1
CHECKPOINT = "checkpoint.safetensors"  # the cache removes it once the model is whole
_RECEIPT, _LISTING = "receipt.json", "models.json"


@dataclass
class ModelCache:
    """Every fit runs in `scratch`. A versioned build then keeps a copy in `store`, one folder a generator."""

    scratch: Path
    store: Path | None
    versioned: bool
    keys: dict[str, str] = field(default_factory=dict)  # generator -> key, for those asked for so far
    fitted: list[str] = field(default_factory=list)
    before_fit: Callable[[str], None] = lambda generator: None

    @classmethod
    def of(cls, project: Project | None, name: str, versioned: bool = False) -> Self:
        """That of the recipe with this name."""
        if project is None:
            return cls(user_cache("models"), None, False)
        return cls(project.scratch("models"), project.store("models", name), versioned)

    @property
    def listing(self) -> dict[str, str]:
        """The name of each generator's model's folder."""
        return {generator: key[:16] for generator, key in self.keys.items()}

    def get(self, generator: str, key: str, fit: Fit) -> Path:
        self.keys[generator] = key
        if self.store and _holds(self.store / key[:16], key):
            return self.store / key[:16]
        folder = self.scratch / key[:16]
        with in_turn(folder):
            if not _holds(folder, key):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / _RECEIPT).unlink(missing_ok=True)
                self.before_fit(generator)
                with gpu_memory_explained():
                    fit(folder)
                paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and not _is_litter(path)]
                files = {path.relative_to(folder).as_posix(): checksum(path) for path in paths}
                replace_json(folder / _RECEIPT, {"format_version": MODEL_FORMAT_VERSION, "key": key, "files": files})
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
        replace_json(self.store / _LISTING, self.listing)
        _tidy(self.store)
        for stale in list(self.store.iterdir()):
            if stale.is_dir() and stale.name not in self.listing.values():
                with in_turn(spare := self.scratch / stale.name):
                    if not _holds(spare, stale.name):  # a trial may be reading it
                        shutil.copytree(stale, spare, copy_function=shutil.copyfile, dirs_exist_ok=True)
                shutil.rmtree(stale)


def _is_litter(path: Path) -> bool:
    """A checkpoint, or a file that was being written when a run was killed."""
    return path.is_file() and path.name.startswith((".", CHECKPOINT))


def _tidy(folder: Path) -> None:
    for path in filter(_is_litter, list(folder.iterdir())):
        path.unlink()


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
