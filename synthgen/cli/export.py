"""The command that hands a dataset to other trainers."""

from pathlib import Path
from typing import Annotated

import typer

from synthgen.cli.output import counted, progress, say, shown
from synthgen.export.formats import Format


def export(
    dataset: Annotated[Path, typer.Argument(metavar="DATASET", help="Its folder, or its name under stores/datasets.")],
    to: Annotated[Format, typer.Option(case_sensitive=False, help="The format to write.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", show_default="<name>-<format>", help="A new folder, or an earlier export."),
    ] = None,
    splits: Annotated[
        list[str] | None,
        typer.Option("--split", metavar="NAME", show_default="all", help="A split to export. Repeatable."),
    ] = None,
) -> None:
    """Write a built dataset in another format, and say what that format cannot hold."""
    from synthgen.export import run
    from synthgen.store.dataset import find_dataset

    folder, index = find_dataset(dataset)
    out = out or Path(Path(f"{index.name}-{to}").name)
    exported = run.export(folder, index, to, splits or (), out, progress)
    say(f"Exported {index.name} as {to} to {shown(out)}.")
    for split, count in exported.images.items():
        say(f"  {split}: {counted(count, 'image')}")
    for note in exported.notes:
        say(note)
