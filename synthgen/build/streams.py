"""Opening a recipe's streams, which splits its sources and then fits the generators that learn."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from synthgen.build.split.leaks import refuse_leaks
from synthgen.build.split.looking import Looker
from synthgen.build.split.sides import Division, divide
from synthgen.component import Context, Fit, Progress
from synthgen.recipe.model import TRAIN, Recipe, upstream
from synthgen.sample import Stream
from synthgen.seeds import digest
from synthgen.sources.base import SourceOptions
from synthgen.sources.stream import FileStream
from synthgen.store.models import ModelCache
from synthgen.wording import counted, first_few

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Opened:
    sources: Mapping[str, FileStream]  # whole
    division: Division
    by_split: Mapping[str, Mapping[str, Stream]]  # each split's streams, made of its own side of every source
    streams: dict[str, Stream]  # each once, in the recipe's order. One that several splits read is the train split's.
    notes: list[str]
    skipped: dict[str, dict[str, str]]  # source -> bad file -> why


def open_splits(recipe: Recipe, models: ModelCache, device: str, progress: Progress, workers: int = 1) -> Opened:
    def context(name: str, model_name: str, inputs: Mapping[str, Stream], train: Mapping[str, Stream]) -> Context:
        def fitted(key: str, fit: Fit) -> Path:
            # A plugin's upgrade can change a model, or what it learns from, and no stream's digest would show it.
            plugins = recipe.plugins(upstream(recipe.streams, [name]))
            return models.get(model_name, digest(key, plugins) if plugins else key, partial(_fit, fit))

        training = {feeder: train.get(feeder, stream) for feeder, stream in inputs.items()}
        return Context(name, recipe.seed, recipe.classes, inputs, device, progress, fitted, training)

    # Bad files and leaks are refused before any long fit.
    sources = {
        name: options.open_usable(context(name, name, {}, {}))
        for name, options in recipe.streams.items()
        if isinstance(options, SourceOptions)
    }
    division = divide(recipe, sources, looker := Looker(workers, progress))
    refuse_leaks(recipe, sources, division.by_split, models.scratch.with_name("searched"), looker)
    notes = [f"{name}: {note}" for name, source in sources.items() for note in source.notes] + division.notes
    skipped = {name: dict(source.skipped) for name, source in sources.items() if source.skipped}
    for note in notes:
        _log.warning(note)
    for name, files in skipped.items():
        reasons = first_few([*files.values()], 3)
        _log.warning(f"{name}: skipped {counted(len(files), 'bad file')}, which the card lists.\n{reasons}")

    by_split = {split: dict[str, Stream](view) for split, view in division.by_split.items()}
    train = by_split.get(TRAIN, {})
    for name, splits in recipe.readers().items():
        options, made = recipe.streams[name], dict[tuple[str, ...], Stream]()
        for split in () if name in sources else splits:
            readable = train | by_split[split]
            inputs = {feeder: readable[feeder] for feeder in options.inputs() if feeder in readable}
            if (key := tuple(stream.digest for stream in inputs.values())) not in made:
                made[key] = options.open(context(name, f"{name}@{split}" if made else name, inputs, train))
            by_split[split][name] = made[key]
    merged = {name: stream for view in (*by_split.values(), train) for name, stream in view.items()}
    return Opened(sources, division, by_split, {name: merged[name] for name in recipe.streams}, notes, skipped)


def _fit(fit: Fit, folder: Path) -> None:
    from synthgen.build.executor import keep_freed_memory

    keep_freed_memory()
    fit(folder)
