"""Value types that options share: names, counts and paths."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, PlainSerializer, ValidationInfo

from synthgen.errors import nearest
from synthgen.files import checksum


class Written:
    """A scalar that remembers its spelling: the class 00012 or 1.10 is not the number 12 or 1.1."""

    text: str
    setting: str | None = None  # the --set key that it came from

    def __str__(self) -> str:
        return self.text


class WrittenInt(Written, int): ...


class WrittenFloat(Written, float): ...


class WrittenText(Written, str): ...


def _spelling(value: object) -> object:
    return value.text if isinstance(value, Written) else value


def absolute_path(base: Path, text: str) -> Path:
    """Links stay links: where a project's `data` points differs between machines, so no file may record it."""
    path = base
    for part in Path(os.path.expanduser(text)).parts:  # noqa: PTH111 (pathlib's raises for an unknown ~user)
        path = Path(os.path.realpath(path)).parent if part == ".." else path / part
    return path


def existing_path(value: object, info: ValidationInfo) -> Path:
    """Resolve against the recipe's folder, or the current one for a value from the command line."""
    if not isinstance(value, str | Written) or not str(value):
        raise ValueError(f"should be a path, not {value!r:.60}.")
    assert info.context is not None
    base = info.context["folder"].resolve()
    if isinstance(value, Written) and value.setting:
        base = Path.cwd()
        info.context["path_settings"].add(value.setting)
    path = absolute_path(base, str(value))
    try:
        if path.exists():
            return path
        missing = next(step for step in (path, *path.parents) if step.parent.exists())
        siblings = sorted(entry.name for entry in missing.parent.iterdir()) if missing.parent.is_dir() else []
    except OSError as error:
        raise ValueError(f"{path!s:.300}: {error.strerror}.") from None
    if missing.is_symlink():
        raise ValueError(f"{missing} links to {missing.readlink()}, which does not exist.")
    hint = "Use forward slashes." if "\\" in missing.name else nearest(missing.name, siblings, "Check the path.")
    raise ValueError(f"{missing} does not exist. {hint}")


def existing_folder(value: object, info: ValidationInfo) -> Path:
    path = existing_path(value, info)
    if not path.is_dir():
        raise ValueError(f"{path} should be a folder, not a file.")
    return path


def _model_name_or_path(value: object, info: ValidationInfo) -> str | Path:
    text = str(value)
    is_path = (
        "/" in text or text.endswith(".safetensors") or (info.context and (info.context["folder"] / text).exists())
    )
    return existing_path(value, info) if is_path and not text.startswith("hf-hub:") else text


def weights_files(weights: Path) -> list[Path]:
    """The weights, and each JSON file that may give their architecture and preprocessing."""
    file = weights / "model.safetensors" if weights.is_dir() else weights
    return [path for path in (file, file.with_suffix(".json"), file.with_name("config.json")) if path.is_file()]


def weights_key(weights: str | Path) -> object:
    """For a model's cache key: a name stands for its weights, and files count by their content."""
    return weights if isinstance(weights, str) else [checksum(path) for path in weights_files(weights)]


def weights_paths(weights: str | Path | None) -> list[Path]:
    """What a DVC stage that loads them depends on."""
    if not isinstance(weights, Path):
        return []
    return [weights] if weights.is_dir() else weights_files(weights)


def as_list(value: object) -> object:
    """One value in place of a list of them."""
    return value if isinstance(value, list | tuple) else (value,)


def as_range(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value, value)


# Datasets are shared, so they record a path's last name and never where it lay.
by_name = PlainSerializer(lambda value: value.name if isinstance(value, Path) else value, when_used="json")

Folder = Annotated[Path, BeforeValidator(existing_folder), by_name]
Name = Annotated[str, Field(min_length=1), BeforeValidator(_spelling)]
Weights = Annotated[str | Path, BeforeValidator(_model_name_or_path), by_name]  # what `load_pretrained` takes
