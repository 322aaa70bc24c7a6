"""A project's folders, and its pipeline in dvc.yaml. The only code that knows DVC."""

import io
import os
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from synthgen.errors import InputError, SynthgenError
from synthgen.files import read_text, replace_text
from synthgen.store.folder import STAGING
from synthgen.yaml_file import read_yaml

_NOTE = "# synthgen writes the stages fit and build: `synthgen build RECIPE` adds a recipe. Other stages are yours.\n"
_PERSIST = {"persist": True}  # or DVC deletes the previous version before the stage runs


def under_dvc() -> bool:
    """Whether `dvc repro` is running this process, and so will commit its output."""
    return "DVC_STAGE" in os.environ


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def find(cls, recipe: Path) -> "Project | None":
        """The DVC repository around the recipe, or else around the current folder."""
        folders = (*recipe.resolve().parents, Path.cwd(), *Path.cwd().parents)
        return next((cls(folder) for folder in folders if (folder / ".dvc").is_dir()), None)

    @classmethod
    def create(cls, root: Path) -> "Project":
        root.mkdir(parents=True, exist_ok=True)
        try:
            if subprocess.run(["git", "rev-parse"], cwd=root, capture_output=True, check=False).returncode:
                subprocess.run(["git", "init", "--quiet"], cwd=root, capture_output=True, check=True)
        except FileNotFoundError:
            raise SynthgenError("synthgen init needs git. Install it, then run this again.") from None
        if not (root / ".dvc").is_dir():
            with _dvc_errors():
                from dvc.repo import Repo

                repo = Repo.init(str(root), subdir=not (root / ".git").exists())
                with repo, repo.config.edit() as config:
                    config["core"].update(analytics=False, check_update=False)
        _add_line(root / ".dvcignore", STAGING)
        return cls(root.resolve())

    def store(self, kind: str, name: str) -> Path:
        return self.root / "stores" / kind / name

    def class_ids(self, name: str) -> Path:
        return self.root / "stores" / "classes" / f"{name}.json"

    def scratch(self, kind: str) -> Path:
        """A folder that git ignores."""
        _add_line(self.root / ".synthgen" / ".gitignore", "*")
        return self.root / ".synthgen" / kind

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), self.root)).as_posix()

    def check_name(self, name: str, recipe: Path) -> None:
        """Refuse a recipe that would overwrite another recipe's dataset."""
        known = self._recipes(self._pipeline()[1]).get(name)
        other = self.root / known[0] if known else recipe
        if other.is_file() and not other.samefile(recipe):
            data = read_yaml(other).data
            if isinstance(data, dict) and str(data.get("name")) == name:
                raise InputError(f"{recipe}: the name '{name}' is taken by {self.relative(other)}. Choose another.")

    def register(self, name: str, recipe: Path, inputs: Sequence[Path]) -> None:
        """Give the recipe its stages fit@name and build@name."""
        yaml, pipeline = self._pipeline()
        known = self._recipes(pipeline)
        paths = [self.relative(path) for path in (recipe, *inputs)]
        # A recipe that was renamed or deleted would leave a stage that can never run.
        recipes = {n: p for n, p in known.items() if n == name or (p[0] != paths[0] and (self.root / p[0]).exists())}
        recipes[name] = paths
        stages = _stages(recipes)
        if any(pipeline["stages"].get(key) != stage for key, stage in stages.items()):
            pipeline["stages"].update(stages)
            text = io.StringIO()
            yaml.dump(pipeline, text)
            replace_text(self.root / "dvc.yaml", text.getvalue())
        for kind in ("datasets", "models"):
            _add_line(self.root / "stores" / kind / ".gitignore", f"/{name}")

    def commit(self, *stages: str) -> None:
        """Record these stages' outputs in dvc.lock and the cache, as `dvc repro` would have."""
        with _dvc_errors():
            from dvc.repo import Repo

            with Repo(str(self.root)) as repo:
                for stage in stages:
                    target = f"{self.root / 'dvc.yaml'}:{stage}"
                    if repo.status([target]):
                        repo.commit(target, force=True)

    def _pipeline(self) -> tuple[YAML, Any]:
        yaml, path = YAML(), self.root / "dvc.yaml"
        yaml.preserve_quotes, yaml.width = True, 4096
        yaml.indent(mapping=2, sequence=4, offset=2)
        try:
            pipeline = (yaml.load(read_text(path)) if path.exists() else None) or yaml.load(f"{_NOTE}stages:")
        except YAMLError as error:
            raise InputError(f"{path}: not valid YAML: {error}") from None
        pipeline["stages"] = pipeline.get("stages") or {}
        return yaml, pipeline

    def _recipes(self, pipeline: Any) -> dict[str, list[str]]:
        """Each registered recipe's file, followed by its inputs."""
        for key in ("fit", "build"):
            stage = pipeline["stages"].get(key)
            if stage and not str(stage.get("do", {}).get("cmd")).startswith(f"synthgen {key} "):
                raise InputError(f"{self.root / 'dvc.yaml'}: synthgen needs the stage name '{key}'. Rename yours.")
        items = pipeline["stages"].get("build", {}).get("foreach", {})
        return {str(name): list(dict.fromkeys([item["recipe"], *item["deps"]])) for name, item in items.items()}


def _stages(recipes: dict[str, list[str]]) -> dict[str, Any]:
    # Only `foreach` gives stages names with an @, and its stages all have equally many deps: pad with the recipe.
    width = max(map(len, recipes.values()))
    items = {
        name: {"recipe": paths[0], "quoted": shlex.quote(paths[0]), "deps": paths + paths[:1] * (width - len(paths))}
        for name, paths in recipes.items()
    }

    def stage(command: str, deps: list[str], outs: list[dict[str, Any]]) -> dict[str, Any]:
        return {
            "foreach": items,
            "do": {
                "cmd": f"synthgen {command} ${{item.quoted}}",
                "params": [{"${item.recipe}": None}],
                "deps": [f"${{item.deps[{slot}]}}" for slot in range(width)] + deps,
                "outs": outs,
            },
        }

    models = "stores/models/${key}"
    kept = [{"stores/datasets/${key}": {**_PERSIST}}, {"stores/classes/${key}.json": {**_PERSIST, "cache": False}}]
    return {"fit": stage("fit", [], [{models: {**_PERSIST}}]), "build": stage("build", [models], kept)}


def _add_line(path: Path, line: str) -> None:
    lines = read_text(path).splitlines() if path.exists() else []
    if line not in lines:
        replace_text(path, "\n".join([*lines, line, ""]))


@contextmanager
def _dvc_errors() -> Iterator[None]:
    os.environ["DVC_NO_ANALYTICS"] = "1"
    import logging

    from dvc.exceptions import DvcException

    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        yield
    except DvcException as error:
        raise SynthgenError(f"DVC failed: {error}") from None
