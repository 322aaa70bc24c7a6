"""CSV and similar text tables, as programs and spreadsheets save them."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from synthgen.errors import InputError
from synthgen.files import read_text

_SEPARATORS = ";,\t|"
_TOP_LINES = 50  # in which the header or the first row must be


@dataclass(frozen=True, slots=True)
class Row:
    path: Path
    line: int
    cells: Mapping[str, str]
    separator: str = ""

    @property
    def where(self) -> str:
        return f"{self.path}:{self.line}"

    def error(self, message: str) -> InputError:
        return InputError(f"{self.where}: {message}")

    def text(self, column: str) -> str:
        if not self.cells[column]:
            raise self.error(f"{column} is empty.")
        return self.cells[column]

    def file(self, column: str) -> str:
        return self.text(column).replace("\\", "/").removeprefix("./")

    def whole(self, column: str) -> int:
        # 1.000 is refused: it is one in some countries and a thousand in others.
        if not (number := re.fullmatch(r"([+-]?[0-9]{1,18})(?:[.,]00?)?", self.text(column))):
            raise self.error(f"{column} should be a whole number, not {self.cells[column]!r:.60}.")
        return int(number[1])

    def number(self, column: str) -> float:
        text = self.text(column)
        if not re.fullmatch(r"[+-]?([0-9]{1,9}([.,][0-9]*)?|[.,][0-9]+)([eE](-[0-9]{1,2}|\+?0?[0-9]))?", text):
            raise self.error(f"{column} should be a number, not {text!r:.60}.")
        # Spreadsheets that separate cells with semicolons write a thousand as 1.000.
        mark, name = (".", "point") if self.separator == ";" else (",", "comma")
        if re.fullmatch(rf"[1-9][{mark}][0-9]{{3}}", text):
            raise self.error(f"{column} is {text}, whose {name} may mark decimals or thousands. Write it another way.")
        return float(text.replace(",", "."))


def header_of(path: Path, known: Collection[str]) -> list[str]:
    """The column names, as their `column_key`, of the first line that has most of the `known` ones."""
    cuts = (cells for _, _, cells in _top(io.StringIO(read_text(path)).readlines(1 << 16)))
    return max(cuts, key=lambda cells: (len(set(cells) & set(known)), len(set(cells) - {""}) > 1), default=[])


def read_table(path: Path, columns: Sequence[str], *, header: bool = True) -> Iterator[Row]:
    """The rows' cells in these columns, which a header names in any order, case and punctuation.

    Without a header, the columns come in the order given, and the first row is the first line with a number in a cell.
    """
    lines = io.StringIO(read_text(path)).readlines()
    start, separator, names = _header(path, lines, columns) if header else _first_row(path, lines, columns)
    places = {column: names.index(column_key(column)) for column in columns}
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    line = start + 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells):
                if len(cells) <= max(places.values()) or any(cells[len(names) :]):
                    raise InputError(
                        f"{path}:{line}: expected {len(names)} cells separated by {separator!r}, found {len(cells)}."
                    )
                yield Row(path, line, {column: cells[place] for column, place in places.items()}, separator)
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{line}: {error}. Is a quote left open?") from None


def column_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _top(lines: Sequence[str]) -> Iterator[tuple[int, str, list[str]]]:
    """The first lines, cut at each separator in turn."""
    for (index, line), separator in itertools.product(enumerate(lines[:_TOP_LINES]), _SEPARATORS):
        cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
        yield index, separator, [column_key(cell) for cell in cells]


def _header(path: Path, lines: Sequence[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    def missing(names: list[str]) -> list[str]:
        return [column for column in columns if column_key(column) not in names]

    index, separator, names = min(_top(lines), key=lambda cut: len(missing(cut[2])), default=(0, "", []))
    if lacking := missing(names):
        raise InputError(f"{path}:{index + 1}: expected a header with {', '.join(columns)}. {lacking[0]} is missing.")
    for column in columns:
        if names.count(column_key(column)) > 1:
            raise InputError(f"{path}:{index + 1}: two columns are named {column}.")
    return index + 1, separator, names


def _first_row(path: Path, lines: Sequence[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    for index, separator, cells in _top(lines):
        if len(cells) >= len(columns) and any(map(str.isdigit, cells[1:])):
            return index, separator, [column_key(column) for column in columns]
    raise InputError(f"{path}:1: expected rows of {';'.join(columns)}.")
