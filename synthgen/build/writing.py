"""Writing a dataset's shards and index. A build that finds its dataset current does not import this."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from synthgen.build.credits import credits_of, library_versions
from synthgen.build.executor import run_tasks
from synthgen.build.plan import ShardTask, plan
from synthgen.build.receipts import Receipt
from synthgen.build.streams import Opened
from synthgen.build.task import Job
from synthgen.component import Advance, Progress
from synthgen.recipe.model import Recipe
from synthgen.seeds import digest
from synthgen.store.card import card
from synthgen.store.index import Index, Split
from synthgen.store.json_fields import merged
from synthgen.store.staging import Staging

Executor = Callable[[Job, Sequence[ShardTask], Advance], list[Receipt]]


@dataclass(frozen=True)
class Contents:
    """All that decides a dataset."""

    recipe: Recipe
    opened: Opened
    classes: list[str]
    models: dict[str, str]
    fingerprint: str

    def write(
        self, staging: Staging, workers: int, device: str, progress: Progress, executor: Executor | None
    ) -> tuple[Index, int]:
        """Also says how many shards a stopped build had finished."""
        recipe, opened = self.recipe, self.opened
        views = [(split, {**opened.streams, **view}) for split, view in opened.by_split.items()]
        tasks = [task for split, view in views for task in plan(recipe, view) if task.split == split]
        # A version may be current on any machine, but it is never made of shards from two kinds of them.
        with staging.draft(digest(self.fingerprint, library_versions(), device.partition(":")[0])) as draft:
            job = Job(recipe, opened.by_split, self.classes, draft.absolute(), device)
            with progress("Writing shards", sum(task.count for task in tasks)) as advance:
                receipts = executor(job, tasks, advance) if executor else run_tasks(job, tasks, workers, advance)
            index = self._index(receipts)
            staging.publish(draft, index, card(index))
        return index, sum(receipt.is_kept for receipt in receipts)

    def _index(self, receipts: Sequence[Receipt]) -> Index:
        recipe = self.recipe
        return Index(
            name=recipe.name,
            fingerprint=self.fingerprint,
            classes=self.classes,
            splits={name: self._split(name, receipts) for name in recipe.splits},
            shards=[receipt.shard for receipt in receipts],
            json_fields=merged(field for receipt in receipts for field in receipt.tally.json_fields.items()),
            recipe=dict(recipe.description),
            notes=self.opened.notes + _unchanged_notes(receipts),
            skipped=self.opened.skipped,
            credits=credits_of(recipe),
            libraries=library_versions() | recipe.plugins(),
            models=self.models,
        )

    def _split(self, name: str, receipts: Sequence[Receipt]) -> Split:
        tallies = [receipt.tally for receipt in receipts if receipt.shard.split == name]
        streams, shown = Counter[str](), Counter[int]()
        for tally in tallies:
            streams.update(tally.streams)
            shown.update(tally.classes)
        classes = {self.classes[label]: count for label, count in sorted(shown.items())}
        return Split(count=streams.total(), members=tallies[0].members, streams=streams, classes=classes)


def _unchanged_notes(receipts: Iterable[Receipt]) -> list[str]:
    sizes, reasons = Counter[str](), Counter[tuple[str, str]]()
    for receipt in receipts:
        split = receipt.shard.split
        sizes[split] += receipt.shard.count
        reasons.update({(split, why): count for why, count in receipt.tally.unchanged.items()})
    return [f"{count:,} of {sizes[split]:,} {split} samples: {why}" for (split, why), count in reasons.items()]
