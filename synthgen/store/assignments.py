"""stores/splits/<name>.json: which split each image of a recipe's split sources is in."""

from pathlib import Path
from typing import Literal

import orjson
from pydantic import BaseModel, ValidationError

from synthgen.errors import InputError
from synthgen.files import read_text, replace_text

LEFT_OUT = "left out"  # no split's name has a space
CHECKSUM_LENGTH = 16


class Assignments(BaseModel):
    format_version: Literal[1] = 1
    checked: str = ""  # a digest of all that was last searched for leaks, so that no build repeats the search
    notes: list[str] = []
    sources: dict[str, dict[str, dict[str, str]]] = {}  # source -> split -> file -> the start of its checksum
    groups: dict[str, dict[str, str]] = {}  # source -> group -> split, where the source is an earlier dataset

    def entries(self) -> list[tuple[str, str, str, str]]:
        return [
            (source, split, file, checksum)
            for source, splits in self.sources.items()
            for split, files in splits.items()
            for file, checksum in files.items()
        ]


def read_assignments(path: Path) -> Assignments:
    if not path.exists():
        return Assignments()
    try:
        return Assignments.model_validate(orjson.loads(read_text(path)))
    except orjson.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON. Restore it from git.") from None
    except ValidationError:
        raise InputError(f"{path}:1: not a file of split assignments. Restore it from git.") from None


def write_assignments(path: Path, assignments: Assignments) -> None:
    """Sorted, and one image a line, so that a diff shows what was added."""
    layout = orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE
    text = orjson.dumps(assignments.model_dump(), option=layout)
    if not path.exists() or path.read_bytes() != text:
        replace_text(path, text.decode())
