"""Generators that change the samples of another stream, and so chain."""

import dataclasses
import itertools
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from synthgen.component import Context, StreamOptions
from synthgen.errors import InputError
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
                if fault := _fault(changed):
                    raise InputError(f"generators.{self.name}: change() {fault}")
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


def _fault(sample: object) -> str | None:
    """The usual slips of a new generator. A mask that no longer fits would be stored without any other sign."""
    if not isinstance(sample, Sample):
        return f"should return a Sample, not {type(sample).__name__}. Return replace(sample, image=...)."
    image = sample.image
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.shape[2:] != (3,):
        return "should return an image that is a uint8 array of (height, width, 3). Round it, and convert it."
    for ids in (sample.mask, None if sample.objects is None else sample.objects.instances):
        if ids is not None and ids.shape != image.shape[:2]:
            return f"returned an image of {image.shape[:2]} with a mask of {ids.shape}. Move labels with the pixels."
    return None
