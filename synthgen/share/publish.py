"""Publishing a build: its data goes to the DVC remote, and only then do a commit and a tag go to git's."""

import json
import shlex
from dataclasses import dataclass

from synthgen.errors import InputError, SynthgenError
from synthgen.recipe.model import Recipe
from synthgen.share.commit import DatasetCommit
from synthgen.share.tags import tag_for
from synthgen.store.folder import exclusive
from synthgen.store.git import Git
from synthgen.store.index import Index, read_index
from synthgen.store.project import Project
from synthgen.store.stages import Stages
from synthgen.wording import some


@dataclass(frozen=True)
class Published:
    tag: str
    index: Index
    dvc_remote: str
    clone_knows_remote: bool
    remote_is_relative: bool
    git_remote: str | None  # None if the tag stayed here
    lacking: list[str]  # the stages' inputs that git does not hold


def publish(recipe: Recipe, version: str, message: str | None, git_push: bool) -> Published:
    name, tag = recipe.name, tag_for(recipe.name, version)
    if (project := Project.find(recipe.path)) is None:
        raise InputError("There is no DVC project here. Run `synthgen init .`, build the recipe, then publish it.")
    git, folder = Git(project.root), project.store("datasets", name)
    branch = _branch(git)
    git_remote = _git_remote(git, branch) if git_push else None
    _refuse_tag_in_use(git, tag, git_remote)
    with exclusive(folder), project.opened() as repo:
        pipeline, index, built_from = project.pipeline_of(name), read_index(folder), project.recipe_named(name)
        if not (pipeline and index and built_from and built_from.resolve() == recipe.path.resolve()):
            raise _stale(recipe, "this recipe has no versioned build")
        stages = Stages(repo, pipeline.path, name)
        dvc_remote = stages.remote()
        if changes := stages.changes():
            raise _stale(recipe, f"its build is stale ({some(changes)})")
        # `dvc commit` makes DVC take any output for current.
        if index.recipe != json.loads(json.dumps(recipe.description)) or not index.is_intact(folder):
            raise _stale(recipe, "its build is stale (the shards are not those of this recipe)")
        if changes := [name for name, release in recipe.plugins().items() if index.libraries.get(name) != release]:
            raise _stale(recipe, f"its build is stale ({some(changes)} has changed)")
        commit = DatasetCommit(project, name, pipeline, stages)
        stages.push()
        commit.make(f"Publish {tag}")
        counts = ", ".join(f"{split.count:,} {split_name}" for split_name, split in index.splits.items())
        git("tag", "--annotate", "--cleanup=whitespace", "--message", message or counts, tag)
        is_shared, is_relative = dvc_remote in stages.shared_remotes(), stages.is_relative(dvc_remote)
    if git_remote:
        _push(git, git_remote, branch, tag)
    return Published(tag, index, dvc_remote, is_shared, is_relative, git_remote, commit.lacking)


def _stale(recipe: Recipe, cause: str) -> InputError:
    return InputError(f"{recipe.path}: {cause}. First run: synthgen build {shlex.quote(str(recipe.path))}")


def _branch(git: Git) -> str:
    git("rev-parse", "--git-dir")
    if any(git.commit_of(f"{work}_HEAD") for work in ("MERGE", "CHERRY_PICK", "REVERT")):
        raise InputError("git is in the middle of a merge, cherry-pick or revert. Finish it, then publish again.")
    if not (branch := git("branch", "--show-current")):
        raise InputError("git is not on a branch. Switch to one, or finish the rebase, then publish again.")
    return branch


def _git_remote(git: Git, branch: str) -> str | None:
    """Where `git push` would go."""
    remotes = git("remote").split()
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    choices = [*(git.answer("config", key) for key in keys), "origin", *(remotes if len(remotes) == 1 else ())]
    return next((choice for choice in choices if choice in remotes), None)


def _refuse_tag_in_use(git: Git, tag: str, remote: str | None) -> None:
    try:
        is_on_remote = bool(remote and git("ls-remote", "--", remote, f"refs/tags/{tag}"))
    except SynthgenError as error:
        raise SynthgenError(
            f"Cannot ask '{remote}' whether {tag} is in use: {error}\nTo tag here only, add --no-git-push."
        ) from None
    if is_on_remote:
        raise InputError(f"{tag} is already on '{remote}', and a version never changes. Choose another --tag.")
    if git.commit_of(f"refs/tags/{tag}"):
        send = f", or send that one: git push {remote} {tag}" if remote else "."
        raise InputError(f"{tag} already exists here, and a version never changes. Choose another --tag{send}")


def _push(git: Git, remote: str, branch: str, tag: str) -> None:
    """Both or neither. A tag that is not taken goes again, since a rebase would leave it on the old commit."""
    try:
        git("push", "--quiet", "--atomic", "--no-follow-tags", "--", remote, f"refs/heads/{branch}", f"refs/tags/{tag}")
    except SynthgenError as error:
        git("tag", "--delete", tag)
        raise SynthgenError(
            f"{error}\nThe data is pushed and the commit is made, but {tag} is not tagged. If '{remote}' has newer "
            "commits, run `git pull --rebase --autostash` and publish again. "
            "If the branch is protected, add --no-git-push."
        ) from None
