"""A commit of one dataset's files, which leaves all else that is staged or edited as it is."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from synthgen.errors import InputError
from synthgen.files import read_text
from synthgen.store.git import Git, literal
from synthgen.store.pipeline import Pipeline
from synthgen.store.project import Project
from synthgen.store.stages import Stages
from synthgen.wording import some, without_secrets
from synthgen.yaml_editor import dumped, editable

_CONFIG = ".dvc/config"
_SECRET_OPTION = re.compile(r"^(?!ask_).*(secret|password|passphrase|token|connection_string|account_key|customer_key)")
_PASSWORD_IN_URL = re.compile(r"\b(https?://[^/\s]+|\w+://[^/\s:]*:[^/\s]+)@")


class DatasetCommit:
    """Making one checks that it would be safe to share, and changes nothing."""

    def __init__(self, project: Project, name: str, pipeline: Pipeline, stages: Stages) -> None:
        self._project, self._git = project, Git(project.root)
        self._top = Path(self._git("rev-parse", "--show-toplevel"))
        recipe, *inputs = pipeline.recipes[name]
        own = [recipe, f"stores/classes/{name}.json", f"stores/splits/{name}.json", f"stores/metrics/{name}"]
        own += [f"stores/{kind}/.gitignore" for kind in ("datasets", "models")]
        own += [_CONFIG, ".dvc/.gitignore", ".dvcignore"]
        self._files = [path for path in own if self._is_inside(path) and (project.root / path).exists()]
        inputs = [path for path in inputs if path not in self._files]
        tracked = [path for path in inputs if self._is_inside(path) and self._git("ls-files", *literal(path))]
        # What a clone lacks. Git keeps a link, and not what it points to.
        held = [path for path in (*self._files, *tracked) if (project.root / path).resolve().is_relative_to(self._top)]
        self.lacking = [path for path in (recipe, *inputs) if path not in held]

        self._refuse_uncommitted(tracked, stages)
        self._refuse_secrets(recipe, stages)
        # These two also hold other datasets, whose newest data may not be on the remote.
        stages_file, lock = (project.relative(pipeline.path.with_suffix(suffix)) for suffix in (".yaml", ".lock"))
        self._texts = {
            stages_file: pipeline.merged_into(self._git.committed_text(stages_file), name),
            lock: self._merged_lock(lock, stages.names),
        }

    def make(self, message: str) -> None:
        """Unless HEAD has it all already. It goes through an index of its own."""
        with tempfile.TemporaryDirectory() as folder:
            apart = Git(self._project.root, {"GIT_INDEX_FILE": str(Path(folder, "index"))})
            apart("read-tree", apart.commit_of("HEAD") or "--empty")
            apart("add", *literal(*self._files))
            top = apart("rev-parse", "--show-prefix")
            for path, text in self._texts.items():
                blob = apart("hash-object", "-w", "--stdin", given=text)
                apart("update-index", "--add", "--cacheinfo", "100644", blob, top + path)
            if apart("diff", "--cached", "--name-only"):
                apart("commit", "--quiet", "--message", message)
        self._git("reset", "--quiet", *literal(*self._files, *self._texts))

    def _merged_lock(self, path: str, names: Sequence[str]) -> str:
        lock, committed = self._locks(path)
        merged = {**committed, **{name: lock["stages"][name] for name in names}}
        if merged == lock["stages"]:
            return read_text(self._project.root / path)
        lock["stages"] = merged
        return dumped(lock)

    def _locks(self, path: str) -> tuple[Any, Mapping[str, Any]]:
        """A dvc.lock as it is now, and its stages at HEAD."""
        file = self._project.root / path
        committed = editable(self._git.committed_text(path) or "") or {}
        return editable(read_text(file)) if file.exists() else {"stages": {}}, committed.get("stages", {})

    def _refuse_uncommitted(self, tracked: Sequence[str], stages: Stages) -> None:
        """A clone would have other inputs than the build had, and its `dvc repro` would make another dataset."""
        changed = [path for path in tracked if self._is_changed(path)]
        for file, stage in stages.upstream():
            path = self._project.relative(file)
            if stage is None:
                changed += [path] * self._is_changed(path)
            elif (locks := self._locks(path))[0]["stages"].get(stage) != locks[1].get(stage):
                changed.append(f"the stage {stage} in {path}")
        if changed:
            raise InputError(
                f"The build read changes that are not committed: {some(sorted(changed))}. "
                "Commit them, or publish the dataset that they are, then publish again."
            )

    def _refuse_secrets(self, recipe: str, stages: Stages) -> None:
        for remote, options in stages.shared_remotes().items() if self._is_changed(_CONFIG) else ():
            for key, value in options.items():
                if _SECRET_OPTION.search(key) or _PASSWORD_IN_URL.search(str(value)):
                    raise InputError(
                        f"{_CONFIG} would be committed with a credential in '{key}'. Take it out of that file, and "
                        f"keep it on this machine: dvc remote modify --local {remote} {key} VALUE"
                    )
        if recipe in self._files and self._is_changed(recipe):
            for number, line in enumerate(read_text(self._project.root / recipe).splitlines(), 1):
                if _PASSWORD_IN_URL.search(line):
                    raise InputError(
                        f"{recipe}:{number}: this address would be committed with its credential. Keep that in "
                        f"~/.netrc or git's credential helper, and write: {without_secrets(line.strip())}"
                    )

    def _is_changed(self, path: str) -> bool:
        return bool(self._git("status", "--porcelain", "--untracked-files=normal", *literal(path)))

    def _is_inside(self, path: str) -> bool:
        """Whether git can hold it: it lies in the repository, and not behind a link."""
        file = Path(os.path.normpath(self._project.root / path))
        return file.parent.resolve() == file.parent and file.is_relative_to(self._top)
