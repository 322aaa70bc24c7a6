"""A few samples of each of a recipe's streams, as contact sheets."""

import itertools
import logging
import math
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from synthgen import __version__
from synthgen.augment.augmenter import Augmenter
from synthgen.build.classes import dataset_classes
from synthgen.build.destination import destination
from synthgen.build.executor import run_tasks
from synthgen.build.streams import Opened, open_splits
from synthgen.component import Advance, Progress
from synthgen.encoding import encode_image
from synthgen.errors import InputError, nearest
from synthgen.generators.base import BLOCK, BlockStream
from synthgen.generators.derived import DerivedStream
from synthgen.recipe.model import Entry, Ingredient, Recipe, upstream
from synthgen.report.overlays import Colour, colour
from synthgen.report.sheet import CROP_AREA, FRAME_AREA, labelled_sheet
from synthgen.sample import Sample, Stream
from synthgen.seeds import digest, rng_for
from synthgen.sources.base import SourceOptions
from synthgen.store.folder import ignored, refuse_file
from synthgen.store.models import ModelCache
from synthgen.store.project import Project

_FRAMES, _CROPS = 12, 2 * BLOCK
_KEPT = "signs.npz"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sheet:
    ingredient: Ingredient
    samples: int
    path: Path


def preview(
    recipe: Recipe,
    out: Path | None,
    names: Sequence[str],
    count: int | None,
    workers: int,
    device: str,
    progress: Progress,
) -> list[Sheet]:
    """Of these streams, or of all. It fits what they need, and stores nothing else."""
    target = destination(recipe, out, trial=True)
    folder = out or ignored(Project.around(recipe.path).scratch("previews")) / recipe.name
    refuse_file(folder, "sheets")
    for name in names:
        if name not in recipe.streams:
            raise InputError(f"--stream {name}: no split of {recipe.path} uses it. {nearest(name, recipe.streams)}")
    needed = _as_far_as(recipe, upstream(recipe.streams, names or recipe.streams))
    opened = open_splits(
        needed, replace(target.models, before_fit=partial(_announce_fit, names)), device, progress, workers
    )
    # As in the report, colours follow the dataset's class ids.
    classes = dataset_classes(recipe, opened, target.stored_classes(recipe.name))
    classes += [name for stream in opened.streams.values() for name in stream.classes]
    colours = {name: colour(number) for number, name in enumerate(dict.fromkeys(classes))}

    folder.mkdir(parents=True, exist_ok=True)
    previewer = _Previewer(recipe, opened, colours, folder, target.models.scratch.with_name("previewed"), count, device)
    slowest_first = [name for name in reversed([*recipe.streams]) if not names or name in names]
    # With torch loaded, each worker would have to start afresh and load it again.
    drawn = run_tasks(previewer, slowest_first, 1 if "torch" in sys.modules else workers, lambda _: None)
    sheets = [sheet for own in reversed(drawn) for sheet in own]
    if not out:  # a sheet of an earlier recipe would pass for one of this
        for stale in set(folder.glob("[0-9][0-9]*-*.png")) - {sheet.path for sheet in sheets}:
            stale.unlink()
    return sheets


def _announce_fit(chosen: Sequence[str], generator: str) -> None:
    advice = "" if chosen else " To see other streams without waiting, press Ctrl-C and name them with --stream."
    _log.warning(f"'{generator}' has no fitted model yet. Fitting can take minutes, and a build reuses it.{advice}")


@dataclass(frozen=True)
class _Previewer:
    """Draws one stream's sheets. A generator may take seconds to start, so streams are tasks for workers."""

    recipe: Recipe
    opened: Opened
    colours: Mapping[str, Colour]
    folder: Path
    cache: Path
    count: int | None
    device: str

    def run(self, name: str, advance: Advance) -> list[Sheet]:
        recipe, stream, sheets = self.recipe, self.opened.streams[name], []
        count, area = (_CROPS, CROP_AREA) if recipe.streams[name].labels == {"label"} else (_FRAMES, FRAME_AREA)
        indices = _spread(stream, self.count or count)
        is_slow = isinstance(stream, BlockStream) and area == CROP_AREA
        plain = self._kept(name, stream, indices) if is_slow else list(stream.take(indices))
        for ingredient in _ingredients(recipe, name):
            samples = _augmented(recipe, ingredient, stream, plain, self.device)
            title = f"{recipe.name}: {ingredient}{_side(self.opened, name)}"
            path = self.folder / _file_name(recipe, ingredient)
            path.write_bytes(encode_image(labelled_sheet(title, samples, stream.classes, self.colours, area), "png"))
            sheets.append(Sheet(ingredient, len(samples), path))
        return sheets

    def _kept(self, name: str, stream: Stream, indices: list[int]) -> list[Sample]:
        """Signs as last time, since their generators take longer to start than all the rest of a preview."""

        def draw(folder: Path) -> None:
            samples = list(stream.take(indices))
            np.savez(folder / _KEPT, images=[own.image for own in samples], labels=[own.label or 0 for own in samples])

        key = digest(__version__, self.recipe.plugins(), stream.digest, stream.classes, indices)
        with np.load(ModelCache(self.cache, None, False).get(name, key, draw) / _KEPT) as kept:
            return list(map(Sample, kept["images"], kept["labels"].tolist()))


def _as_far_as(recipe: Recipe, needed: Collection[str]) -> Recipe:
    """Without the other generators. Each split still reads the same sources, so its side and its models stay."""
    streams = {name: own for name, own in recipe.streams.items() if name in needed or isinstance(own, SourceOptions)}
    if len(streams) == len(recipe.streams):
        return recipe
    read = recipe.readings()
    splits = {
        split: tuple(Entry.model_validate({"from": name}) for name in streams if (name, split) in read)
        for split in recipe.splits
    }
    return replace(recipe, streams=streams, splits={split: entries for split, entries in splits.items() if entries})


def _spread(stream: Stream, count: int) -> list[int]:
    """Indices from all over a stream. One that changes another shows the same frames, so that sheets compare."""
    if isinstance(stream, DerivedStream):
        frames = _spread(stream.source, count)
        rounds = range(min(stream.variants, math.ceil(count / len(frames))))
        indices = (
            frame * stream.variants + (turn + place * len(rounds)) % stream.variants
            for turn, (place, frame) in itertools.product(rounds, enumerate(frames))
        )
        return sorted(itertools.islice(indices, count))
    size = stream.size or count
    return sorted({step * size // count for step in range(count)})


def _ingredients(recipe: Recipe, name: str) -> list[Ingredient]:
    augments = [entry.augment for split in recipe.splits.values() for entry in split if entry.stream == name]
    return [Ingredient(name, augment or "") for augment in dict.fromkeys([None, *augments])]


def _augmented(recipe: Recipe, wanted: Ingredient, stream: Stream, samples: list[Sample], device: str) -> list[Sample]:
    if not wanted.augment:
        return samples
    augmenter = Augmenter(recipe.augmentations[wanted.augment], stream.symmetry, device)
    return augmenter(samples, rng_for(recipe.seed, "preview", str(wanted)))


def _side(opened: Opened, name: str) -> str:
    sides = {split: view[name] for split, view in opened.by_split.items() if name in view}
    shown = [split for split, stream in sides.items() if stream is opened.streams[name]]
    return "" if len(shown) == len(sides) else f" (its {shown[0]} side)"


def _file_name(recipe: Recipe, ingredient: Ingredient) -> str:
    """A recipe's names are any text. Where that has to be cut, a number keeps two augmentations apart."""
    name = "+".join(re.sub(r"[^\w-]", "_", part)[:24] for part in ingredient if part)
    is_cut = ingredient.augment and not name.endswith(f"+{ingredient.augment}")
    mark = f"~{list(recipe.augmentations).index(ingredient.augment)}" if is_cut else ""
    return f"{list(recipe.streams).index(ingredient.stream) + 1:02d}-{name}{mark}.png"
