"""A stream's samples, each with its domain."""

import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path

from synthgen.component import Context
from synthgen.errors import InputError
from synthgen.fields import weights_key
from synthgen.files import read_json, replace_json
from synthgen.generators.discover.options import Discover
from synthgen.sample import Sample, Stream
from synthgen.seeds import digest

VERSION = 1
_DOMAINS = "domains.json"


def discover(learnt: Stream, sorted_: Stream, count: int | None, features: str | Path, context: Context) -> list[int]:
    """The domain of each image of `sorted_`, among those found in `learnt`."""
    if learnt.size is None:
        raise InputError(f"generators.{context.name}: domains are found among a source's images, not endless ones.")
    from synthgen.generators.discover.clusters import cluster
    from synthgen.generators.discover.styles import measure_styles

    styles = measure_styles(learnt, features, context.device, context.progress)
    try:
        clustering = cluster(styles, count, context.seed, compares=False)
    except InputError as error:
        raise InputError(f"generators.{context.name}.domains: {error}") from None
    if sorted_.digest != learnt.digest:
        styles = measure_styles(sorted_, features, context.device, context.progress)
    return clustering.assign(styles).tolist()


class Discovered(Stream):
    def __init__(self, options: Discover, context: Context) -> None:
        self.source, learnt = context.streams[options.source], context.training[options.source]
        self.classes, self.symmetry, self.size = self.source.classes, self.source.symmetry, self.source.size

        def fit(folder: Path) -> None:
            domains = discover(learnt, self.source, options.domains, options.features, context)
            replace_json(folder / _DOMAINS, {"type": "discover", "domains": domains})

        inputs = (learnt.digest, self.source.digest, weights_key(options.features))
        model = context.fitted(digest("discover", VERSION, options.domains, inputs, context.seed), fit)
        self.domains: list[int] = read_json(model / _DOMAINS)["domains"]
        self.digest = digest(self.source.digest, self.domains)

    def take(self, indices: Iterable[int]) -> Iterator[Sample]:
        return self._named(indices := list(indices), self.source.take(indices))

    def take_stored(self, indices: Iterable[int], image_format: str) -> Iterator[Sample]:
        return self._named(indices := list(indices), self.source.take_stored(indices, image_format))

    def _named(self, indices: list[int], samples: Iterable[Sample]) -> Iterator[Sample]:
        for index, sample in zip(indices, samples, strict=True):
            yield dataclasses.replace(sample, provenance={**sample.provenance, "domain": self.domains[index]})
