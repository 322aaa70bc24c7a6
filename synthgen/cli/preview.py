"""The command that shows a recipe without building it: preview."""

from pathlib import Path
from typing import Annotated

import typer

from synthgen.cli.arguments import AsJson, Device, RecipePath, Settings, Workers, cores, out_option
from synthgen.cli.output import progress, show, shown
from synthgen.devices import AUTO, checked_device
from synthgen.wording import counted


def preview(
    path: RecipePath,
    settings: Settings = None,
    streams: Annotated[
        list[str] | None,
        typer.Option("--stream", metavar="NAME", show_default="all", help="Show this stream. Repeatable."),
    ] = None,
    samples: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=256, show_default="12 frames or 128 crops", help="Samples on a sheet."),
    ] = None,
    out: Annotated[Path | None, out_option("Write the sheets here.", ".synthgen/previews/NAME")] = None,
    workers: Workers = None,
    device: Device = AUTO,
    as_json: AsJson = False,
) -> None:
    """Draw a contact sheet of each stream, without building."""
    from synthgen.recipe.load import load_recipe

    recipe = load_recipe(path, settings or ())
    device = checked_device(device, recipe)

    from synthgen.report.preview import preview

    sheets = preview(recipe, out, streams or [], samples, workers or cores(), device, progress)
    facts = [{"stream": str(sheet.ingredient), "samples": sheet.samples, "file": sheet.path} for sheet in sheets]
    lines = [f"{sheet.ingredient}: {counted(sheet.samples, 'sample')} in {shown(sheet.path)}" for sheet in sheets]
    show({"name": recipe.name, "sheets": facts}, lines, as_json)
