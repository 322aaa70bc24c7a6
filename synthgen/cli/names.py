"""A recipe may be given by its name, and a dataset by its recipe."""

import os
from pathlib import Path

from synthgen.errors import InputError, nearest

_SUFFIXES = (".yaml", ".yml")


def recipe_file(given: Path) -> Path:
    if given.exists() and not given.is_dir():
        return given
    from synthgen.store.project import Project

    folder = Path(os.path.relpath(Project.around(Path("recipes")).root / "recipes"))
    files = {path.stem: path for path in sorted(folder.glob("*")) if path.suffix in _SUFFIXES}
    name = given.stem if given.suffix in _SUFFIXES else given.name
    if name in files and len(given.parts) == 1:
        return files[name]
    if given.is_dir() and name not in files:
        advice = "It is a folder. To write a recipe for the data in it: synthgen init . --from FOLDER"
    elif not files:
        advice = "Give a YAML file. `synthgen init DIR` makes a project with starter recipes."
    else:
        advice = f"Did you mean {files[name]}?" if name in files else nearest(name, files)
    raise InputError(f"{given}: no such recipe. {advice}")


def dataset_place(given: str) -> str:
    """The folder of a recipe's or a name's dataset. Anything else stays as it is, a YOLO source's data.yaml too."""
    if (path := Path(given)).name == given and not os.path.lexists(given):
        from synthgen.store.project import Project

        stored = Project.around(Path("recipes")).store("datasets", given)
        return os.path.relpath(stored) if os.path.lexists(stored) else given
    if not path.is_file() or path.suffix not in _SUFFIXES:
        return given
    from synthgen.build.destination import destination
    from synthgen.recipe.load import load_recipe
    from synthgen.yaml_file import read_yaml

    if not isinstance(keys := read_yaml(path).data, dict) or "splits" not in keys:
        return given
    return os.path.relpath(destination(load_recipe(path)).folder)
