"""stores/splits/<name>.json: which split each image of a recipe's split sources is in."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from synthgen.errors import InputError
from synthgen.files import read_json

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
        return Assignments.model_validate(read_json(path))
    except ValidationError:
        raise InputError(f"{path}:1: not a file of split assignments. Restore it from git.") from None
