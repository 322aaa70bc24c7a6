"""Where a build puts its dataset and models, and whether DVC versions them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from synthgen.errors import InputError
from synthgen.files import read_json
from synthgen.recipe.model import Recipe
from synthgen.recipe.variables import Variables
from synthgen.store.folder import ignored
from synthgen.store.models import ModelCache
from synthgen.store.project import Project
from synthgen.yaml_file import read_yaml


@dataclass(frozen=True)
class Destination:
    kind: Literal["versioned", "trial", "out", "no project"]
    folder: Path
    project: Project | None
    models: ModelCache

    @property
    def versioning(self) -> Project | None:
        return self.project if self.kind == "versioned" else None

    def stored_classes(self, name: str) -> list[str]:
        """The versioned dataset's class ids. Git holds them, so a clone has them without pulling any data."""
        if not self.project or not (path := self.project.class_ids(name)).exists():
            return []
        names = read_json(path)
        if not isinstance(names, list) or len({name for name in names if isinstance(name, str)}) != len(names):
            raise InputError(f"{path}:1: not a list of distinct class names. Restore it from git.")
        return names


def destination(recipe: Recipe, out: Path | None = None, trial: bool = False) -> Destination:
    project = Project.find(recipe.path)
    models = ModelCache.of(project, recipe.name, versioned=not out and not trial)
    if out:
        if path := _input_around(recipe, out):
            raise InputError(f"--out {out} lies inside {path}, which the recipe reads. Choose another folder.")
        if project and out.resolve().is_relative_to(project.root / "stores"):
            raise InputError(f"--out {out} lies inside stores/, which DVC versions. Choose another folder.")
        return Destination("out", out, project, models)
    home = Project.around(recipe.path)
    if trial:
        return Destination("trial", ignored(home.scratch("trials")) / recipe.name, project, models)
    folder = home.store("datasets", recipe.name)
    if path := _input_around(recipe, folder):
        raise InputError(
            f"{recipe.path}: the dataset would lie inside {path}, which the recipe reads. "
            "Move the source into a folder of its own, or give --out."
        )
    if not project:
        return Destination("no project", folder, None, models)
    _refuse_taken_name(recipe, project)
    return Destination("versioned", folder, project, models)


def _input_around(recipe: Recipe, folder: Path) -> Path | None:
    return next((path for path in recipe.paths() if folder.resolve().is_relative_to(path.resolve())), None)


def _refuse_taken_name(recipe: Recipe, project: Project) -> None:
    """Two recipes with one name would overwrite each other's dataset."""
    other = project.recipe_named(recipe.name)
    if other and other.is_file() and not other.samefile(recipe.path):
        document = read_yaml(other)
        if isinstance(document.data, dict) and str(Variables(document).fill().get("name")) == recipe.name:
            raise InputError(
                f"{recipe.path}: the name '{recipe.name}' is taken by {project.relative(other)}. Choose another."
            )
