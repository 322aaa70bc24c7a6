"""The command that shows a recipe without building it: preview."""

from pathlib import Path
from typing import Annotated

import typer

from synthgen.cli.arguments import Device, RecipePath, Settings
from synthgen.cli.output import counted, progress, say, shown
from synthgen.devices import checked_device


def preview(
    path: RecipePath,
    settings: Settings = None,
    streams: Annotated[
        list[str] | None,
        typer.Option("--stream", metavar="NAME", show_default="all", help="Show this stream. Repeatable."),
    ] = None,
    samples: Annotated[
        int | None, typer.Option(min=1, max=256, show_default="12 frames or 128 crops", help="Samples on a sheet.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", show_default=".synthgen/previews/NAME", help="Write the sheets here.")
    ] = None,
    device: Device = "cpu",
) -> None:
    """Draw a contact sheet of each stream, with its labels, without building."""
    from synthgen.recipe.load import load_recipe

    recipe = load_recipe(path, settings or ())

    from synthgen.build.destination import destination
    from synthgen.report import preview
    from synthgen.store.folder import ignored, refuse_file
    from synthgen.store.project import Project

    target = destination(recipe, out, trial=True)
    folder = out or ignored((target.project or Project(Path.cwd())).scratch("previews")) / recipe.name
    refuse_file(folder, "sheets")
    written = set()
    for sheet in preview.preview(recipe, target, folder, streams or [], samples, checked_device(device), progress):
        say(f"{sheet.ingredient}: {counted(sheet.samples, 'sample')} in {shown(sheet.path)}")
        written.add(sheet.path)
    if not out:  # a sheet of an earlier recipe would pass for one of this
        for stale in set(folder.glob("[0-9][0-9]*-*.png")) - written:
            stale.unlink()
