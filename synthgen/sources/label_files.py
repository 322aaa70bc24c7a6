"""Label files as bytes, lines and rows of cells. Tables with a header are in table.py."""

from pathlib import Path

from synthgen.errors import InputError
from synthgen.files import read_text


def read_bytes(path: Path | str, most: int = -1) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read(most)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def lines_of(path: Path, has_comments: bool = True) -> list[tuple[int, str]]:
    """Numbered and stripped, without empty ones and comments."""
    lines = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    return [(number, line) for number, line in lines if line and not (has_comments and line[0] == "#")]


def _cells_of(line: str) -> list[str]:
    """Between spaces, tabs or semicolons, where a comma is a decimal one. Otherwise commas separate."""
    cells = line.replace(";", " ").split()
    if "," in line and (len(cells) == 1 or cells[0].endswith(",")):
        return line.replace(",", " ").split()
    return cells


def rows_of(path: Path) -> list[tuple[int, list[str]]]:
    """Each row's line and cells, without a header that names the columns in words."""
    rows = [(number, cells) for number, line in lines_of(path) if (cells := _cells_of(line))]
    has_header = len(rows) > 1 and len(rows[0][1]) > 4 and not any(cell[-1].isdigit() for cell in rows[0][1])
    return rows[has_header:]
