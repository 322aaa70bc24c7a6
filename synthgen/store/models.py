"""The cache of fitted models."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from synthgen.component import Fit
from synthgen.errors import InputError
from synthgen.files import checksum, replace_text
from synthgen.store.folder import exclusive, ignored

MODEL_FORMAT_VERSION = 1
_RECEIPT, _LISTING = "receipt.json", "models.json"


@dataclass
class ModelCache:
    """Every fit runs in `scratch`. A versioned build then keeps a copy in `store`, one folder a generator."""

    scratch: Path
    store: Path | None
    versioned: bool
    keys: dict[str, str] = field(default_factory=dict)  # generator -> key, for those asked for so far
    fitted: list[str] = field(default_factory=list)

    def get(self, generator: str, key: str, fit: Fit) -> Path:
        self.keys[generator] = key
        if self.store and _holds(self.store / key[:16], key):
            return self.store / key[:16]
        folder = ignored(self.scratch) / key[:16]
        with exclusive(folder):
            if not _holds(folder, key):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / _RECEIPT).unlink(missing_ok=True)
                fit(folder)
                files = {path.name: checksum(path) for path in sorted(folder.iterdir())}
                _write_json(folder / _RECEIPT, {"format_version": MODEL_FORMAT_VERSION, "key": key, "files": files})
                self.fitted.append(generator)
        if self.store and self.versioned:
            shutil.rmtree(self.store / folder.name, ignore_errors=True)
            shutil.copytree(folder, self.store / folder.name)
        return folder

    def settle(self) -> None:
        """Leave in the store exactly the models that the recipe now uses, so that DVC versions no stale one."""
        if not (self.store and self.versioned):
            return
        listing = {generator: key[:16] for generator, key in self.keys.items()}
        _write_json(self.store / _LISTING, listing)
        for stale in list(self.store.iterdir()):
            if stale.is_dir() and stale.name not in listing.values():
                spare = ignored(self.scratch) / stale.name
                shutil.copytree(stale, spare, copy_function=shutil.copyfile, dirs_exist_ok=True)
                shutil.rmtree(stale)


def _write_json(path: Path, data: object) -> None:
    text = orjson.dumps(data, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode()
    if not path.exists() or path.read_bytes() != text.encode():
        replace_text(path, text)


def _holds(folder: Path, key: str) -> bool:
    try:
        receipt = orjson.loads((folder / _RECEIPT).read_bytes())
        if receipt["format_version"] > MODEL_FORMAT_VERSION:
            raise InputError(f"{folder}: this model has a newer format. Upgrade synthgen to use it.")
        return receipt["key"] == key and all(checksum(folder / name) == sha for name, sha in receipt["files"].items())
    except (FileNotFoundError, orjson.JSONDecodeError, KeyError, TypeError):
        return False
