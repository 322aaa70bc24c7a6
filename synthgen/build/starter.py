"""A new project with the starter recipes."""

import shutil
from pathlib import Path

import synthgen
from synthgen.errors import InputError
from synthgen.recipe.load import load_recipe
from synthgen.store.project import Project

DEFAULT_RECIPE = "lithuania_signs.yaml"


def start_project(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the project.")
    package = Path(synthgen.__file__).parent
    # A wheel carries the repository's recipes/ inside the package. An editable install reads them in place.
    starters = package / "starters" if (package / "starters").is_dir() else package.parent / "recipes"
    project = Project.create(folder)
    recipes = project.root / "recipes"
    recipes.mkdir(exist_ok=True)
    for starter in starters.iterdir():
        if not (recipes / starter.name).exists():
            shutil.copyfile(starter, recipes / starter.name)
    recipe = load_recipe(recipes / DEFAULT_RECIPE)
    project.register(recipe.name, recipe.path, recipe.paths())
