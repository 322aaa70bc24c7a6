"""The streams of noisy and of attacked samples. Only fitting and attacking import torch."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from synthgen.component import Context
from synthgen.errors import InputError, nearest
from synthgen.files import checksum, checksums_in
from synthgen.generators.adversarial.options import Adversarial
from synthgen.generators.derived import DerivedStream
from synthgen.sample import Pixels, Sample
from synthgen.seeds import digest, rng_for
from synthgen.wording import some

if TYPE_CHECKING:
    from synthgen.generators.adversarial.victim import Victim
    from synthgen.pretrained import Pretrained

VERSION, _FIT_VERSION = 2, 1


def with_sign_noise(images: Pixels, epsilon: int, rng: np.random.Generator) -> Pixels:
    """As large as FGSM's change in every norm, and without its aim."""
    change = rng.integers(2, size=images.shape, dtype=np.int16) * (2 * epsilon) - epsilon
    return (images + change).clip(0, 255).astype(np.uint8)


class _Perturbed(DerivedStream):
    def __init__(self, options: Adversarial, context: Context, *identity: object) -> None:
        super().__init__(options, context, VERSION, *identity)
        self.options = options

    def change(self, sample: Sample, variant: int, rng: np.random.Generator) -> Sample:
        clean = sample.image if self.options.twin and sample.clean is None else sample.clean
        return replace(sample, clean=clean, provenance={"attack": self.options.method, "epsilon": self.options.epsilon})


class Noisy(_Perturbed):
    def change(self, sample: Sample, variant: int, rng: np.random.Generator) -> Sample:
        image = with_sign_noise(sample.image, self.options.epsilon, rng)
        return replace(super().change(sample, variant, rng), image=image)


class Attacked(_Perturbed):
    def __init__(self, options: Adversarial, context: Context) -> None:
        self.device = context.device
        self.model, identity = _users(options, context) if options.model else _reference(options, context)
        super().__init__(options, context, identity)

    @cached_property
    def _victim(self) -> "Victim":
        import torch

        from synthgen.generators.adversarial.victim import load_victim

        torch.set_num_threads(1)
        return load_victim(self.model, self.device)

    def take(self, indices: Iterable[int]) -> Iterator[Sample]:
        wanted, ahead = itertools.tee(indices)
        batch = []
        for index, sample in zip(wanted, super().take(ahead), strict=True):
            batch.append((index, sample))
            if self._victim.is_full([own.image for _, own in batch]):
                yield from self._attacked(batch)
                batch = []
        if batch:
            yield from self._attacked(batch)

    def _attacked(self, batch: list[tuple[int, Sample]]) -> Iterator[Sample]:
        victim, samples = self._victim, [sample for _, sample in batch]
        originals, names = [s.image for s in samples], [self.classes[s.label or 0] for s in samples]
        rngs = [rng_for(self.seed, self.name, "start", index) for index, _ in batch]
        images = victim.attacked(originals, names, self.options, rngs)
        rows = zip(samples, images, victim.answers(originals), victim.answers(images), strict=True)
        for sample, image, before, after in rows:
            answers = {"answer_before": before, "answer_after": after}
            yield replace(sample, image=image, provenance={**sample.provenance, **answers})


def _reference(options: Adversarial, context: Context) -> "tuple[Path | Pretrained, object]":
    assert options.train_on
    stream = context.training[options.train_on]
    _check_classes(stream.classes, f"'{options.train_on}'", options, context)

    def fit(folder: Path) -> None:
        from synthgen.generators.adversarial.fit import fit

        fit(stream, options.fit_steps, context, folder)

    folder = context.fitted(digest("adversarial", _FIT_VERSION, options.fit_steps, stream.digest, context.seed), fit)
    return folder, checksums_in(folder)


def _users(options: Adversarial, context: Context) -> "tuple[Path | Pretrained, object]":
    from synthgen.pretrained import load_pretrained

    model = load_pretrained(str(options.model))
    if not model.classes:
        raise InputError(
            f"generators.{context.name}: {options.model} names no classes. List them as label_names in its JSON, "
            "or teach it yours with `synthgen evaluate --model NAME --save-model DIR`."
        )
    _check_classes(model.classes, str(options.model), options, context)
    settings = model.architecture, model.arguments, model.classes, model.side, model.mean, model.std
    return model, (checksum(model.weights), settings)


def _check_classes(known: tuple[str, ...], owner: str, options: Adversarial, context: Context) -> None:
    if len(known) < 2:
        raise InputError(f"generators.{context.name}: {owner} has one class, so a classifier cannot be misled.")
    if unknown := [name for name in context.streams[options.source].classes if name not in known]:
        raise InputError(
            f"generators.{context.name}: '{options.source}' has classes that {owner} lacks: {some(unknown)}. "
            f"Rename them with a class_map, or leave them out. {nearest(unknown[0], known)}"
        )
