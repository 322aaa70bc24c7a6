"""Reading the rows of a csv source."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from synthgen.errors import InputError, nearest
from synthgen.files import IMAGE_SUFFIXES, files_under, natural
from synthgen.sample import Objects
from synthgen.sources.boxed import BoxedFiles, Boxes
from synthgen.sources.choices import chosen_legend
from synthgen.sources.finder import ImageFinder
from synthgen.sources.folders import LabelledFiles
from synthgen.sources.label_tables import Role, columns_of, labelled_rows
from synthgen.sources.layout import several, split_in, split_named
from synthgen.sources.legend import Legend
from synthgen.sources.stream import FileStream
from synthgen.sources.table import Row
from synthgen.wording import counted

if TYPE_CHECKING:
    from synthgen.sources.listed import Csv


@dataclass(slots=True)
class _Entry:
    where: str
    split: str | None
    names: list[str] = field(default_factory=list)
    corners: list[float] = field(default_factory=list)


class _Rows:
    def __init__(self, options: "Csv", tables: Sequence[str]) -> None:
        self.options, self.bad = options, options.bad_files()
        self.images = files_under(options.path, IMAGE_SUFFIXES)
        self.find, self.excluded = ImageFinder(self.images), options.excluded(self.images)
        self.legend = chosen_legend(options.classes, options.path)
        self.columns = {table: columns_of(options.path / table, options.columns) for table in tables}
        if len(named := {columns.get("label", "none") for columns in self.columns.values()}) > 1:
            raise InputError(
                f"{options.path}: its tables' columns of labels differ ({', '.join(sorted(named))}). "
                "Choose a table with 'table', or rename the columns."
            )
        if self.legend and not options.classes and not self._uses(self.legend):
            self.legend = None
        self.has_boxes = "objects" in options.labels
        self.entries: dict[str, _Entry] = {}

    def _uses(self, legend: Legend) -> bool:
        """A class list that happens to lie in the folder may be about something else."""
        for table, columns in self.columns.items():
            labels = (
                row.cells.get(columns.get("label", ""), "0")
                for row in labelled_rows(self.options.path / table, columns)
            )
            if any(label[:1].isdecimal() or label in legend.known for label in labels):
                return True
        return False

    def read(self, table: str) -> None:
        path, own_split = self.options.path / table, split_in(table)
        columns = self.columns[table]
        if self.has_boxes and "x0" not in columns:
            raise InputError(f"{path}: no columns of boxes, such as xmin, ymin, xmax and ymax. Name them in 'columns'.")
        if "x0" in columns and not self.has_boxes and not (self.options.read and "label" in columns):
            raise InputError(f"{path}: this table has boxes. Give the source 'read: [boxes]'.")
        for row in labelled_rows(path, columns):
            file = f"{table}:{row.line}"
            try:
                file, split = row.file(columns["file"]), _split(row, columns) or own_split
                file = self.find(file, split, row.where)
                if file not in self.excluded:
                    self._add(row, columns, file, split)
            except InputError as error:
                self.bad.add(file, str(error))

    def _add(self, row: Row, columns: Mapping[Role, str], file: str, split: str | None) -> None:
        entry = self.entries.setdefault(file, _Entry(row.where, split))
        if (entry.split or "train") != (split or "train"):
            raise row.error(f"{file} is in the split {split} here, but in {entry.split} at {entry.where}.")
        if self.has_boxes:
            if any(row.cells[name] for role, name in columns.items() if role not in ("file", "split")):
                entry.corners += _corners(row, columns)
                only = self.legend.names[0] if self.legend else "object"
                entry.names.append(_name(row, columns["label"], self.legend) if "label" in columns else only)
            return
        name = _name(row, columns["label"], self.legend)
        if entry.names and entry.names != [name]:
            raise row.error(f"{file} has the class '{name}' here, but '{entry.names[0]}' at {entry.where}.")
        entry.names = [name]


def _split(row: Row, columns: Mapping[Role, str]) -> str | None:
    if "split" not in columns:
        return None
    if not (split := split_named(text := row.text(columns["split"]))):
        raise row.error(f"{columns['split']} should be train, val or test, not {text!r:.60}.")
    return split


def _name(row: Row, column: str, legend: Legend | None) -> str:
    text = unicodedata.normalize("NFC", row.text(column))
    if legend is None or text in legend.known:
        return text
    if not text[0].isdecimal():
        raise row.error(f"'{text}' is not in the list of classes. {nearest(text, legend.names)}")
    if (name := legend.ids.get(row.whole(column))) is None:
        raise row.error(f"no class has the id {text}. The list has {len(legend.names)}, counted from 0.")
    return name


def _corners(row: Row, columns: Mapping[Role, str]) -> list[float]:
    x0, y0 = row.number(columns["x0"]), row.number(columns["y0"])
    if "width" in columns:
        x1, y1 = x0 + row.number(columns["width"]), y0 + row.number(columns["height"])
    else:
        x1, y1 = row.number(columns["x1"]), row.number(columns["y1"])
    if x1 <= x0 or y1 <= y0:
        raise row.error(f"the box from ({x0:g}, {y0:g}) to ({x1:g}, {y1:g}) is empty.")
    return [x0, y0, x1, y1]


def open_listed(options: "Csv") -> FileStream:
    if not (tables := options.tables(options.path)):
        raise InputError(f"{options.path}: no table with files and their labels is at its top. Name one with 'table'.")
    rows = _Rows(options, tables)
    for table in tables:
        rows.read(table)
    # In the images' order, so that sorting a table changes nothing.
    entries = {file: rows.entries[file] for file in rows.images if file in rows.entries and file not in rows.bad}
    if not entries:
        rows.bad.settle()
        raise InputError(f"{options.path / tables[0]}: no row gives an image here a label.")
    named = sorted({name for entry in entries.values() for name in entry.names}, key=natural) or ["object"]
    position = {name: number for number, name in enumerate(rows.legend.names if rows.legend else named)}
    stream: FileStream
    if rows.has_boxes:
        are_shares = all(corner < 1.001 for entry in entries.values() for corner in entry.corners)
        boxes = {file: Boxes(entry.where, _objects(entry, position), are_shares) for file, entry in entries.items()}
        stream = BoxedFiles(options, list(position), boxes, rows.bad)
    else:
        classes, ids = options.map_classes(list(position))
        labels = {file: label for file, e in entries.items() if (label := ids[position[e.names[0]]]) is not None}
        stream = LabelledFiles(options, classes, labels, rows.bad)
    stream.own_splits = several(entries[file].split for file in stream.files)
    passed = {*entries, *rows.bad, *rows.excluded}
    if unlisted := [file for file in rows.images if file not in passed]:
        stream.notes = [f"left out {counted(len(unlisted), 'image')} that no table lists, such as {unlisted[0]}."]
    spellings: dict[str, str] = {}
    for name in stream.classes:
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            stream.notes = [*stream.notes, f"'{first}' and '{name}' are two classes. class_map can merge them."]
    return stream


def _objects(entry: _Entry, position: Mapping[str, int]) -> Objects:
    labels = np.array([position[name] for name in entry.names], np.int64)
    return Objects(np.array(entry.corners, np.float32).reshape(-1, 4), labels)
