"""The command that measures whether a dataset helps."""

import math
from pathlib import Path
from typing import Annotated

import orjson
import typer

from synthgen.cli.arguments import Device, RecipePath, Settings, cores
from synthgen.cli.output import progress, say, shown
from synthgen.devices import checked_device
from synthgen.errors import InputError
from synthgen.evaluate.request import BACKBONE_SIDE, FINE_TUNING, REFERENCE, Request, Schedule


def _defaults(field: str) -> str:
    return f"{getattr(REFERENCE, field)}, or {getattr(FINE_TUNING, field)} with --model"


def evaluate(
    path: RecipePath,
    test: Annotated[
        Path | None,
        typer.Option(metavar="DIR", show_default="the recipe's test split", help="Real photos, as <class>/<image>."),
    ] = None,
    settings: Settings = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the dataset and results here, and leave DVC alone.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, max=1_000_000, show_default=_defaults("steps"), help="Steps for each arm.")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, max=1000, show_default=_defaults("seeds"), help="Runs of each arm.")
    ] = None,
    learning_rate: Annotated[
        float | None, typer.Option(show_default=_defaults("learning_rate"), help="AdamW's, at its peak.")
    ] = None,
    features: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", show_default="fixed random convolutions", help="A timm model to measure distances with."
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="Fine-tune your classifier: a timm name, or safetensors weights."),
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(
            min=8,
            max=2048,
            show_default=f"its own, or {BACKBONE_SIDE} if it names no classes",
            help="The input size of --model.",
        ),
    ] = None,
    save_model: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the fine-tuned --model goes.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole report as JSON.")] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, show_default="one a core", help="Processes that write shards, and that train.")
    ] = None,
    device: Device = "cpu",
) -> None:
    """Train classifiers on parts of a dataset and test them on real photos, to see which streams help."""
    from synthgen.evaluate.inputs import check_splits
    from synthgen.recipe.load import load_recipe

    if not model and (size or save_model):
        raise InputError("--size and --save-model are about the classifier that --model names, and none was given.")
    if learning_rate is not None and not 0 < learning_rate < math.inf:
        raise InputError(f"--learning-rate should be above 0, not {learning_rate}.")
    if test and out and out.resolve().is_relative_to(test.resolve()):
        raise InputError(f"--out {out} lies inside --test {test}. Choose another folder.")
    recipe = load_recipe(path, settings or ())
    check_splits(recipe, test)
    usual = FINE_TUNING if model else REFERENCE
    schedule = Schedule(steps or usual.steps, seeds or usual.seeds, learning_rate or usual.learning_rate)
    request = Request(test, schedule, features, model, size, save_model, workers or cores(), checked_device(device))

    from synthgen.build.destination import destination
    from synthgen.cli.evaluation_text import summary
    from synthgen.evaluate import run

    target = destination(recipe, out, trial=bool(settings))
    report = run.evaluate(recipe, target, request, progress)
    if as_json:
        say(orjson.dumps(report, option=orjson.OPT_INDENT_2).decode())
        return
    say(f"{summary(report)}\n")
    if report.saved_model:
        say(f"The fine-tuned model is in {shown(Path(report.saved_model))}.")
    say(f"Metrics and plots are in {shown(Path(report.results))}.")
    if target.versioning:
        say("Next, to compare with the last commit: dvc metrics diff && dvc plots diff")
    elif target.kind == "trial":
        say("This was a trial: git ignores it, and the versioned metrics are unchanged.")
