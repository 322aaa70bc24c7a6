"""Classification: whole images resized to a square, scored by accuracy."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from synthgen.evaluate.examples import Example
from synthgen.evaluate.pool import Ids, Pool
from synthgen.evaluate.request import CLASSIFICATION
from synthgen.evaluate.scores import Answers, Measured, Metric
from synthgen.evaluate.training import Learner, as_input, infer
from synthgen.generators.signs.plate import resized
from synthgen.sample import Floats, Pixels

_CONFUSIONS = 3
_LEAST_POOLED = 20_000  # so that a short run's search for copies is not a short search


class Accuracy(Metric):
    most_groups = sys.maxsize

    def measure(self, answers: Answers, rows: Ids, groups: Ids) -> Measured:
        truth = self.test.labels[rows]
        is_right = answers == truth
        own = {label: is_right[truth == label] for label in np.unique(truth).tolist()}
        return Measured(is_right, {label: (len(hits), hits.mean()) for label, hits in own.items()})

    def mistaken_for(self, by_seed: Answers, rows: Ids, label: int) -> dict[str, float]:
        answers = by_seed[:, self.test.labels[rows] == label]
        wrong = Counter(answers[answers != label].tolist()).most_common(_CONFUSIONS)
        return {self.classes[other]: count / answers.size for other, count in wrong}


class Classification(Learner):
    """An answer is a class id."""

    task = CLASSIFICATION

    def shrunk(self, example: Example) -> Example:
        # Small images are enlarged when they are read, which keeps the pool small.
        side = self.model.side
        return replace(example, image=resized(example.image, side)) if example.image.size > 3 * side**2 else example

    def most_pooled(self, steps: int) -> int:
        return max(_LEAST_POOLED, super().most_pooled(steps))

    def loss(self, network: nn.Module, pool: Pool, rng: np.random.Generator, device: str, rows: Ids) -> Tensor:
        return self.loss_on(network, self.images(pool, rows), pool.labels[rows], device)

    def loss_on(self, network: nn.Module, images: Pixels, labels: Ids, device: str) -> Tensor:
        logits = network(as_input(images, device))
        return nn.functional.cross_entropy(logits, torch.from_numpy(labels).to(device), label_smoothing=0.1)

    def answers(self, network: nn.Module, test: Pool, device: str) -> Answers:
        return np.concatenate([batch.argmax(1) for batch in self.outputs(network, test, np.arange(len(test)), device)])

    def metric(self, test: Pool) -> Metric:
        return Accuracy(self.model.classes, test)

    def saved_part(self, network: nn.Module) -> nn.Module:
        return dict(network.named_children()).get("model", network)  # without its normalisation, so that timm loads it

    def outputs(self, network: nn.Module, pool: Pool, rows: Ids, device: str) -> Iterator[Floats]:
        for start in range(0, len(rows), self.task.batch):
            yield infer(network, self.images(pool, rows[start : start + self.task.batch]), device)

    def images(self, pool: Pool, rows: Ids) -> Pixels:
        return np.stack([resized(pool.image(row), self.model.side) for row in rows.tolist()])
