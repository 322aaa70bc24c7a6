"""The command that checks a built dataset: verify."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from synthgen.cli.arguments import cores
from synthgen.cli.output import counted, printable, progress, say, shown
from synthgen.cli.share import AsJson

_ADVICE = {
    "leak": "Leave those images out of one split with the source's exclude, and build again.",
    "stray": "Delete the stray files: a reader that globs would take them for shards.",
}
_RESTORE = "To restore it, run `dvc checkout --force`, get it again, or build it again."


def verify(
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="A built dataset's folder or name.")],
    workers: Annotated[
        int | None, typer.Option(min=1, show_default="one a core", help="Processes that read shards.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a dataset's checksums, counts and labels, and look for leaks between its splits."""
    from synthgen.store.dataset import find_dataset
    from synthgen.verify import run

    folder, index = find_dataset(dataset)
    verdict = run.verify(folder, index, workers or cores(), progress)
    checked = f"{counted(verdict.samples, 'sample')} in {counted(len(index.shards), 'shard')}"
    if as_json:
        say(json.dumps({"name": index.name, "ok": not verdict.total, **asdict(verdict)}, indent=2))
    elif verdict.total:
        lines = [": ".join(filter(None, (found.file, found.key, found.message))) for found in verdict.problems]
        lines += [f"... and {verdict.total - len(lines):,} more."] * (verdict.total > len(lines))
        lines.append(f"{shown(folder)} has {counted(verdict.total, 'problem')}.")
        lines += dict.fromkeys(_ADVICE.get(found.kind, _RESTORE) for found in verdict.problems)
        say(printable("\n".join(lines)))
    else:
        say(f"{shown(folder)} is sound: {checked} have the right sums and counts, valid labels, and no leak.")
    if verdict.total:
        raise typer.Exit(2)
