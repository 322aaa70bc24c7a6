"""Copying a path out of a git or DVC repository, as it is at one commit."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from synthgen.component import Progress
from synthgen.errors import InputError
from synthgen.fetch.archive import within
from synthgen.store.git import Git
from synthgen.store.project import MissingPackage, repository_files
from synthgen.wording import without_secrets

_THREADS = 8


def copy_from(repository: str, revision: str, path: str, folder: Path, progress: Progress) -> None:
    """Files that `folder` has already are kept, so an interrupted copy resumes."""
    name = f"{without_secrets(repository)} at {revision}"
    commit = _commit(repository, revision)

    def copy(file: str) -> None:
        if not (target := within(folder, file.removeprefix("/"), name)).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            # Under a fixed name, so that the next try replaces what a killed one left.
            files.get_file(file, str(draft := target.with_name(f".{target.name}.partial")))
            draft.replace(target)

    try:
        with repository_files(repository, commit) as files:
            top = "/" if path == "." else f"/{path}"
            if not (found := files.find(top)):
                raise InputError(f"{name}: it has no files under {path}.")
            with progress("Fetching files", len(found)) as advance, ThreadPoolExecutor(_THREADS) as pool:
                for _ in pool.map(copy, found):
                    advance(1)
    except (InputError, MissingPackage):
        raise
    except Exception as error:  # DVC passes on whatever git and each kind of remote raise
        cause = without_secrets(str(error)) or type(error).__name__
        raise InputError(
            f"{name}: cannot fetch {path} ({cause}). Is the revision there, and its data pushed? "
            "Can you reach the DVC remote that its .dvc/config names?"
        ) from None


def _commit(repository: str, revision: str) -> str:
    """A branch is refused: when it moved, `dvc repro` would see the same recipe and keep the old dataset."""
    listing = Git(Path.cwd(), {"GIT_TERMINAL_PROMPT": "0"}).attempt("ls-remote", "--", repository)
    name = without_secrets(repository)
    if listing.returncode:
        cause = without_secrets(listing.stderr.strip().partition("\n")[0])
        raise InputError(f"{name}: cannot read this repository ({cause}).")
    commits = {ref: commit for commit, ref in (line.split("\t") for line in listing.stdout.splitlines())}
    tag = f"refs/tags/{revision.removeprefix('refs/tags/')}"
    if commit := commits.get(f"{tag}^{{}}") or commits.get(tag):
        return commit
    if commit := commits.get(f"refs/heads/{revision}") or commits.get(revision):
        raise InputError(f"{name}: '{revision}' is a branch, which moves. Give a tag, or its commit: rev: {commit}")
    if not re.fullmatch(r"[0-9a-f]{7,64}", revision):
        raise InputError(f"{name}: it has no tag '{revision}'.")
    return revision
