"""A recipe while it is checked."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from synthgen.options import Location, Mistake, Model, validate


@dataclass
class Draft:
    """Checks read the plain data where they can, so that one mistake neither hides another nor causes a second."""

    folder: Path
    data: dict[str, Any]  # with its vars filled in
    unset: dict[Location, str]  # where a var without a value was used
    mistakes: list[Mistake] = field(default_factory=list)
    path_settings: set[str] = field(default_factory=set)

    def section(self, key: str) -> dict[str, Any]:
        return self.data[key] if isinstance(self.data.get(key), dict) else {}

    def validate(self, model: type[Model], raw: object, at: Location, **context: object) -> Model | None:
        return validate(model, raw, at, self.mistakes, folder=self.folder, path_settings=self.path_settings, **context)

    def refuse(self, at: Location, message: str) -> None:
        self.mistakes.append(Mistake(at, message))
