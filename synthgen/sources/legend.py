"""What the ids and colours in a mask mean, and the files that users list them in."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from synthgen.errors import InputError
from synthgen.files import read_json, visible
from synthgen.sample import IGNORE
from synthgen.sources.label_files import lines_of
from synthgen.sources.table import read_table

Colour = tuple[int, int, int]

_LEGEND_FILES = (
    *("classes.txt", "label_colors.txt", "labelmap.txt", "class_dict.csv", "classes.csv", "dataset_meta.json"),
    *("class_names.txt", "labels.txt", "classes.names", "synsets.txt"),
)
_RGB = r"(\d{1,3})[ \t,;]+(\d{1,3})[ \t,;]+(\d{1,3})"


@dataclass(frozen=True)
class Legend:
    """An id or colour gives a name, or None for void."""

    names: tuple[str, ...]
    ids: Mapping[int, str | None]
    colours: Mapping[Colour, str | None] = field(default_factory=dict)
    shared_colours: Mapping[int, Colour] = field(default_factory=dict)  # ids that are drawn in another's colour
    is_in_red: bool = False  # the ids are a colour image's first channel, and the others hold something else

    @classmethod
    def of(cls, codes: Mapping[str, int | Colour]) -> "Legend":
        """Where all classes have colours, their positions are their ids."""
        colours = {code: name for name, code in codes.items() if isinstance(code, tuple)}
        ids = {code: name for name, code in codes.items() if isinstance(code, int)} or dict(enumerate(codes))
        return cls(tuple(codes), {IGNORE: colours.get((255, 255, 255)), **ids}, colours)

    @classmethod
    def listing(cls, names: Iterable[str]) -> "Legend":
        return cls.of({name: number for number, name in enumerate(names)})

    @cached_property
    def known(self) -> frozenset[str]:
        """The names, for looking one up in each row of a large source."""
        return frozenset(self.names)

    def without(self, void: Iterable[str]) -> "Legend":
        """These classes become void."""
        gone = set(void)
        return replace(
            self,
            names=tuple(name for name in self.names if name not in gone),
            ids={code: None if name in gone else name for code, name in self.ids.items()},
            colours={code: None if name in gone else name for code, name in self.colours.items()},
        )

    def ignoring(self, void: int | Colour | None) -> "Legend":
        """A list may name its void too. The classes after it keep their ids only if it keeps its place."""
        if void is None:
            return self
        name = self.ids.get(void) if isinstance(void, int) else self.colours.get(void)
        legend = self
        if name is not None:
            legend = replace(self.without([name]), names=self.names[:-1] if name == self.names[-1] else self.names)
        if isinstance(void, int):
            return replace(legend, ids={**legend.ids, void: None})
        return replace(legend, colours={**legend.colours, void: None})


def legend_file(folder: Path) -> Path | None:
    names = {entry.name.lower(): entry.name for entry in visible(folder) if entry.is_file()}
    return next((folder / names[name] for name in _LEGEND_FILES if name in names), None)


def read_legend(path: Path) -> Legend:
    if path.suffix.lower() == ".json":
        return _from_meta_file(path)
    lines = lines_of(path, has_comments=False)
    if any({"name", "r", "g", "b"} <= set(re.findall(r"\w+", line.lower())) for _, line in lines[:50]):
        rows = read_table(path, ("name", "r", "g", "b"))
        return _coloured(path, [(row.line, row.text("name"), [row.whole(c) for c in "rgb"]) for row in rows])
    entries = [(number, line) for number, line in lines if not line.startswith("#")]
    # CamVid's "64 128 64 Animal", and Pascal VOC's "cat:64,0,0::"
    for pattern, name, first in ((rf"{_RGB}[ \t,;]+([^\s,;][^\t;]*)", 4, 1), (rf"([^:]+):{_RGB}(:.*)?", 1, 2)):
        matches = [(number, re.fullmatch(pattern, line)) for number, line in entries]
        if matches and matches[0][1]:
            if odd := [number for number, match in matches if not match]:
                raise InputError(f"{path}:{odd[0]}: expected a name and a colour, as in line {matches[0][0]}.")
            return _coloured(path, [(n, m[name], [int(m[first + c]) for c in range(3)]) for n, m in matches if m])
    return Legend.listing(_names(path, lines))


def _names(path: Path, lines: Sequence[tuple[int, str]]) -> list[str]:
    for number, name in lines:
        is_title = number == lines[0][0] and re.fullmatch(r"(class(es)?|labels?|names?|class[ _]names?):?", name, re.I)
        if is_title or re.search(r"^#|[\t;]|^\d+(\s*[,:=]| )\s*\D|[,:=]\s*\d|,$", name):
            raise InputError(f"{path}:{number}: '{name}' is more than a class name. List one name a line, in id order.")
    return _once_each(path, lines)


def _once_each(path: Path, entries: Sequence[tuple[int, str]]) -> list[str]:
    names: dict[str, None] = {}
    for line, name in entries:
        if name in names:
            raise InputError(f"{path}:{line}: '{name}' is listed twice.")
        names[name] = None
    if not names:
        raise InputError(f"{path}: no class names. List one name a line, in id order.")
    return list(names)


def _coloured(path: Path, entries: Sequence[tuple[int, str, Sequence[int]]]) -> Legend:
    _once_each(path, [(line, name) for line, name, _ in entries])
    names: dict[Colour, str] = {}
    for line, name, (red, green, blue) in entries:
        if (first := names.setdefault((red, green, blue), name)) != name:
            raise InputError(f"{path}:{line}: the colour of '{name}' is listed twice: '{first}' has it too.")
        if not 0 <= min(red, green, blue) <= max(red, green, blue) <= 255:
            raise InputError(f"{path}:{line}: a colour is three numbers from 0 to 255.")
    return Legend.of({name: colour for colour, name in names.items()})


def _from_meta_file(path: Path) -> Legend:
    """Datumaro's dataset_meta.json."""
    meta = read_json(path, "Export it again, or give the source 'classes'.")
    try:
        names = [str(name) for name in meta.get("label_map", {}).values() or meta["labels"]]
        if not (colours := meta.get("segmentation_colors")):
            return Legend.listing(_once_each(path, [(1, name) for name in names]))
        return _coloured(path, [(1, name, [*map(int, colour)]) for name, colour in zip(names, colours, strict=True)])
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}:1: expected a label_map, and as many segmentation_colors.") from None
