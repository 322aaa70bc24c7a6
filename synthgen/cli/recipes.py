"""The commands that make or read recipes: init, check and schema."""

import json
import shlex
import shutil
import sysconfig
from pathlib import Path
from typing import Annotated

import typer

from synthgen.cli.arguments import AsJson, RecipePath, Settings, SourceFormat, flag
from synthgen.cli.output import progress, say, show, shown
from synthgen.errors import InputError
from synthgen.wording import counted


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or existing folder. A dot is this one.")],
    source: Annotated[
        str | None, typer.Option("--from", metavar="PATH", help="Also write a recipe for this folder, archive or URL.")
    ] = None,
    format_name: SourceFormat = None,
) -> None:
    """Make a project: git, DVC and starter recipes.

    Existing files stay as they are.
    """
    from synthgen.build.starter import DEFAULT_RECIPE, start_project

    if format_name and source is None:
        raise InputError("--format says how to read --from PATH, and none was given.")
    draft = None
    if source is not None:
        from synthgen.build.first_recipe import draft_recipe

        draft = draft_recipe(source, format_name, folder, progress)
    start_project(folder)
    say(f"{shlex.quote(str(folder.resolve()))} is a synthgen project.")
    say("The first lines of each starter in recipes/ say what it makes, and which data it needs.")
    recipe = draft.save(folder / "recipes").name if draft else DEFAULT_RECIPE
    if draft:
        say(f"recipes/{recipe} reads {counted(draft.images, 'image')} as {draft.format}.")
        if draft.left_out:
            say(f"It leaves out files with {counted(draft.left_out, 'problem')}, which `synthgen inspect` lists.")
    if hidden := [program for program in ("synthgen", "dvc") if not shutil.which(program)]:
        scripts = shlex.quote(sysconfig.get_path("scripts"))
        say(f'First put {" and ".join(hidden)} on your PATH: export PATH="$PATH":{scripts}')
    enter = "" if folder.samefile(".") else f"cd {shown(folder)} && "
    say(f"Next: {enter}synthgen build recipes/{recipe}")


def check(path: RecipePath, settings: Settings = None, as_json: AsJson = False) -> None:
    """Report every mistake in a recipe, without building it."""
    from synthgen.recipe.load import load_recipe

    recipe = load_recipe(path, settings or ())
    line = f"{path} is valid. Streams: {', '.join(recipe.streams)}. Splits: {', '.join(recipe.splits)}."
    show({"name": recipe.name, "streams": [*recipe.streams], "splits": [*recipe.splits]}, [line], as_json)


def schema(
    markdown: Annotated[bool, flag("--markdown", "Print the recipe reference as Markdown instead.")] = False,
) -> None:
    """Print the JSON Schema of recipes, for an editor's completion."""
    from synthgen.recipe.reference import recipe_reference
    from synthgen.recipe.schema import recipe_schema

    print(recipe_reference() if markdown else json.dumps(recipe_schema(), separators=(",", ":")))
