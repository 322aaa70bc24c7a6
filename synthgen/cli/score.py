"""The command that scores a detector's KITTI-format predictions."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from synthgen.cli.arguments import AsJson, Dataset
from synthgen.cli.output import progress, show
from synthgen.errors import InputError
from synthgen.wording import counted

if TYPE_CHECKING:
    from synthgen.scoring.run import Scores


def score(
    dataset: Dataset,
    predictions: Annotated[
        Path,
        typer.Argument(
            metavar="PREDICTIONS", help="A folder with KITTI rows and scores for each frame of `export --to kitti`."
        ),
    ],
    split: Annotated[
        str | None, typer.Option(metavar="NAME", show_default="val, test or the first", help="The split to score.")
    ] = None,
    iou: Annotated[
        list[str] | None,
        typer.Option(metavar="CLASS=SHARE", help="Score a further class, or at another overlap. Repeatable."),
    ] = None,
    points: Annotated[
        Literal["40", "11"], typer.Option(help="Recall points: 40 as KITTI has now, or 11 as in older papers.")
    ] = "40",
    as_json: AsJson = False,
) -> None:
    """Score a detector's predictions with KITTI's AP, by sensor fault."""
    from synthgen.scoring import run

    scores = run.score(dataset, predictions, split, dict(map(_overlap, iou or ())), int(points), progress)
    show(scores, _text(scores), as_json)


def _overlap(setting: str) -> tuple[str, float]:
    if not (parts := re.fullmatch(r"(.+)=(0?\.\d+)", setting)):
        raise InputError(f"--iou {setting}: should be a class and a share below 1, such as Car=0.5.")
    return parts[1], float(parts[2])


def _text(scores: "Scores") -> Iterator[str]:
    rows = [(result.fault, result.variant, result.ap) for result in scores.results]
    rows += [(fault, "minAP", table) for fault, table in scores.min_ap.items()]
    first = scores.results[0]
    yield (
        f"{scores.dataset}, {scores.split}: {counted(sum(result.frames for result in scores.results), 'sample')}. "
        f"AP in percent at {scores.recall_points} recall points; - where there is nothing to score."
    )
    for name, share in scores.iou.items():
        objects = ", ".join(f"{count:,} {level}" for level, count in first.objects[name].items())
        yield f"\n{name} at IoU {share:g} (objects: {objects})"
        yield f"{'':22}" + "".join(f"{title:>21}" for title in ("2D", "Bird's-eye", "3D"))
        yield f"{'Fault':12}{'Variant':10}" + f"{'easy':>9}{'mod.':>6}{'hard':>6}" * 3
        for fault, variant, table in rows:
            cells = [["-" if ap is None else f"{ap:.1f}" for ap in own.values()] for own in table[name].values()]
            yield f"{fault:12}{variant:10}" + "".join("{:>9}{:>6}{:>6}".format(*three) for three in cells)
    yield from (f"\n{note}" for note in scores.notes)
