"""The table: a module a group, each with a list ROWS. Listing them imports no peer."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from benchmarks.inputs import Inputs
from benchmarks.timing import Sides

USUAL = ("yardstick", "commands", "exports", "api", "sources", "generators", "augmentations")
ON_REQUEST = ("dcgan", "scale")  # these take minutes a row
SIZES = ("small", "large")


class Row(NamedTuple):
    title: str  # starts with the name of the format, generator, operation or command that it times
    sides: Callable[[Inputs], Sides]
    size: str = ""  # one of SIZES, if the table has a column for each


def rows_of(group: str) -> list[Row]:
    return import_module(f"benchmarks.rows.{group}").ROWS
