"""The commands that share versions: publish, versions, get and diff."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from synthgen.cli.arguments import AsJson, RecipePath, Repository, out_option
from synthgen.cli.names import dataset_place
from synthgen.cli.output import progress, show, shown
from synthgen.errors import InputError
from synthgen.wording import counted, first_few, some, without_secrets

if TYPE_CHECKING:
    from synthgen.share.publish import Published

_TITLES = {"class_ids": "Class ids", "class_counts": "Samples by class"}
_MOST_LINES = 40


def publish(
    path: RecipePath,
    tag: Annotated[str, typer.Option(metavar="VERSION", help="The new version, such as v1.0.0.")],
    message: Annotated[
        str | None, typer.Option("--message", "-m", show_default="its counts", help="What is new in it.")
    ] = None,
    git_push: Annotated[bool, typer.Option(metavar="", help="Push the branch and the tag to git's remote.")] = True,
    as_json: AsJson = False,
) -> None:
    """Push a built dataset with DVC, and tag it as NAME@VERSION.

    Its models are pushed too, and its recipe and DVC's hashes are committed.
    """
    from synthgen.recipe.load import load_recipe
    from synthgen.share import publish

    done = publish.publish(load_recipe(path), tag, message, git_push)
    facts = {"tag": done.tag, "dvc_remote": done.dvc_remote, "git_remote": done.git_remote, "not_in_git": done.lacking}
    show(facts, _published(done, path), as_json)


def _published(done: "Published", recipe: Path) -> Iterator[str]:
    yield f"Published {done.tag}. Its data and models are on the DVC remote '{done.dvc_remote}'."
    if not done.clone_knows_remote:
        yield "  .dvc/config does not name that remote, so each colleague must add it."
    if done.remote_is_relative:
        yield "  That remote's path is relative, so only a clone beside this project can fetch the version."
        yield f"  Run `dvc remote modify {done.dvc_remote} url ABSOLUTE_PATH`, and publish another version."
    if unstated := [name for name, terms in done.index.credits.items() if not terms.licence]:
        yield f"  The card states no licence for {some(unstated)}. A source takes the options licence and credit."
    if done.lacking:
        yield f"  git does not hold {some(done.lacking)}. A clone without it needs: dvc repro --allow-missing"
    if done.git_remote:
        address = _address(done.git_remote, recipe)
        yield f"The tag is on '{done.git_remote}'. To fetch it: synthgen get {address} {done.tag}"
    else:
        yield f"The tag is only in this repository. To send it: git push REMOTE HEAD {done.tag}"


def _address(remote: str, recipe: Path) -> str:
    """A git remote as a colleague would type it."""
    from synthgen.store.git import Git
    from synthgen.store.project import Project

    git = Git(Project.around(recipe).root)
    address = git("remote", "get-url", "--push", remote)
    if (folder := Path(git("rev-parse", "--show-toplevel"), address)).is_dir():
        address = str(folder.resolve())
    return shlex.quote(without_secrets(address))


def versions(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", show_default="all", help="A dataset.")] = None,
    repository: Repository = None,
    as_json: AsJson = False,
) -> None:
    """List the published versions."""
    from synthgen.share.tags import tags_of

    if name and not repository and not set("/:.").isdisjoint(name.partition("@")[0]):
        raise InputError(f"{without_secrets(name)} is not a dataset's name. Give a repository with --repo.")
    with tags_of(repository) as tags:
        found = tags.versions(name)
    width = max((len(version.tag) for version in found), default=0)
    lines = [f"{v.tag:<{width}}  {v.date}  {v.commit[:8]}  {v.publisher}: {v.message}" for v in found]
    show(found, lines or ["Nothing is published yet.", "Next: synthgen publish RECIPE --tag v1.0.0"], as_json)


def get(
    repository: Annotated[str, typer.Argument(metavar="REPO", help="The project's git address or folder.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The dataset, or NAME@VERSION.")],
    tag: Annotated[str | None, typer.Option(metavar="VERSION", show_default="the highest", help="Its version.")] = None,
    out: Annotated[Path | None, out_option("Write the dataset here, in a new folder.", "NAME")] = None,
    as_json: AsJson = False,
) -> None:
    """Fetch a published dataset, and check it against its checksums."""
    from synthgen.share import get
    from synthgen.share.tags import tags_of

    name, _, named_version = name.partition("@")
    if tag and named_version:
        raise InputError("Give the version once: as NAME@VERSION, or with --tag.")
    with tags_of(repository) as tags:
        version = tags.find(name, tag or named_version or None)
        index = get.get(tags, version, out := out or Path(version.name), progress)
    samples, size = sum(split.count for split in index.splits.values()), sum(shard.bytes for shard in index.shards)
    line = f"Got {version.tag}: {counted(samples, 'sample')}, {size / 1e6:,.1f} MB in {shown(out)}"
    show({"tag": version.tag, "folder": out, "samples": samples, "bytes": size}, [line], as_json)


def diff(
    old: Annotated[
        str, typer.Argument(metavar="OLD", help="NAME@VERSION, or a built dataset's folder, name or recipe.")
    ],
    new: Annotated[
        str | None,
        typer.Argument(metavar="[NEW]", show_default="its current build", help="The same, or only a VERSION."),
    ] = None,
    repository: Repository = None,
    as_json: AsJson = False,
) -> None:
    """Compare two versions' recipes, counts, classes and metrics.

    It fetches no shards.
    """
    from synthgen.share.diff import compare, open_side
    from synthgen.share.tags import is_version

    if is_version(old) and not Path(old).exists():
        raise InputError(f"{old}: say whose version it is, as NAME@{old}. `synthgen versions` lists them.")
    if new is None and "@" not in old and old == Path(old).name and not Path(old).exists():
        raise InputError(f"{old} is the current build. Name a version to compare it with, such as {old}@v1.0.0.")
    before = open_side(dataset_place(old), repository)
    new = dataset_place(new) if new else before.index.name
    if is_version(new) and not Path(new).exists():
        new = f"{before.index.name}@{new}"
    report = {"old": old, "new": new, **compare(before, open_side(new, repository))}
    show(report, _diff_text(report), as_json)


def _diff_text(report: dict[str, Any]) -> list[str]:
    names = {side: shlex.quote(report[side]) for side in ("old", "new")}
    lines = [f"{names['old']} -> {names['new']}: the shards {'are the same' if report['same_shards'] else 'differ'}."]
    for section, changes in report["changes"].items():
        rows = [f"  {key}: {_change(**change, measured=section == 'metrics')}" for key, change in changes.items()]
        title = _TITLES.get(section, section.capitalize())
        lines += [f"{title}:", first_few(rows, _MOST_LINES)] if rows else []
    if not report["same_shards"] and not report["changes"]["recipe"]:
        lines.append("The recipe is the same, so its inputs, the libraries or the machine differ.")
    if unmeasured := report["unmeasured"]:
        lines.append(f"No evaluation of {' or '.join(names[side] for side in unmeasured)}.")
    return lines


def _change(old: object, new: object, measured: bool) -> str:
    text = " -> ".join("none" if value is None else json.dumps(value, ensure_ascii=False) for value in (old, new))
    return f"{text} ({new - old:+.4g})" if measured and isinstance(old, float) and isinstance(new, float) else text
