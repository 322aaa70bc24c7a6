"""format: csv. Tables and text lists of files with their classes or boxes."""

from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Literal

from synthgen.component import Context
from synthgen.errors import InputError
from synthgen.fetch.origin import InnerPath
from synthgen.fields import Name
from synthgen.sources.base import Proposal, SourceOptions
from synthgen.sources.choices import Classes, label_fields
from synthgen.sources.label_tables import Role, columns_of, label_tables
from synthgen.sources.stream import FileStream


class Csv(SourceOptions):
    """Images at any depth, and tables that give each a class, or boxes."""

    has_own_splits: ClassVar[bool] = True

    table: InnerPath | None = None
    """The table's path in the source. By default, every table or list of files at its top."""
    columns: dict[Role, Name] = {}  # noqa: RUF012
    """The columns' names, where they are not the usual ones, such as {file: photo, label: weather}."""
    classes: Classes | None = None
    """The class names in id order, or a file of them. Labels may then be ids."""
    read: tuple[Literal["classes", "boxes"]] | None = None
    """[classes] or [boxes]. In a local folder the columns decide, and elsewhere boxes must be asked for."""

    @property
    def labels(self) -> frozenset[str]:
        if self.read is None and (folder := self.local_folder):
            with suppress(InputError):  # `open` reports it
                if tables := self.tables(folder):
                    return label_fields([_kind(folder / tables[0], self.columns)])
        return label_fields(self.read or ["classes"])

    def tables(self, folder: Path) -> list[str]:
        return [self.table] if self.table else label_tables(folder, self.columns)

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        for table in label_tables(folder, {}):
            with suppress(InputError):
                return Proposal({"read": [_kind(folder / table, {})]})
        return None

    def open(self, context: Context) -> FileStream:
        from synthgen.sources.listed_rows import open_listed

        return open_listed(self)


def _kind(table: Path, given: dict[Role, str]) -> str:
    return "boxes" if "x0" in columns_of(table, given) else "classes"
