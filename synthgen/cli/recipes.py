"""The commands that read or make recipes: check, schema, init."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from synthgen.cli.arguments import RecipePath, Settings
from synthgen.cli.output import say, shown


def check(path: RecipePath, settings: Settings = None) -> None:
    """Report every mistake in a recipe, without building it."""
    from synthgen.recipe.load import load_recipe

    recipe = load_recipe(path, settings or ())
    say(f"{path} is valid. Streams: {', '.join(recipe.streams)}. Splits: {', '.join(recipe.splits)}.")


def schema() -> None:
    """Print the JSON Schema of recipes, for completion in an editor."""
    from synthgen.recipe.schema import recipe_schema

    say(json.dumps(recipe_schema(), separators=(",", ":")))


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or existing folder.")]) -> None:
    """Make a project: git, DVC and starter recipes. Existing files stay as they are."""
    from synthgen.build.starter import DEFAULT_RECIPE, start_project

    start_project(folder)
    say(f"{shlex.quote(str(folder.resolve()))} is a synthgen project, with starter recipes in recipes/.")
    enter = "" if folder.samefile(".") else f"cd {shown(folder)} && "
    say(f"Next: {enter}synthgen build recipes/{DEFAULT_RECIPE}")
