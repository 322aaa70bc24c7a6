"""${name}: filling a recipe's vars into the rest of it."""

import re
from typing import Any

from synthgen.errors import nearest
from synthgen.options import Location, Mistake
from synthgen.recipe.settings import text_from
from synthgen.yaml_file import MAX_CHARACTERS, Document

REFERENCE = re.compile(r"\$\{([^{}]*)\}")


class Variables:
    """Fills in a document's vars. A var may use those above it."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.values: dict[str, Any] = {}
        self.unset: dict[Location, str] = {}  # where a var without a value was used
        self.unknown: set[Location] = set()
        self.characters = 0

    def fill(self) -> dict[str, Any]:
        data = self.document.data
        for name, value in data["vars"].items() if isinstance(data.get("vars"), dict) else ():
            self.values[name] = self._fill(value, ("vars", name))
        return {key: value if key == "vars" else self._fill(value, (key,)) for key, value in data.items()}

    def _fill(self, value: Any, at: Location) -> Any:
        if isinstance(value, dict):
            return {key: self._fill(child, (*at, key)) for key, child in value.items()}
        if isinstance(value, list):
            return [self._fill(child, (*at, index)) for index, child in enumerate(value)]
        if not isinstance(value, str) or not (names := REFERENCE.findall(value)):
            return value
        for name in names:
            if name not in self.values:
                if isinstance(declared := self.document.data.get("vars"), dict) and name in declared:
                    return self._refuse(at, f"a var can use only those above it, and '{name}' is not.")
                return self._refuse(at, f"no var is named '{name}'. {nearest(name, self.values)}")
            if ("vars", name) in self.unknown:
                self.unknown.add(at)
                return None
            if isinstance(self.values[name], dict | list) and not REFERENCE.fullmatch(value):
                return self._refuse(at, f"the var '{name}' holds several values, so it cannot be part of a text.")
            self.characters += len(str(self.values[name]))
            if self.characters > MAX_CHARACTERS:
                return self._refuse(at, f"vars expand past the limit of {MAX_CHARACTERS:,} characters.")
            if self.values[name] is None:
                self.unset[at] = self.unset.get(("vars", name), name)
                return None
            if setting := self.document.settings.get(("vars", name)):
                self.document.settings[at] = setting
        if REFERENCE.fullmatch(value):
            return self.values[names[0]]
        # A path is relative to wherever its beginning was written.
        head = self.values[names[0]] if value.startswith("${") else value
        return text_from(REFERENCE.sub(lambda use: str(self.values[use[1]]), value), getattr(head, "setting", None))

    def _refuse(self, at: Location, message: str) -> None:
        self.document.mistakes.append(Mistake(at, message))
        self.unknown.add(at)
