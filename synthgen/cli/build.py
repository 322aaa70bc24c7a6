"""The commands that run a recipe: build and fit."""

import shlex
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from synthgen.cli.arguments import AsJson, Device, RecipePath, Settings, Workers, cores, flag, out_option
from synthgen.cli.output import progress, say, show, shown
from synthgen.devices import AUTO, checked_device
from synthgen.errors import InputError
from synthgen.wording import counted, some

if TYPE_CHECKING:
    from synthgen.build.destination import Destination
    from synthgen.build.run import Built
    from synthgen.store.models import ModelCache


def build(
    path: RecipePath,
    settings: Settings = None,
    save: Annotated[bool, flag("--save", "Write the --set values into the recipe, and so make a version.")] = False,
    out: Annotated[Path | None, out_option("Write the dataset here, and leave DVC alone.")] = None,
    workers: Workers = None,
    device: Device = AUTO,
    executor: Annotated[
        Literal["local", "ray"], typer.Option(help="Where shards are written: by --workers here, or by a Ray cluster.")
    ] = "local",
    as_json: AsJson = False,
) -> None:
    """Build a recipe into WebDataset shards, versioned by DVC.

    With --set and without --save it is a trial, which leaves the versioned dataset alone.
    """
    from synthgen.recipe.load import load_recipe
    from synthgen.recipe.settings import save_settings

    started, settings = time.monotonic(), settings or []
    if save and not settings:
        raise InputError("--save writes --set values into the recipe, and none was given. Leave it out.")
    recipe = load_recipe(path, settings)
    device = checked_device(device, recipe)

    from synthgen.build import run
    from synthgen.build.destination import destination

    target = destination(recipe, out, trial=bool(settings) and not save)
    if save:
        save_settings(path, settings, recipe.path_settings)
        if not as_json:
            say(f"Saved into {shown(path)}: {shlex.join(settings)}")
        recipe = load_recipe(path)
    if executor == "ray":
        from synthgen.build.cluster import connected, run_on_cluster

        with connected(device):  # before a fit, which can be long
            built = run.build(recipe, target, 1, device, progress, run_on_cluster)
    else:
        built = run.build(recipe, target, workers or cores(), device, progress)
    seconds = time.monotonic() - started
    facts = {
        "name": built.index.name,
        "folder": target.folder,
        "versioned": bool(target.versioning),
        "up_to_date": built.was_current,
        "seconds": round(seconds, 2),
        "classes": built.index.classes,
        "splits": {name: {"count": own.count, "streams": own.streams} for name, own in built.index.splits.items()},
        "models": _states(target.models),
        "notes": built.index.notes,
    }
    show(facts, [*_summary(built, target, seconds), *_next_steps(path, settings, built.index.name, target)], as_json)


def fit(path: RecipePath, settings: Settings = None, device: Device = AUTO, as_json: AsJson = False) -> None:
    """Fit a recipe's learned generators, as a build does first.

    Cached models are kept. With --set it is a trial, whose models a later build with those values finds.
    """
    from synthgen.recipe.load import load_recipe

    recipe = load_recipe(path, settings or ())
    device = checked_device(device, recipe)

    from synthgen.build import run
    from synthgen.build.destination import destination

    target = destination(recipe, trial=bool(settings))
    run.fit(recipe, target, device, progress)
    facts = {"name": recipe.name, "models": _states(target.models)}
    show(facts, [_models(target.models) or "This recipe has nothing to fit."], as_json)


def _states(models: "ModelCache") -> dict[str, str]:
    return {name: "fitted" if name in models.fitted else "cached" for name in models.keys}


def _models(models: "ModelCache") -> str:
    states = [f"{name} ({state})" for name, state in _states(models).items()]
    return f"Models: {', '.join(states)}" if states else ""


def _summary(built: "Built", target: "Destination", seconds: float) -> Iterator[str]:
    index = built.index
    size = sum(shard.bytes for shard in index.shards) / 1e6
    yield f"{index.name} is up to date." if built.was_current else f"Built {index.name} in {seconds:.1f} s."
    for name, split in index.splits.items():
        mix = ", ".join(f"{count:,} {stream}" for stream, count in split.streams.items())
        yield f"  {name}: {counted(split.count, 'sample')} ({mix})"
    contents = f"{counted(len(index.classes), 'class', 'classes')}, {counted(len(index.shards), 'shard')}"
    yield f"  {contents}, {size:,.1f} MB in {shown(target.folder)}"
    if built.kept_shards:
        yield f"  Kept {counted(built.kept_shards, 'shard')} that an earlier run had finished."
    if unseen := [name for name in index.classes if not any(name in split.classes for split in index.splits.values())]:
        yield f"  No sample shows {some(unseen)}."
        if (project := target.versioning) and not index.recipe.get("classes"):
            stored = f"{shown(project.class_ids(index.name))} and {shown(target.folder)}"
            yield f"  To drop classes that only an earlier version had, delete {stored}, and build again."
    if models := _models(target.models):
        yield f"  {models}"


def _next_steps(path: Path, settings: list[str], name: str, target: "Destination") -> Iterator[str]:
    yield f"To look through it: synthgen report {shown(target.folder)}"
    if target.kind == "trial":
        again = shlex.join(["synthgen", "build", str(path), *(word for s in settings for word in ("--set", s))])
        yield "This was a trial: git ignores it, and the versioned dataset is unchanged."
        yield f"To keep it: {again} --save"
    elif target.kind == "no project":
        yield "There is no DVC project here, so this dataset is not versioned."
        yield "Next: synthgen init ."
    elif project := target.versioning:
        own = [project.recipe_file(path), "dvc.yaml", "dvc.lock"] if project.holds(path) else []
        files = [file for file in (*own, "stores", ".dvc", ".dvcignore") if (project.root / file).exists()]
        enter = "" if project.root == Path.cwd() else f"cd {shown(project.root)} && "
        yield f"Next, to record this version: {enter}git add {shlex.join(files)} && git commit -m 'Build {name}'"
    else:
        yield f"Next, to see how to read it: cat {shown(target.folder / 'README.md')}"
