"""The command that measures whether a dataset helps."""

from pathlib import Path
from typing import Annotated

import typer

from synthgen.cli.arguments import AsJson, Device, RecipePath, Settings, Workers, cores, flag, out_option, typed_path
from synthgen.cli.output import progress, show, shown
from synthgen.devices import AUTO, checked_device
from synthgen.errors import InputError
from synthgen.evaluate.request import BACKBONE, BACKBONE_SIDE, FINE_TUNING, Request
from synthgen.learning.tasks import DETECTION, SEGMENTATION, TASKS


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
            parser=typed_path,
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
    one_class: Annotated[bool, flag("--one-class", "Detect boxes whatever their class.")] = False,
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
    out: Annotated[Path | None, out_option("Write the dataset and results here, and leave DVC alone.")] = None,
    steps: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=1_000_000, show_default=_defaults("steps"), help="Steps for each arm."),
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=1000, show_default=_defaults("seeds"), help="How many runs of each arm."),
    ] = None,
    learning_rate: Annotated[
        float | None, typer.Option(metavar="X", show_default=_defaults("learning_rate"), help="AdamW's, at its peak.")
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
            metavar="PIXELS",
            min=8,
            max=2048,
            help=f"The height of frames: {SEGMENTATION.side} for segmentation, and {DETECTION.side} for detection. "
            f"Or the input size of --model: its own, or {BACKBONE_SIDE} if it names no classes.",
        ),
    ] = None,
    save_model: Annotated[
        Path | None,
        typer.Option(
            parser=typed_path,
            metavar="DIR",
            help="Where the last arm's segmenter or detector goes, or the fine-tuned --model.",
        ),
    ] = None,
    workers: Workers = None,
    device: Device = AUTO,
    as_json: AsJson = False,
) -> None:
    """See which streams help a model on real photos.

    It builds the recipe if need be, trains a small model on each arm of the dataset, and compares their scores.
    """
    from synthgen.evaluate.inputs import task_of
    from synthgen.recipe.load import load_recipe

    for test in tests or ():
        if out and out.resolve().is_relative_to(test.resolve()):
            raise InputError(f"--out {out} lies inside --test {test}. Choose another folder.")
    recipe = load_recipe(path, settings or ())
    task = task_of(recipe, task_name or (DETECTION.name if one_class else None), bool(tests))
    request = Request(
        task=task,
        tests=tests or [],
        arms=arms or [],
        steps=steps,
        seeds=seeds,
        learning_rate=learning_rate,
        features=features,
        model=model,
        backbone=backbone,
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
    lines = [summary(report), ""]
    if report.saved_model:
        lines.append(f"The {'fine-tuned model' if model else task.model} is in {shown(Path(report.saved_model))}.")
    lines.append(f"Metrics and plots are in {shown(Path(report.results))}.")
    if target.versioning:
        lines.append("Next, to compare with the last commit: dvc metrics diff && dvc plots diff")
    elif target.kind == "trial":
        lines.append("This was a trial: git ignores it, and the versioned metrics are unchanged.")
    show(report.plain(), lines, as_json)
