"""The command that checks a built dataset: verify."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from synthgen.cli.arguments import AsJson, Dataset, Workers, cores
from synthgen.cli.output import progress, show, shown
from synthgen.wording import counted

if TYPE_CHECKING:
    from synthgen.verify.problem import Verdict

_ADVICE = {
    "leak": "Leave those images out of one split with the source's exclude, and build again.",
    "stray": "Delete the stray files: a reader that globs would take them for shards.",
}
_RESTORE = "To restore it, run `dvc checkout --force`, get it again, or build it again."


def verify(dataset: Dataset, workers: Workers = None, as_json: AsJson = False) -> None:
    """Check a dataset's checksums, counts and labels, and find leaks."""
    from synthgen.store.dataset import find_dataset
    from synthgen.verify import run

    folder, index = find_dataset(dataset)
    verdict = run.verify(folder, index, workers or cores(), progress)
    facts = {"name": index.name, "ok": not verdict.total, **asdict(verdict)}
    show(facts, _text(verdict, folder, len(index.shards)), as_json)
    if verdict.total:
        raise typer.Exit(2)


def _text(verdict: "Verdict", folder: Path, shards: int) -> Iterator[str]:
    if not verdict.total:
        checked = f"{counted(verdict.samples, 'sample')} in {counted(shards, 'shard')}"
        yield f"{shown(folder)} is sound: {checked} have the right sums and counts, valid labels, and no leak."
        return
    yield from (": ".join(filter(None, (found.file, found.key, found.message))) for found in verdict.problems)
    if unlisted := verdict.total - len(verdict.problems):
        yield f"... and {unlisted:,} more."
    yield f"{shown(folder)} has {counted(verdict.total, 'problem')}."
    yield from dict.fromkeys(_ADVICE.get(found.kind, _RESTORE) for found in verdict.problems)
