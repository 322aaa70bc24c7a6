"""Which files are tables of labels, and which of their columns holds what."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from synthgen.errors import InputError
from synthgen.files import suffix, visible
from synthgen.sources.label_files import lines_of
from synthgen.sources.layout import split_in
from synthgen.sources.legend import legend_file
from synthgen.sources.table import Row, column_key, header_of, read_table

Role = Literal["file", "label", "split", "x0", "y0", "x1", "y1", "width", "height"]

_NAMES: dict[Role, str] = {
    "file": "filepath imagepath imgpath path file filename imagefile imagename image img imageid frame id",
    "label": "label classname labelname class category classid labelid categoryid target labels",
    "split": "split subset set",
}
_CORNERS: tuple[Role, ...] = ("x0", "y0", "x1", "y1")
_SIZED: tuple[Role, ...] = ("x0", "y0", "width", "height")
_BOXES = (
    (_CORNERS, "xmin ymin xmax ymax"),
    (_CORNERS, "x0 y0 x1 y1"),
    (_CORNERS, "x1 y1 x2 y2"),
    (_CORNERS, "left top right bottom"),
    (_SIZED, "x y w h"),
    (_SIZED, "x y width height"),
    (_SIZED, "left top width height"),
    (_SIZED, "bboxx bboxy bboxwidth bboxheight"),
)
_KNOWN = {word for names in (*_NAMES.values(), *(names for _, names in _BOXES)) for word in names.split()}
_LIST_LINE = r'"?(.+\.\w+|\S+?)"?[ \t]+(\d+)'
_LIST_COLUMNS: dict[Role, str] = {"file": "file", "label": "label"}


def _is_list(path: Path) -> bool:
    """ImageNet's kind: a file and a class id a line, without a header."""
    firsts = lines_of(path, has_comments=False)[:1] if suffix(path.name) == ".txt" else []
    return any(re.fullmatch(_LIST_LINE, line) for _, line in firsts)


def label_tables(folder: Path, given: Mapping[Role, str]) -> list[str]:
    """A table that cannot be read is among them, so that opening it names the cause."""
    found, file_columns = [], {column_key(given["file"])} if "file" in given else set(_NAMES["file"].split())
    for entry in visible(folder):
        path, kind = folder / entry.name, suffix(entry.name)
        if kind in (".csv", ".tsv") and entry.is_file() and path != legend_file(folder):
            with suppress(InputError):
                header = set(header_of(path, _KNOWN | file_columns)) - {""}
                # Kaggle adds a test.csv without labels, and a sample_submission.csv with made-up ones.
                if not file_columns & header or len(header) == 1 or "submission" in entry.name.lower():
                    continue
            found.append(entry.name)
        elif kind == ".txt" and split_in(entry.name) and entry.is_file() and _is_list(path):
            found.append(entry.name)
    return found


def columns_of(path: Path, given: Mapping[Role, str]) -> dict[Role, str]:
    if _is_list(path):
        return _LIST_COLUMNS
    header = [name for name in header_of(path, _KNOWN | set(map(column_key, given.values()))) if name]
    columns: dict[Role, str] = {}
    for role, names in _NAMES.items():
        if name := next((name for name in names.split() if name in header), None):
            columns[role] = name
    if not given.keys() & {*_CORNERS, *_SIZED}:
        boxes = (zip(roles, names.split(), strict=True) for roles, names in _BOXES if {*names.split()} <= {*header})
        columns |= dict(next(boxes, ()))
    columns |= given
    if "label" not in columns and len(others := set(header) - set(map(column_key, columns.values()))) == 1:
        columns["label"] = others.pop()
    box = columns.keys() & {*_CORNERS, *_SIZED}
    if box and box not in ({*_CORNERS}, {*_SIZED}):
        raise InputError(f"{path}: under columns, a box is x0, y0, x1 and y1, or x0, y0, width and height.")
    if missing := [role for role in (("file",) if box else ("file", "label")) if role not in columns]:
        raise InputError(
            f"{path}: no column is named {missing[0]}, among {', '.join(header) or 'none'!s:.200}. "
            f"Add a header, or say which it is with 'columns: {{{missing[0]}: NAME}}'."
        )
    return columns


def labelled_rows(path: Path, columns: Mapping[Role, str]) -> Iterator[Row]:
    if not _is_list(path):
        yield from read_table(path, list(columns.values()))
        return
    for number, line in lines_of(path, has_comments=False):
        if not (match := re.fullmatch(_LIST_LINE, line)):
            raise InputError(f"{path}:{number}: expected a file and one class id, not {line!r:.80}.")
        yield Row(path, number, {"file": match[1], "label": match[2]})
