"""Generators that change the samples of another stream, and so chain."""

import dataclasses
import itertools
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from synthgen.component import Context, StreamOptions
from synthgen.fields import Name
from synthgen.sample import ENTRY_STRIDE, Sample, Stream
from synthgen.seeds import digest, rng_for


class Derived(StreamOptions):
    input_keys: ClassVar[tuple[str, ...]] = ("from",)
    essential: ClassVar[str] = "from"

    source: Name = Field(alias="from")
    """The stream whose samples it changes."""

    _received: Mapping[str, frozenset[str]]

    def model_post_init(self, context: Any) -> None:
        self._received = (context or {}).get("received", {})

    @property
    def received(self) -> Mapping[str, frozenset[str]]:
        """The labels of each input by its name, unless it is off or has a mistake."""
        return self._received

    @property
    def given(self) -> frozenset[str]:
        """The labels of the samples that it changes."""
        return self.received.get(self.source, frozenset())

    @property
    def adds(self) -> frozenset[str]:
        return frozenset()

    @property
    def labels(self) -> frozenset[str]:
        return self.given | self.adds

    def refusal(self) -> str | None:
        """Why it cannot work on samples with the labels that it has received, beyond `input_labels`."""
        return None


class DerivedStream(Stream):
    """`variants` samples for each of its input's. `identity` is all else that decides them, a version included."""

    redraws = True

    def __init__(self, options: Derived, context: Context, *identity: object, variants: int = 1) -> None:
        self.source, self.variants = context.streams[options.source], variants
        self.name, self.seed = context.name, context.seed
        self.classes, self.symmetry = self.source.classes, self.source.symmetry
        self.size = None if self.source.size is None else self.source.size * variants
        settings = options.model_dump(mode="json")
        self.digest = digest(self.name, self.seed, self.source.digest, settings, identity)

    def take(self, indices: Iterable[int]) -> Iterator[Sample]:
        """Consecutive variants are given the same object, so `change` can keep what it has worked out about it."""
        runs, ahead = itertools.tee((key, list(run)) for key, run in itertools.groupby(indices, self.input_index))
        for (_, run), sample in zip(runs, self.source.take(key for key, _ in ahead), strict=True):
            for index in run:
                changed = self.change(sample, self._place(index) % self.variants, rng_for(self.seed, self.name, index))
                yield dataclasses.replace(changed, provenance={**sample.provenance, **changed.provenance})

    def input_index(self, index: int) -> int:
        source, place = self.source, self._place(index)
        index += place // self.variants - place
        return index if source.size is None or source.redraws else index % source.size

    def _place(self, index: int) -> int:
        """An endless input is read within the entry's own range, or two splits could get the same images."""
        return index % ENTRY_STRIDE if self.size is None else index

    @abstractmethod
    def change(self, sample: Sample, variant: int, rng: np.random.Generator) -> Sample:
        """A new sample, usually by `dataclasses.replace`. Its provenance is added to the given one's."""
