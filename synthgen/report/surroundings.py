"""What belongs to a dataset and lies outside its shards: its recipe, models and evaluations."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from synthgen.errors import InputError
from synthgen.files import read_json
from synthgen.store.index import INDEX, Index
from synthgen.store.models import ModelCache
from synthgen.store.project import Project

_ADVICE = "Restore it, or delete it."


@dataclass(frozen=True)
class Surroundings:
    recipe: Path | None
    models: dict[str, Path]  # by generator
    evaluations: list[Path]  # folders


def surroundings(folder: Path, index: Index) -> Surroundings:
    project = Project.find(folder / INDEX)
    results, recipe, names = folder / "evaluation", None, index.models
    own = [ModelCache.of(home, index.name) for home in (project, None)]
    caches = [place for cache in own for place in (cache.store, cache.scratch) if place]
    if project and project.store("datasets", index.name).resolve() == folder.resolve():
        results, recipe = project.store("metrics", index.name), project.recipe_named(index.name)
        # An index of an earlier release names none.
        if not names and (listing := project.store("models", index.name) / "models.json").is_file():
            names = read_mapping(listing)
    places = {generator: [cache / Path(str(name)).name for cache in caches] for generator, name in names.items()}
    models = {generator: next(filter(Path.is_dir, own), own[0]) for generator, own in places.items()}
    return Surroundings(recipe, models, sorted(path.parent for path in results.glob("*/metrics.json")))


def read_mapping(path: Path) -> dict[str, Any]:
    if not isinstance(data := read_json(path, _ADVICE), dict):
        raise InputError(f"{path}:1: not the JSON that synthgen wrote. {_ADVICE}")
    return data
