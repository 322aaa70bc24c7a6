"""Arguments that mean the same in every command."""

import os
from pathlib import Path
from typing import Annotated

import typer

RecipePath = Annotated[Path, typer.Argument(metavar="RECIPE", help="The recipe's YAML file.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a name under vars, or a dotted key. Repeatable."),
]
Workers = Annotated[int | None, typer.Option(min=1, show_default="one a core", help="Processes that write shards.")]
Device = Annotated[str, typer.Option(help="Where torch runs: cpu, cuda, cuda:1, ... auto takes a GPU if there is one.")]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
