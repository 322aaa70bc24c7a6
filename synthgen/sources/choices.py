"""Options that several formats share: which labels to read, and a list of classes."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo

from synthgen.fields import Written, by_name, existing_path
from synthgen.sources.legend import Colour, Legend, legend_file, read_legend

_FIELDS = {"classes": {"label"}, "masks": {"mask"}, "boxes": {"objects"}, "instances": {"objects", "instances"}}

ClassList = Path | tuple[str, ...] | dict[str, int | Colour]


def label_fields(kinds: Iterable[str]) -> frozenset[str]:
    """A recipe's words for labels, as a stream's. Further members have the same name in both."""
    return frozenset(name for kind in kinds for name in _FIELDS.get(kind, [kind]))


def _code(value: object) -> int | Colour:
    def is_whole(number: object, most: int) -> bool:
        return isinstance(number, int) and not isinstance(number, bool) and 0 <= number <= most

    if isinstance(value, str) and re.fullmatch(r"#[0-9a-fA-F]{6}", value):
        value = list(bytes.fromhex(value[1:]))
    if isinstance(value, list) and len(value) == 3 and all(is_whole(part, 255) for part in value):
        return int(value[0]), int(value[1]), int(value[2])
    if isinstance(value, int) and is_whole(value, 65535):
        return int(value)
    raise ValueError(f"should be an id up to 65535, or a colour such as [128, 64, 128], not {value!r:.60}.")


def _class_list(value: Any, info: ValidationInfo) -> ClassList:
    if isinstance(value, dict) and value:
        codes = {str(name): _code(code) for name, code in value.items()}
        if len(set(codes.values())) < len(codes):
            raise ValueError("gives two classes the same id or colour.")
        return codes
    if not isinstance(value, list):
        return existing_path(value, info)
    if not value or not all(isinstance(name, str | Written) for name in value):
        raise ValueError("should be a file, a list of class names, or each name's id or colour.")
    if len(set(map(str, value))) < len(value):
        raise ValueError("lists a name twice. To merge classes, use class_map.")
    return tuple(map(str, value))


Classes = Annotated[ClassList, BeforeValidator(_class_list), by_name]
Code = Annotated[int | Colour, BeforeValidator(_code)]


def chosen_legend(classes: ClassList | None, folder: Path) -> Legend | None:
    """The recipe's classes, or else those of a file such as classes.txt in the source."""
    classes = classes or legend_file(folder)
    if isinstance(classes, Path):
        return read_legend(classes)
    return None if classes is None else Legend.of(classes) if isinstance(classes, dict) else Legend.listing(classes)
