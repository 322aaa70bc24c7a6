"""Value types that options share: names, counts and paths."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, PlainSerializer, ValidationInfo

from synthgen.errors import nearest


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


def existing_path(value: object, info: ValidationInfo) -> Path:
    """Resolve against the recipe's folder, or the current one for a value from the command line."""
    if not isinstance(value, str | Written) or not str(value):
        raise ValueError(f"should be a path, not {value!r:.60}.")
    assert info.context is not None
    base = info.context["folder"]
    if isinstance(value, Written) and value.setting:
        base = Path.cwd()
        info.context["path_settings"].add(value.setting)
    path = (base / Path(str(value)).expanduser()).resolve()
    if not path.exists():
        siblings = sorted(entry.name for entry in path.parent.iterdir()) if path.parent.is_dir() else []
        raise ValueError(f"{path} does not exist. {nearest(path.name, siblings) if siblings else ''}".strip())
    return path


def existing_folder(value: object, info: ValidationInfo) -> Path:
    path = existing_path(value, info)
    if not path.is_dir():
        raise ValueError(f"{path} should be a folder, not a file.")
    return path


# Datasets are shared, so they record a path's last name and never where it lay.
by_name = PlainSerializer(lambda value: value.name if isinstance(value, Path) else value, when_used="json")

Folder = Annotated[Path, BeforeValidator(existing_folder), by_name]
Name = Annotated[str, Field(min_length=1), BeforeValidator(_spelling)]
Count = Annotated[int, Field(strict=True, ge=1, le=100_000_000)]
