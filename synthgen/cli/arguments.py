"""Arguments that mean the same in every command."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from synthgen.cli.names import dataset_place, recipe_file
from synthgen.cli.output import reserve_stdout


def typed_path(text: str | Path) -> Path:
    """A shell leaves the ~ of --out=~/data as it is."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own raises for a ~name that is nobody's)


def flag(name: str, text: str) -> Any:
    return typer.Option(name, metavar="", help=text)


def out_option(text: str, default: str | bool = False, metavar: str = "DIR") -> Any:
    return typer.Option("--out", parser=typed_path, metavar=metavar, show_default=default, help=text)


def _json_alone(context: typer.Context, as_json: bool) -> bool:
    if as_json:
        context.find_root().with_resource(reserve_stdout())
    return as_json


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


RecipePath = Annotated[
    Path, typer.Argument(metavar="RECIPE", callback=recipe_file, help="A recipe's file, or its name in recipes/.")
]
Dataset = Annotated[
    str, typer.Argument(metavar="DATASET", callback=dataset_place, help="A built dataset's folder, name or recipe.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Give a recipe's var or dotted key, such as seed=1. Repeatable."),
]
SourceFormat = Annotated[
    str | None, typer.Option("--format", metavar="NAME", show_default="recognised", help="The source's format.")
]
Repository = Annotated[
    str | None, typer.Option("--repo", metavar="REPO", show_default="this one", help="A git address or folder.")
]
Workers = Annotated[int | None, typer.Option(min=1, metavar="N", show_default="one a core", help="Processes to use.")]
Device = Annotated[
    str, typer.Option(metavar="NAME", help="Where torch runs: cpu, cuda, cuda:1... auto takes a GPU if there is one.")
]
AsJson = Annotated[
    bool,
    typer.Option(
        "--json", metavar="", callback=_json_alone, help="Print the result as JSON, and nothing else on stdout."
    ),
]
