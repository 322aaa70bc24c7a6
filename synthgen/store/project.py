"""A project's folders, and its DVC repository."""

import logging
import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from synthgen.errors import SynthgenError
from synthgen.extras import not_installed
from synthgen.files import replace_text
from synthgen.store.folder import STAGING, add_line, ignored
from synthgen.store.git import Git
from synthgen.store.pipeline import Pipeline
from synthgen.wording import without_secrets


def under_dvc() -> bool:
    """Whether `dvc repro` is running this process, and so will commit its output."""
    return "DVC_STAGE" in os.environ


def _located(path: Path) -> Path:
    """Absolute. A linked recipe stays a link, because its paths are relative to where the link lies."""
    return path.parent.resolve() / path.name


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def find(cls, recipe: Path) -> "Project | None":
        """The DVC repository around the recipe, or else around the current folder."""
        folders = (*_located(recipe).parents, Path.cwd(), *Path.cwd().parents)
        return next((cls(folder) for folder in folders if (folder / ".dvc").is_dir()), None)

    @classmethod
    def around(cls, recipe: Path) -> "Project":
        """Without a repository, the current folder stands in for one."""
        return cls.find(recipe) or cls(Path.cwd())

    @classmethod
    def create(cls, root: Path) -> "Project":
        root.mkdir(parents=True, exist_ok=True)
        # 1 means that a repository holds this folder and does not ignore it.
        if Git(root).attempt("check-ignore", "--no-index", "dvc.yaml").returncode != 1:
            Git(root)("init")
        is_new = not (root / ".dvc").is_dir()
        if is_new:
            with _dvc_errors():
                from dvc.repo import Repo

                repo = Repo.init(str(root), subdir=not (root / ".git").exists())
                with repo, repo.config.edit() as config:
                    config["core"].update(analytics=False, check_update=False)
        add_line(root / ".dvcignore", STAGING)
        if is_new:  # DVC staged them before these edits, and a commit of that would turn its analytics back on
            Git(root)("add", ".dvc/config", ".dvcignore")
        return cls(root.resolve())

    def store(self, kind: str, name: str) -> Path:
        return self.root / "stores" / kind / name

    def class_ids(self, name: str) -> Path:
        return self.root / "stores" / "classes" / f"{name}.json"

    def scratch(self, kind: str) -> Path:
        """For what is not versioned. Whoever writes there makes it `ignored`."""
        return self.root / ".synthgen" / kind

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def recipe_file(self, recipe: Path) -> str:
        return self.relative(_located(recipe))

    def holds(self, recipe: Path) -> bool:
        return _located(recipe).is_relative_to(self.root)

    def recipe_named(self, name: str) -> Path | None:
        """The file whose stages have this name."""
        pipeline = self.pipeline_of(name)
        return self.root / pipeline.recipes[name][0] if pipeline else None

    def register(self, name: str, recipe: Path, inputs: Sequence[Path]) -> Pipeline:
        """Give the recipe its stages fit@name and build@name."""
        paths = [self.recipe_file(recipe), *map(self.relative, inputs)]
        with self._lock():
            own, outside = self._pipelines()
            home = own if self.holds(recipe) else outside
            for pipeline in (own, outside):
                # A recipe that was renamed or deleted would leave a stage that can never run.
                recipes = {
                    other: known
                    for other, known in pipeline.recipes.items()
                    if (other == name and pipeline is home)
                    or (other != name and known[0] != paths[0] and (pipeline is outside or self._exists(known[0])))
                }
                pipeline.save(recipes | {name: paths} if pipeline is home else recipes)
            for kind in ("datasets", "models"):
                add_line(self.root / "stores" / kind / ".gitignore", f"/{name}")
            launcher = ignored(self.scratch("bin")) / "synthgen"
            replace_text(launcher, f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m synthgen "$@"\n')
            launcher.chmod(0o755)
        return home

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """DVC's Repo. Until it is closed, builds wait with their changes to dvc.yaml and dvc.lock."""
        with self._lock(), _dvc_errors():
            from dvc.repo import Repo

            with Repo(str(self.root)) as repo:
                yield repo

    def pipeline_of(self, name: str) -> Pipeline | None:
        return next((pipeline for pipeline in self._pipelines() if name in pipeline.recipes), None)

    def _exists(self, path: str) -> bool:
        return (self.root / path).exists()

    def _pipelines(self) -> tuple[Pipeline, Pipeline]:
        """Recipes from outside the project get the second: a clone lacks them, and a bare `dvc repro` skips it."""
        return Pipeline(self.root / "dvc.yaml"), Pipeline(self.root / "stores" / "dvc.yaml", to_root="../")

    def _lock(self) -> FileLock:
        """Builds of different recipes may run at once, and share dvc.yaml and dvc.lock."""
        return FileLock(ignored(self.scratch("locks")) / "pipeline")


@contextmanager
def repository_files(repository: str, commit: str) -> Iterator[Any]:
    """Another repository's files at a commit, in git or in DVC, as an fsspec file system."""
    with _dvc_errors():
        from dvc.api import DVCFileSystem

        with closing(DVCFileSystem(repository, rev=commit, subrepos=True, skip_instance_cache=True)) as files:
            yield files


class MissingPackage(SynthgenError):
    """DVC reaches each kind of storage through a package of its own."""


@contextmanager
def _dvc_errors() -> Iterator[None]:
    os.environ["DVC_NO_ANALYTICS"] = "1"
    from dvc.exceptions import DvcException

    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        yield
    except DvcException as error:
        raise SynthgenError(f"DVC failed: {without_secrets(str(error))}") from None
    except ImportError as error:
        if not (package := re.search(r"requires 'dvc-(\w+)'", str(error))):
            raise
        raise MissingPackage(not_installed("This DVC remote", f"dvc[{package[1]}]")) from None
