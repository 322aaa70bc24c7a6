"""The commands that share versions: publish, versions, get and diff."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from synthgen.cli.arguments import RecipePath
from synthgen.cli.output import counted, printable, progress, say, shown
from synthgen.errors import InputError
from synthgen.sources.bad_files import first_few, some

AsJson = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]
Repository = Annotated[
    str | None, typer.Option("--repo", metavar="REPO", show_default="this one", help="A git address or folder.")
]

_TITLES = {"class_ids": "Class ids", "class_counts": "Samples by class"}
_MOST_LINES = 40


def publish(
    path: RecipePath,
    tag: Annotated[str, typer.Option(metavar="VERSION", help="The new version, such as v1.0.0.")],
    message: Annotated[
        str | None, typer.Option("--message", "-m", show_default="its counts", help="What is new in it.")
    ] = None,
    git_push: Annotated[bool, typer.Option(help="Push the branch and the tag to git's remote.")] = True,
) -> None:
    """Push a built dataset and its models with DVC, then commit and tag it as <name>@<version>."""
    from synthgen.recipe.load import load_recipe
    from synthgen.share import publish

    done = publish.publish(load_recipe(path), tag, message, git_push)
    index = done.index
    say(f"Published {done.tag}. Its data and models are on the DVC remote '{done.dvc_remote}'.")
    if not done.clone_knows_remote:
        say("  .dvc/config does not name that remote, so each colleague must add it.")
    if unstated := [name for name, terms in index.credits.items() if not terms.licence]:
        say(f"  The card states no licence for {some(unstated)}. A source takes the options licence and credit.")
    if done.lacking:
        say(f"  git does not hold {some(done.lacking)}. A clone without it needs: dvc repro --allow-missing")
    if done.git_remote:
        say(f"The tag is on '{done.git_remote}'. To fetch it: synthgen get REPO {done.tag}")
    else:
        say(f"The tag is only in this repository. To send it: git push REMOTE HEAD {done.tag}")


def versions(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", show_default="all", help="A dataset.")] = None,
    repository: Repository = None,
    as_json: AsJson = False,
) -> None:
    """List the published versions."""
    from synthgen.share.tags import tags_of

    with tags_of(repository) as tags:
        found = tags.versions(name)
    width = max((len(version.tag) for version in found), default=0)
    lines = [f"{v.tag:<{width}}  {v.date}  {v.commit[:8]}  {v.publisher}: {v.message}" for v in found]
    if as_json:
        say(json.dumps([asdict(version) for version in found], indent=2))
    else:
        say(printable("\n".join(lines)) or "Nothing is published yet.\nNext: synthgen publish RECIPE --tag v1.0.0")


def get(
    repository: Annotated[str, typer.Argument(metavar="REPO", help="The project's git address or folder.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The dataset, or NAME@VERSION.")],
    tag: Annotated[str | None, typer.Option(metavar="VERSION", show_default="the highest", help="Its version.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", show_default="NAME", help="A new folder.")] = None,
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
    samples = counted(sum(split.count for split in index.splits.values()), "sample")
    say(f"Got {version.tag}: {samples}, {sum(shard.bytes for shard in index.shards) / 1e6:,.1f} MB in {shown(out)}")


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="NAME@VERSION, or a built dataset's folder or name.")],
    new: Annotated[
        str | None,
        typer.Argument(metavar="[NEW]", show_default="its current build", help="The same, or only a VERSION."),
    ] = None,
    repository: Repository = None,
    as_json: AsJson = False,
) -> None:
    """Compare two versions' recipes, counts, classes and metrics, without fetching their shards."""
    from synthgen.share.diff import compare, open_side
    from synthgen.share.tags import is_version

    before = open_side(old, repository)
    new = new or before.index.name
    if is_version(new) and not Path(new).exists():
        new = f"{before.index.name}@{new}"
    report = {"old": old, "new": new, **compare(before, open_side(new, repository))}
    say(json.dumps(report, indent=2) if as_json else printable(_diff_text(report)))


def _diff_text(report: dict[str, Any]) -> str:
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
    return "\n".join(lines)


def _change(old: object, new: object, measured: bool) -> str:
    text = " -> ".join("none" if value is None else json.dumps(value, ensure_ascii=False) for value in (old, new))
    return f"{text} ({new - old:+.4g})" if measured and isinstance(old, float) and isinstance(new, float) else text
