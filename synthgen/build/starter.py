"""A new project with the starter recipes."""

import shutil
from pathlib import Path

import synthgen
from synthgen.recipe.load import load_recipe
from synthgen.store.folder import refuse_file
from synthgen.store.project import Project

DEFAULT_RECIPE = "lithuania_signs.yaml"


def start_project(folder: Path) -> None:
    refuse_file(folder, "project")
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
    if not project.recipe_named(recipe.name):
        project.register(recipe.name, recipe.path, recipe.paths())
