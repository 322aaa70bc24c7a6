"""The commands that read or make recipes: check, schema, init."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from synthgen.cli.arguments import RecipePath, Settings
from synthgen.cli.inspect import Format
from synthgen.cli.output import counted, progress, say, shown
from synthgen.errors import InputError


def check(path: RecipePath, settings: Settings = None) -> None:
    """Report every mistake in a recipe, without building it."""
    from synthgen.recipe.load import load_recipe

    recipe = load_recipe(path, settings or ())
    say(f"{path} is valid. Streams: {', '.join(recipe.streams)}. Splits: {', '.join(recipe.splits)}.")


def schema() -> None:
    """Print the JSON Schema of recipes, for completion in an editor."""
    from synthgen.recipe.schema import recipe_schema

    say(json.dumps(recipe_schema(), separators=(",", ":")))


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or existing folder.")],
    source: Annotated[
        str | None, typer.Option("--from", metavar="PATH", help="Also write a recipe for this folder, archive or URL.")
    ] = None,
    format_name: Format = None,
) -> None:
    """Make a project: git, DVC and starter recipes. Existing files stay as they are."""
    from synthgen.build.starter import DEFAULT_RECIPE, start_project

    if format_name and source is None:
        raise InputError("--format says how to read --from PATH, and none was given.")
    draft = None
    if source is not None:
        from synthgen.build.first_recipe import draft_recipe

        draft = draft_recipe(source, format_name, folder, progress)
    start_project(folder)
    say(f"{shlex.quote(str(folder.resolve()))} is a synthgen project, with starter recipes in recipes/.")
    recipe = draft.save(folder / "recipes").name if draft else DEFAULT_RECIPE
    if draft:
        say(f"recipes/{recipe} reads {counted(draft.images, 'image')} as {draft.format}.")
        if draft.left_out:
            say(f"It leaves out files with {counted(draft.left_out, 'problem')}, which `synthgen inspect` lists.")
    enter = "" if folder.samefile(".") else f"cd {shown(folder)} && "
    say(f"Next: {enter}synthgen build recipes/{recipe}")
