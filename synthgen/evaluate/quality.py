"""How close each generated stream is to real photos, how varied it is, and how much of it is copied."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from synthgen.component import Progress
from synthgen.evaluate.arms import is_real, real_photos, whole_split
from synthgen.evaluate.distances import Features, frechet_distance, kernel_distance, spread_within_classes
from synthgen.evaluate.examples import Dataset, Example
from synthgen.evaluate.features import Extractor
from synthgen.evaluate.held_out import HeldOut
from synthgen.evaluate.leaks import TrainingPhotos
from synthgen.evaluate.report import Quality, StreamQuality
from synthgen.recipe.model import Ingredient
from synthgen.sample import Pixels
from synthgen.seeds import rng_for
from synthgen.sources.likeness import Looks, looks_of

SAMPLES = 1000  # of each stream, and of the test set


@dataclass(frozen=True)
class _Summary:
    features: Features
    labels: NDArray[np.str_]
    looks: list[Looks]


def measure_quality(
    dataset: Dataset, test: HeldOut, photos: TrainingPhotos, extractor: Extractor, device: str, progress: Progress
) -> Quality:
    """The real training photos get a row too, for scale."""
    recipe = dataset.recipe
    listed = whole_split(recipe)
    generated: dict[str, Ingredient] = {}
    for item in sorted(listed, key=lambda item: bool(item.augment)):  # plain, where the split has it so
        if not is_real(recipe, item.stream):
            generated.setdefault(item.stream, item)
    if not generated:
        return Quality(extractor.name, extractor.is_inception, 0, {})
    originals = real_photos(recipe, dataset.task)
    classes = set(test.classes) & set(dataset.index.classes)

    def summarise(examples: Iterable[Example]) -> _Summary:
        labels, looks = [], []

        def images() -> Iterator[Pixels]:
            for example in examples:
                if example.class_name in classes:
                    labels.append(example.class_name)
                    looks.append(looks_of([example.sample.image]))
                    yield example.sample.image

        features = extractor(images(), device)
        advance(1)
        return _Summary(features, np.array(labels), looks)

    chosen = set(rng_for("real").permutation(len(test.origins))[:SAMPLES].tolist())
    with progress("Measuring streams", 1 + len(generated) + len(originals)) as advance:
        real = summarise(example for row, example in enumerate(test.read()) if row in chosen)
        summaries = {item: summarise(dataset.train([item], SAMPLES)) for item in (*generated.values(), *originals)}
    streams = {
        str(item): _compare(summary, real, photos if originals and item not in originals else None)
        for item, summary in summaries.items()
        if min(len(summary.labels), len(real.labels)) > 1
    }
    return Quality(extractor.name, extractor.is_inception, len(real.labels), streams)


def _compare(stream: _Summary, real: _Summary, photos: TrainingPhotos | None) -> StreamQuality:
    spread, real_spread = (spread_within_classes(side.features, side.labels) for side in (stream, real))
    return StreamQuality(
        samples=len(stream.labels),
        frechet=frechet_distance(stream.features, real.features),
        kernel=kernel_distance(stream.features, real.features),
        diversity=spread / real_spread if spread is not None and real_spread else None,
        near_copies=len(photos.copies_among(np.concatenate(stream.looks))) / len(stream.looks) if photos else None,
    )
