"""The command that shows a built dataset: report."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from synthgen.cli.arguments import Settings
from synthgen.cli.output import counted, progress, say, shown
from synthgen.errors import InputError

if TYPE_CHECKING:
    from synthgen.report.before import Originals
    from synthgen.store.index import Index

_log = logging.getLogger(__name__)


def report(
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="A dataset's folder, or its name in this project.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", show_default=".synthgen/reports/NAME.html", help="Write the page here."),
    ] = None,
    samples: Annotated[
        int | None, typer.Option(min=1, max=5000, show_default="as many as fit 12 MB", help="Samples on the page.")
    ] = None,
    recipe: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", show_default="the versioned dataset's", help="Its recipe, to show the sources' own images."
        ),
    ] = None,
    settings: Settings = None,
) -> None:
    """Write one HTML page of a dataset's samples, classes, training curves and evaluation."""
    from synthgen.files import replace_text
    from synthgen.report.page import page
    from synthgen.report.surroundings import surroundings
    from synthgen.store.dataset import find_dataset

    if settings and not recipe:
        raise InputError("--set gives values to the recipe that --recipe names, and none was given.")
    folder, index = find_dataset(dataset)
    out = _checked(out) if out else _usual_place(folder, index)
    around = surroundings(folder, index)
    sources = _originals(recipe, settings or [], index, True) if recipe else _originals_at_hand(around.recipe, index)
    html, count = page(folder, index, around, sources, samples)
    replace_text(out, html)
    total = counted(sum(split.count for split in index.splits.values()), "sample")
    say(f"Wrote {shown(out)}: {count:,} of {total}, {len(html) / 1e6:.1f} MB.")
    say(f"Next, open it in a browser: {out.resolve().as_uri()}")


def _usual_place(folder: Path, index: "Index") -> Path:
    from synthgen.store.folder import ignored
    from synthgen.store.index import INDEX
    from synthgen.store.project import Project

    home = Project.find(folder / INDEX) or Project(Path.cwd())
    return ignored(home.scratch("reports")) / f"{Path(index.name).name}.html"


def _checked(out: Path) -> Path:
    from synthgen.store.folder import refuse_file
    from synthgen.store.project import Project

    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise InputError(f"--out {out}: give the name of a file that ends in .html.")
    refuse_file(out.parent, "report")
    if (project := Project.find(out)) and out.resolve().is_relative_to(project.root / "stores"):
        raise InputError(f"--out {out} lies inside stores/, which DVC versions. Choose another place.")
    return out


def _originals(path: Path, settings: list[str], index: "Index", may_fetch: bool) -> "Originals":
    from synthgen.recipe.load import load_recipe
    from synthgen.report.before import originals

    if (recipe := load_recipe(path, settings)).name != index.name:
        raise InputError(f"{path}: this is the recipe of '{recipe.name}', and the dataset is '{index.name}'.")
    return originals(recipe, index, may_fetch, progress)


def _originals_at_hand(path: Path | None, index: "Index") -> "Originals":
    """A clone may have the dataset without its sources."""
    try:
        return _originals(path, [], index, may_fetch=False) if path else {}
    except InputError as error:
        _log.warning(f"The sources' own images are left out. {str(error).splitlines()[0]}")
        return {}
