"""A recipe's two stages in an open DVC repository: whether they are current, and their data on the remote."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from synthgen.errors import InputError, SynthgenError
from synthgen.wording import some, without_secrets

_THREADS = 16
_ADD_REMOTE = "dvc remote add --default team FOLDER_OR_URL"


class Stages:
    def __init__(self, repo: Any, pipeline: Path, name: str, kinds: Sequence[str] = ("fit", "build")) -> None:
        self._repo = repo
        self.names = [f"{kind}@{name}" for kind in kinds]
        self._targets = [f"{pipeline}:{stage}" for stage in self.names]

    def commit(self, has_changed: bool) -> None:
        """Record their outputs in dvc.lock and the cache, as `dvc repro` would have.

        Every look at a stage walks all its input files. `Repo.commit` would add one for the run cache, which never
        takes a stage whose outputs persist.
        """
        from dvc.repo import lock_repo

        with lock_repo(self._repo):
            stale = [stage for stage in self._stages() if has_changed or stage.status()]
            for stage in stale:
                stage.save(run_cache=False)
                stage.commit()
            if stale:
                stale[0].dvcfile.dump_stages(stale, update_pipeline=False)

    def changes(self) -> list[str]:
        """What differs from dvc.lock, as `dvc status` words it."""
        found = []
        for entries in self._repo.status(self._targets).values():
            for entry in entries:
                if isinstance(entry, str):
                    found.append(entry)
                else:
                    found += [f"{path}: {state}" for states in entry.values() for path, state in states.items()]
        return list(dict.fromkeys(found))

    def upstream(self) -> list[tuple[Path, str | None]]:
        """What else in DVC they read: each stage's lock file and name, or a .dvc file and None."""
        graph, own = self._repo.index.graph, self._stages()
        others = {other for stage in graph if stage in own for other in graph.successors(stage)} - set(own)
        return [
            (Path(stage.path).with_suffix(".lock"), stage.name) if hasattr(stage, "name") else (Path(stage.path), None)
            for stage in others
        ]

    def shared_remotes(self) -> dict[str, dict[str, Any]]:
        """The remotes' options in .dvc/config, which is all that a clone sees."""
        return dict(self._repo.config.load_one("repo").get("remote", {}))

    def is_relative(self, remote: str) -> bool:
        """Whether it is a folder that a clone would look for beside itself."""
        from dvc.config_schema import RelPath

        return isinstance(self.shared_remotes().get(remote, {}).get("url"), RelPath)

    def remote(self) -> str:
        if not (name := self._repo.config["core"].get("remote")):
            raise InputError(f"This project has no default DVC remote to publish to. Add one: {_ADD_REMOTE}")
        return name

    def push(self) -> None:
        """Returns only if the remote has every file, at its full size."""
        remote, files = self.remote(), self._files()
        store = self._repo.cloud.get_remote_odb(remote)
        try:
            self._repo.push(self._targets)
            # DVC takes a folder's listing on the remote as proof of its files, and never looks at their sizes.
            for checksum in (absent := _absent(store, files)):
                if store.fs.exists(path := store.oid_to_path(checksum)):
                    store.fs.remove(path)
                store.add(str(files[checksum]), self._repo.fs, checksum, check_exists=False)
            absent = _absent(store, {checksum: files[checksum] for checksum in absent})
            cause = some([files[checksum].name for checksum in absent]) + " did not arrive" if absent else ""
        except Exception as error:  # DVC passes on whatever each kind of remote raises
            cause = without_secrets(str(error)).rstrip(".") or type(error).__name__
        if cause:
            raise SynthgenError(
                f"Cannot push to the DVC remote '{remote}' ({cause}). Nothing was committed or tagged.\n"
                "Check that you can write to it, then publish again: what has arrived is kept."
            )

    def _stages(self) -> list[Any]:
        return [stage for target in self._targets for stage in self._repo.stage.collect(target)]

    def _files(self) -> dict[str, Path]:
        """By their names in DVC's stores."""
        files = {}
        for out in (out for stage in self._stages() for out in stage.outs if out.use_cache):
            files[out.hash_info.value] = Path(out.cache_path)  # the listing
            files |= {hashed.value: Path(out.fs_path, *parts) for parts, _, hashed in out.get_obj()}
        return files


def _absent(store: Any, files: dict[str, Path]) -> list[str]:
    def is_whole(checksum: str) -> bool:
        try:
            return store.fs.size(store.oid_to_path(checksum)) in (files[checksum].stat().st_size, None)
        except FileNotFoundError:
            return False

    store.fs.fs.invalidate_cache()
    with ThreadPoolExecutor(_THREADS) as pool:
        return [checksum for checksum, whole in zip(files, pool.map(is_whole, files), strict=True) if not whole]
