"""Classification: whole images, resized to a square."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from synthgen.images import resized
from synthgen.learning.pool import Ids, Pool
from synthgen.learning.tasks import CLASSIFICATION
from synthgen.learning.tensors import as_input, infer
from synthgen.learning.trainer import Answers, Learner
from synthgen.sample import Floats, Pixels, Sample

_LAYERS = ((16, 1), (32, 2), (48, 2), (48, 1), (96, 2))  # channels, stride
_HIDDEN = 192
_LEAST_POOLED = 20_000  # so that a short run's search for copies is not a short search


class _Standardise(nn.Module):
    """Signs are photographed in any light, so each image is scaled by its own mean and contrast."""

    def forward(self, images: Tensor) -> Tensor:
        centred = images - images.mean((1, 2, 3), keepdim=True)
        return centred / (centred.square().mean((1, 2, 3), keepdim=True).sqrt() + 0.02)


@dataclass(frozen=True)
class Reference:
    """A classifier that is small enough to train many times on a CPU."""

    classes: tuple[str, ...]
    side: int
    name: str = "reference"

    def network(self) -> nn.Module:
        layers: list[nn.Module] = [_Standardise()]
        channels, side = 3, self.side
        for width, stride in _LAYERS:
            layers += [nn.Conv2d(channels, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width), nn.ReLU(True)]
            channels, side = width, side // stride
        # No global pooling: a left arrow and a right one differ in where things are.
        layers += [nn.Flatten(), nn.Linear(channels * side**2, _HIDDEN, bias=False), nn.BatchNorm1d(_HIDDEN)]
        layers += [nn.ReLU(True), nn.Dropout(0.2), nn.Linear(_HIDDEN, len(self.classes))]
        return nn.Sequential(*layers).to(memory_format=torch.channels_last)

    def parameter_groups(self, network: nn.Module) -> list[tuple[list[nn.Parameter], float]]:
        return [(list(network.parameters()), 1)]


class Classification(Learner):
    """An answer is a class id."""

    task = CLASSIFICATION

    def shrunk(self, sample: Sample) -> Sample:
        # Small images are enlarged when they are read, which keeps the pool small.
        side = self.model.side
        return replace(sample, image=resized(sample.image, side)) if sample.image.size > 3 * side**2 else sample

    def most_pooled(self, steps: int) -> int:
        return max(_LEAST_POOLED, super().most_pooled(steps))

    def loss(self, network: nn.Module, pool: Pool, rng: np.random.Generator, device: str, rows: Ids) -> Tensor:
        return self.loss_on(network, self.images(pool, rows), pool.labels[rows], device)

    def loss_on(self, network: nn.Module, images: Pixels, labels: Ids, device: str) -> Tensor:
        logits = network(as_input(images, device))
        return nn.functional.cross_entropy(logits, torch.from_numpy(labels).to(device), label_smoothing=0.1)

    def answers(self, network: nn.Module, test: Pool, device: str) -> Answers:
        return np.concatenate([batch.argmax(1) for batch in self.outputs(network, test, np.arange(len(test)), device)])

    def saved_part(self, network: nn.Module) -> nn.Module:
        return dict(network.named_children()).get("model", network)  # without its normalisation, so that timm loads it

    def outputs(self, network: nn.Module, pool: Pool, rows: Ids, device: str) -> Iterator[Floats]:
        for start in range(0, len(rows), self.task.batch):
            yield infer(network, self.images(pool, rows[start : start + self.task.batch]), device)

    def images(self, pool: Pool, rows: Ids) -> Pixels:
        return np.stack([resized(pool.image(row), self.model.side) for row in rows.tolist()])
