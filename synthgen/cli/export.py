"""The command that hands a dataset to other trainers."""

from pathlib import Path
from typing import Annotated

import typer

from synthgen.cli.arguments import AsJson, SourceFormat, out_option
from synthgen.cli.names import dataset_place
from synthgen.cli.output import progress, show, shown
from synthgen.export.formats import Format
from synthgen.wording import counted


def export(
    place: Annotated[
        str,
        typer.Argument(
            metavar="PATH",
            callback=dataset_place,
            help="A built dataset's folder, name or recipe. Or a source: a folder, archive or URL.",
        ),
    ],
    to: Annotated[Format, typer.Option(case_sensitive=False, help="The format to write.")],
    out: Annotated[Path | None, out_option("Write here: a new folder, or an earlier export.", "NAME-FORMAT")] = None,
    splits: Annotated[
        list[str] | None,
        typer.Option("--split", metavar="NAME", show_default="all", help="A split to export. Repeatable."),
    ] = None,
    format_name: SourceFormat = None,
    read: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND", show_default="all", help="Of a source: boxes, instances, masks, lidar. Repeatable."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a dataset or a source as YOLO, COCO or another format.

    It says what that format cannot hold.
    """
    from synthgen.export import run

    exported = run.export(place, to, out, splits or (), format_name, read or (), progress)
    counts = [f"  {split}: {counted(count, 'image')}" for split, count in exported.images.items()]
    headline = f"Exported {exported.name} as {to} to {shown(exported.folder)}."
    show(exported, [headline, *counts, *exported.notes], as_json)
