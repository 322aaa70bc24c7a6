"""The commands that run a recipe: build and fit."""

import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from synthgen.cli.arguments import Device, RecipePath, Settings, Workers, cores
from synthgen.cli.output import counted, progress, say, shown
from synthgen.devices import AUTO, checked_device
from synthgen.errors import InputError
from synthgen.sources.bad_files import some

if TYPE_CHECKING:
    from synthgen.build.destination import Destination
    from synthgen.build.run import Built


def build(
    path: RecipePath,
    settings: Settings = None,
    save: Annotated[bool, typer.Option("--save", help="Write the --set values into the recipe first.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the dataset here, and leave DVC alone.")
    ] = None,
    workers: Workers = None,
    device: Device = AUTO,
    executor: Annotated[
        Literal["local", "ray"], typer.Option(help="Where shards are written: by --workers here, or by a Ray cluster.")
    ] = "local",
) -> None:
    """Build a recipe into WebDataset shards, and version them with DVC."""
    from synthgen.recipe.load import load_recipe
    from synthgen.recipe.settings import save_settings

    started = time.monotonic()
    if save and not settings:
        raise InputError("--save writes --set values into the recipe, and none was given.")
    recipe = load_recipe(path, settings or ())
    device = checked_device(device, recipe)

    from synthgen.build import run
    from synthgen.build.destination import destination

    target = destination(recipe, out, trial=bool(settings) and not save)
    if save and settings:
        save_settings(path, settings, recipe.path_settings)
        say(f"Saved into {shown(path)}: {shlex.join(settings)}")
        recipe = load_recipe(path)
    if executor == "ray":
        from synthgen.build.cluster import connected, run_on_cluster

        with connected(device):  # before a fit, which can be long
            built = run.build(recipe, target, 1, device, progress, run_on_cluster)
    else:
        built = run.build(recipe, target, workers or cores(), device, progress)
    _summarise(built, target, time.monotonic() - started)
    say(_next_step(path, settings or [], built, target))


def fit(path: RecipePath, device: Device = AUTO) -> None:
    """Fit a recipe's learned generators, unless they are cached. A build does this too."""
    from synthgen.build import run
    from synthgen.build.destination import destination
    from synthgen.recipe.load import load_recipe

    recipe = load_recipe(path)
    target = destination(recipe)
    run.fit(recipe, target, checked_device(device, recipe), progress)
    say(_models(target) or "This recipe has nothing to fit.")


def _models(target: "Destination") -> str:
    models = target.models
    states = [f"{name} ({'fitted' if name in models.fitted else 'cached'})" for name in models.keys]
    return f"Models: {', '.join(states)}" if states else ""


def _summarise(built: "Built", target: "Destination", seconds: float) -> None:
    index = built.index
    size = sum(shard.bytes for shard in index.shards) / 1e6
    say(f"{index.name} is up to date." if built.was_current else f"Built {index.name} in {seconds:.1f} s.")
    for name, split in index.splits.items():
        mix = ", ".join(f"{count:,} {stream}" for stream, count in split.streams.items())
        say(f"  {name}: {counted(split.count, 'sample')} ({mix})")
    contents = f"{counted(len(index.classes), 'class', 'classes')}, {counted(len(index.shards), 'shard')}"
    say(f"  {contents}, {size:,.1f} MB in {shown(target.folder)}")
    if built.kept_shards:
        say(f"  Kept {counted(built.kept_shards, 'shard')} that an earlier run had finished.")
    if unseen := [name for name in index.classes if not any(name in split.classes for split in index.splits.values())]:
        say(f"  No sample shows {some(unseen)}.")
    if models := _models(target):
        say(f"  {models}")


def _next_step(path: Path, settings: list[str], built: "Built", target: "Destination") -> str:
    if target.kind == "trial":
        again = shlex.join(["synthgen", "build", str(path), *(word for s in settings for word in ("--set", s))])
        return f"This was a trial: git ignores it, and the versioned dataset is unchanged.\nTo keep it: {again} --save"
    if target.kind == "no project":
        return "There is no DVC project here, so this dataset is not versioned.\nNext: synthgen init ."
    if project := target.versioning:
        own = [project.recipe_file(path), "dvc.yaml", "dvc.lock"] if project.holds(path) else []
        files = [name for name in (*own, "stores", ".dvc", ".dvcignore") if (project.root / name).exists()]
        enter = "" if project.root == Path.cwd() else f"cd {shown(project.root)} && "
        commit = f"git add {shlex.join(files)} && git commit -m 'Build {built.index.name}'"
        return f"Next, to record this version: {enter}{commit}"
    return f"Next, to see how to read it: cat {shown(target.folder / 'README.md')}"
