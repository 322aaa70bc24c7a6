"""The command that hands a dataset to other trainers."""

from pathlib import Path
from typing import Annotated

import typer

from synthgen.cli import inspect
from synthgen.cli.output import counted, progress, say, shown
from synthgen.export.formats import Format


def export(
    place: Annotated[
        str,
        typer.Argument(metavar="PATH", help="A built dataset or its name, or a source: a folder, archive or URL."),
    ],
    to: Annotated[Format, typer.Option(case_sensitive=False, help="The format to write.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", show_default="<name>-<format>", help="A new folder, or an earlier export."),
    ] = None,
    splits: Annotated[
        list[str] | None,
        typer.Option("--split", metavar="NAME", show_default="all", help="A split to export. Repeatable."),
    ] = None,
    format_name: inspect.Format = None,
    read: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND", show_default="all", help="Of a source: boxes, instances, masks, lidar. Repeatable."
        ),
    ] = None,
) -> None:
    """Write a dataset or a source in another format, and say what that format cannot hold."""
    from synthgen.export import run

    if not format_name and not read and run.is_built(place):
        from synthgen.export.built import open_built

        contents = open_built(place, splits or ())
    else:
        from synthgen.export.direct import open_source

        contents = open_source(place, format_name, read or (), to, splits or (), progress)
    out = out or Path(Path(f"{contents.name}-{to}").name)
    exported = run.export(contents, to, bool(splits), out, progress)
    say(f"Exported {contents.name} as {to} to {shown(out)}.")
    for split, count in exported.images.items():
        say(f"  {split}: {counted(count, 'image')}")
    for note in exported.notes:
        say(note)
