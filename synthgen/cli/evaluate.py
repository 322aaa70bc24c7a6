"""The command that measures whether a dataset helps."""

import math
from pathlib import Path
from typing import Annotated

import orjson
import typer

from synthgen.cli.arguments import Device, RecipePath, Settings, cores
from synthgen.cli.output import progress, say, shown
from synthgen.devices import AUTO, checked_device
from synthgen.errors import InputError
from synthgen.evaluate.request import (
    BACKBONE,
    BACKBONE_SIDE,
    CLASSIFICATION,
    DETECTION,
    FINE_TUNING,
    SEGMENTATION,
    TASKS,
    Request,
    Schedule,
)


def _defaults(field: str) -> str:
    usual = {getattr(task.schedule, field) for task in TASKS.values()}
    by_task = ", ".join(f"{getattr(task.schedule, field)} for {name}" for name, task in TASKS.items())
    return f"{usual.pop() if len(usual) == 1 else by_task}, or {getattr(FINE_TUNING, field)} with --model"


def evaluate(
    path: RecipePath,
    tests: Annotated[
        list[Path] | None,
        typer.Option(
            "--test",
            metavar="DIR",
            show_default="the recipe's test splits",
            help="Real photos: <class>/<image>, images/ and masks/, or a format with boxes. One for each condition.",
        ),
    ] = None,
    task_name: Annotated[
        str | None,
        typer.Option(
            "--task", metavar="NAME", show_default="the first that the labels allow", help=f"One of {', '.join(TASKS)}."
        ),
    ] = None,
    arms: Annotated[
        list[str] | None, typer.Option("--arm", metavar="NAME", show_default="all", help="Train this arm. Repeatable.")
    ] = None,
    one_class: Annotated[bool, typer.Option("--one-class", help="Detect boxes whatever their class.")] = False,
    epsilons: Annotated[
        list[int] | None,
        typer.Option(
            "--epsilon",
            metavar="N",
            min=1,
            max=255,
            show_default="those of the recipe's adversarial generators",
            help="Attack each trained classifier afresh, by N levels of 255. Repeatable.",
        ),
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
    backbone: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|DIR", show_default=BACKBONE, help="The segmenter's or detector's, named as for --model."
        ),
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(
            min=8,
            max=2048,
            help=f"The height of frames: {SEGMENTATION.side} for segmentation, and {DETECTION.side} for detection. "
            f"Or the input size of --model: its own, or {BACKBONE_SIDE} if it names no classes.",
        ),
    ] = None,
    save_model: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the last arm's segmenter or detector goes, or the fine-tuned --model."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole report as JSON.")] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, show_default="one a core", help="Processes that write shards, and that train.")
    ] = None,
    device: Device = AUTO,
) -> None:
    """Train models on parts of a dataset and test them on real photos, to see which streams help."""
    from synthgen.evaluate.inputs import task_of
    from synthgen.recipe.load import load_recipe

    if learning_rate is not None and not 0 < learning_rate < math.inf:
        raise InputError(f"--learning-rate should be above 0, not {learning_rate}.")
    for test in tests or ():
        if out and out.resolve().is_relative_to(test.resolve()):
            raise InputError(f"--out {out} lies inside --test {test}. Choose another folder.")
    recipe = load_recipe(path, settings or ())
    task = task_of(recipe, task_name or (DETECTION.name if one_class else None), bool(tests))
    for option, is_misplaced, reason in (
        ("--model", model and task is not CLASSIFICATION, f"is a classifier. A {task.model} takes --backbone"),
        ("--features", features and task is not CLASSIFICATION, "is for classification"),
        ("--backbone", backbone and task is CLASSIFICATION, "is for segmentation and detection. Try --model"),
        ("--one-class", one_class and task is not DETECTION, "is for detection"),
        ("--epsilon", epsilons and task is not CLASSIFICATION, "is for classification"),
        ("--arm", arms and model, "does not go with --model, which trains on the whole split"),
    ):
        if is_misplaced:
            raise InputError(f"{option} {reason}.")
    if task is CLASSIFICATION and not model and (size or save_model):
        raise InputError("--size and --save-model are about the classifier that --model names, and none was given.")
    usual = FINE_TUNING if model else task.schedule
    schedule = Schedule(steps or usual.steps, seeds or usual.seeds, learning_rate or usual.learning_rate)
    request = Request(
        task=task,
        tests=tests or [],
        arms=arms or [],
        schedule=schedule,
        features=features,
        model=model,
        backbone=backbone or BACKBONE,
        side=size,
        one_class=one_class,
        epsilons=epsilons or [],
        save_model=save_model,
        workers=workers or cores(),
        device=checked_device(device),
    )

    from synthgen.build.destination import destination
    from synthgen.cli.evaluation_text import summary
    from synthgen.evaluate import run

    target = destination(recipe, out, trial=bool(settings))
    report = run.evaluate(recipe, target, request, progress)
    if as_json:
        say(orjson.dumps(report.plain(), option=orjson.OPT_INDENT_2).decode())
        return
    say(f"{summary(report)}\n")
    if report.saved_model:
        say(f"The {'fine-tuned model' if model else task.model} is in {shown(Path(report.saved_model))}.")
    say(f"Metrics and plots are in {shown(Path(report.results))}.")
    if target.versioning:
        say("Next, to compare with the last commit: dvc metrics diff && dvc plots diff")
    elif target.kind == "trial":
        say("This was a trial: git ignores it, and the versioned metrics are unchanged.")
