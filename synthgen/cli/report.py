"""The command that shows a built dataset: report."""

from pathlib import Path
from typing import Annotated

import typer

from synthgen.cli.arguments import AsJson, Dataset, Settings, out_option
from synthgen.cli.names import recipe_file
from synthgen.cli.output import progress, show, shown
from synthgen.wording import counted


def report(
    dataset: Dataset,
    out: Annotated[Path | None, out_option("Write the page here.", ".synthgen/reports/NAME.html", "FILE")] = None,
    samples: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=5000, show_default="as many as fit 12 MB", help="Samples on the page."),
    ] = None,
    recipe: Annotated[
        Path | None,
        typer.Option(
            metavar="RECIPE",
            show_default="the versioned dataset's",
            help="Its recipe, to show the sources' own images.",
        ),
    ] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Write one HTML page of a dataset's samples, classes and scores."""
    from synthgen.report.run import write_report

    page = write_report(dataset, out, samples, recipe and recipe_file(recipe), settings or [], progress)
    lines = [
        f"Wrote {shown(page.path)}: {page.shown:,} of {counted(page.total, 'sample')}, {page.bytes / 1e6:.1f} MB.",
        f"Next, open it in a browser: {page.path.resolve().as_uri()}",
    ]
    show({"file": page.path, "shown": page.shown, "samples": page.total, "bytes": page.bytes}, lines, as_json)
