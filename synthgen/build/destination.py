"""Where a build puts its dataset and models, and whether DVC versions them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import orjson
from platformdirs import user_cache_path

from synthgen.errors import InputError
from synthgen.files import read_text
from synthgen.recipe.model import Recipe
from synthgen.store.models import ModelCache
from synthgen.store.project import Project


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
        try:
            return [str(name) for name in orjson.loads(read_text(path))]
        except (orjson.JSONDecodeError, TypeError) as error:
            raise InputError(f"{path}: not a JSON list of class names ({error}). Restore it from git.") from None


def destination(recipe: Recipe, out: Path | None = None, trial: bool = False) -> Destination:
    project = Project.find(recipe.path)
    versioned = bool(project) and not out and not trial
    models = ModelCache(
        scratch=project.scratch("models") if project else user_cache_path("synthgen") / "models",
        store=project.store("models", recipe.name) if project else None,
        versioned=versioned,
    )
    if out:
        for path in recipe.paths():
            if out.resolve().is_relative_to(path):
                raise InputError(f"--out {out} lies inside {path}, which the recipe reads. Choose another folder.")
        if project and out.resolve().is_relative_to(project.root / "stores"):
            raise InputError(f"--out {out} lies inside stores/, which DVC versions. Choose another folder.")
        return Destination("out", out, project, models)
    if trial:
        return Destination("trial", (project or Project(Path.cwd())).scratch("trials") / recipe.name, project, models)
    if not project:
        return Destination("no project", Project(Path.cwd()).store("datasets", recipe.name), None, models)
    project.check_name(recipe.name, recipe.path)
    return Destination("versioned", project.store("datasets", recipe.name), project, models)
