"""A whole report: find the dataset and its sources' images, and write the page."""

import logging
from pathlib import Path
from typing import NamedTuple

from synthgen.component import Progress
from synthgen.errors import InputError
from synthgen.files import replace_text
from synthgen.recipe.load import load_recipe
from synthgen.report.before import Originals, originals
from synthgen.report.page import page
from synthgen.report.surroundings import surroundings
from synthgen.store.dataset import find_dataset
from synthgen.store.folder import ignored, refuse_file
from synthgen.store.index import INDEX, Index
from synthgen.store.project import Project

_log = logging.getLogger(__name__)


class Written(NamedTuple):
    path: Path
    shown: int  # samples
    total: int
    bytes: int


def write_report(
    dataset: str, out: Path | None, samples: int | None, recipe: Path | None, settings: list[str], progress: Progress
) -> Written:
    if settings and not recipe:
        raise InputError("--set gives values to the recipe that --recipe names, and none was given.")
    folder, index = find_dataset(dataset)
    if out:
        _check_place(out)
    out = out or ignored(Project.around(folder / INDEX).scratch("reports")) / f"{Path(index.name).name}.html"
    around = surroundings(folder, index)
    if recipe:
        sources = originals(load_recipe(recipe, settings), index, progress, may_fetch=True)
    else:
        sources = _originals_at_hand(around.recipe, index, progress)
    html, shown = page(folder, index, around, sources, samples)
    replace_text(out, html)
    return Written(out, shown, sum(split.count for split in index.splits.values()), out.stat().st_size)


def _check_place(out: Path) -> None:
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise InputError(f"--out {out}: give the name of a file that ends in .html.")
    refuse_file(out.parent, "report")
    if (project := Project.find(out)) and out.resolve().is_relative_to(project.root / "stores"):
        raise InputError(f"--out {out} lies inside stores/, which DVC versions. Choose another place.")


def _originals_at_hand(recipe: Path | None, index: Index, progress: Progress) -> Originals:
    """A clone may have the dataset without its sources."""
    try:
        return originals(load_recipe(recipe, ()), index, progress, may_fetch=False) if recipe else {}
    except InputError as error:
        _log.warning(f"The sources' own images are left out. {str(error).splitlines()[0]}")
        return {}
