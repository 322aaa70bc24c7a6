"""Applies a pipeline to batches of samples."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.draft import UnfitImageError
from synthgen.augment.fused import FUSED
from synthgen.augment.pipeline import OneOf, Operation, Pipeline, Step
from synthgen.errors import InputError
from synthgen.sample import Sample, Symmetry


class Augmenter:
    """Its output depends only on the samples and the generator, and it leaves the samples as they are.

    `device` is where kornia runs. Pixels stay there until a fused operation, which runs on the CPU, needs them.
    """

    def __init__(self, pipeline: Pipeline, symmetry: Symmetry, device: str = "cpu") -> None:
        self._pipeline = pipeline
        self._symmetry = symmetry
        self._device = device

    def __call__(self, samples: Sequence[Sample], rng: np.random.Generator) -> list[Sample]:
        twins = [Sample(sample.clean, sample.label) for sample in samples if sample.clean is not None]
        same_draws = deepcopy(rng) if twins else None
        results = self._run(batch := Batch(samples, self._symmetry), len(samples), rng)
        if same_draws:
            twins = self._run(Batch(twins, self._symmetry, batch.means), len(twins), same_draws)
            for result, twin in zip(results, twins, strict=True):
                result.clean = twin.image
        return results

    def _run(self, batch: Batch, count: int, rng: np.random.Generator) -> list[Sample]:
        everyone = np.arange(count)
        for step in self._pipeline:
            self._run_step(step, batch, everyone, rng)
        batch.fetch(everyone)
        return [draft.finish() for draft in batch.settled(everyone)]

    def _run_step(self, step: Step, batch: Batch, rows: Rows, rng: np.random.Generator) -> None:
        rows = rows[rng.random(len(rows)) < step.p]
        if len(rows) == 0:
            return
        if isinstance(step, OneOf):
            choices = rng.choice(len(step.steps), len(rows), p=step.weights)
            for number, branch in enumerate(step.steps):
                self._run_step(branch, batch, rows[choices == number], rng)
            return
        try:
            changed = self._run_operation(step, batch, rows, rng)
        except UnfitImageError as failure:
            raise InputError(f"{step.name}: {failure}") from failure
        for draft in batch.peek(changed):
            draft.applied += (step.name,)

    def _run_operation(self, operation: Operation, batch: Batch, rows: Rows, rng: np.random.Generator) -> Rows:
        if fused := FUSED.get(operation.name):
            batch.fetch(rows)
            rows, arguments = fused.allowed(batch, rows), dict(operation.arguments)
            fused.apply(batch, rows, arguments, fused.draw(arguments, batch.sizes(rows), rng))
            return rows
        from synthgen.augment.in_kornia import KorniaOperation  # torch takes seconds to import

        drafts, batch.has_left = batch.settled(rows), True
        KorniaOperation(operation, self._device)(drafts, rng)
        return rows
