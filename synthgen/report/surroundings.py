"""What belongs to a dataset and lies outside its shards: its recipe, models and evaluations."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
from platformdirs import user_cache_path

from synthgen.errors import InputError
from synthgen.files import read_text
from synthgen.store.index import INDEX, Index
from synthgen.store.project import Project


@dataclass(frozen=True)
class Surroundings:
    recipe: Path | None
    models: dict[str, Path]  # by generator
    evaluations: list[Path]  # folders


def surroundings(folder: Path, index: Index) -> Surroundings:
    project = Project.find(folder / INDEX)
    results, recipe, caches = folder / "evaluation", None, model_caches(project, index.name)
    names = index.models
    if project and project.store("datasets", index.name).resolve() == folder.resolve():
        results, recipe = project.store("metrics", index.name), project.recipe_named(index.name)
        # An index of an earlier release names none.
        if not names and (listing := project.store("models", index.name) / "models.json").is_file():
            names = read_mapping(listing)
    places = {generator: [cache / Path(str(name)).name for cache in caches] for generator, name in names.items()}
    models = {generator: next(filter(Path.is_dir, own), own[0]) for generator, own in places.items()}
    return Surroundings(recipe, models, sorted(path.parent for path in results.glob("*/metrics.json")))


def model_caches(project: Project | None, name: str) -> list[Path]:
    own = [project.store("models", name), project.scratch("models")] if project else []
    return [*own, user_cache_path("synthgen") / "models"]


def read_mapping(path: Path) -> dict[str, Any]:
    try:
        data, line = orjson.loads(read_text(path)), 1
    except orjson.JSONDecodeError as error:
        data, line = None, error.lineno
    if not isinstance(data, dict):
        raise InputError(f"{path}:{line}: not the JSON that synthgen wrote. Restore it, or delete it.")
    return data
