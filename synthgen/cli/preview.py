"""The command that shows a recipe without building it: preview."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from synthgen.cli.arguments import Device, RecipePath, Settings, cores
from synthgen.cli.output import counted, progress, say, shown
from synthgen.devices import AUTO, checked_device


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
    device: Device = AUTO,
) -> None:
    """Draw a contact sheet of each stream, with its labels, without building."""
    from synthgen.recipe.load import load_recipe

    recipe = load_recipe(path, settings or ())
    device = checked_device(device, recipe)

    from synthgen.build.destination import destination
    from synthgen.build.executor import run_tasks
    from synthgen.report.preview import Previewer, open_for_preview
    from synthgen.store.folder import ignored, refuse_file
    from synthgen.store.project import Project

    target = destination(recipe, out, trial=True)
    folder = out or ignored((target.project or Project(Path.cwd())).scratch("previews")) / recipe.name
    refuse_file(folder, "sheets")
    opened, colours = open_for_preview(recipe, target, streams or [], device, progress)
    folder.mkdir(parents=True, exist_ok=True)
    previewer = Previewer(
        recipe, opened, colours, folder, target.models.scratch.with_name("previewed"), samples, device
    )
    names = [name for name in reversed([*recipe.streams]) if not streams or name in streams]  # the slowest first
    # With torch loaded, each worker would have to start afresh and load it again.
    workers = 1 if "torch" in sys.modules else cores()
    sheets = [sheet for own in reversed(run_tasks(previewer, names, workers, lambda _: None)) for sheet in own]
    for sheet in sheets:
        say(f"{sheet.ingredient}: {counted(sheet.samples, 'sample')} in {shown(sheet.path)}")
    if not out:  # a sheet of an earlier recipe would pass for one of this
        for stale in set(folder.glob("[0-9][0-9]*-*.png")) - {sheet.path for sheet in sheets}:
            stale.unlink()
