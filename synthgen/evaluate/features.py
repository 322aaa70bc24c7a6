"""The features in which generated images are compared with real ones."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from synthgen.evaluate.distances import Features
from synthgen.images import resized
from synthgen.learning.tasks import CLASSIFICATION
from synthgen.learning.tensors import infer
from synthgen.pretrained import load_pretrained
from synthgen.sample import Pixels
from synthgen.seeds import rng_for, seeded

_WIDTHS = (16, 16, 32, 32)


class _RandomFilters(nn.Module):
    """The mean and spread of fixed random filters' responses at four scales: colour, sharpness and texture."""

    def __init__(self) -> None:
        super().__init__()
        rng = rng_for("random features")  # not torch's, whose draws may change between versions
        shapes = [(width, below, 3, 3) for below, width in itertools.pairwise((3, *_WIDTHS))]
        draws = [rng.normal(0, (2 / (9 * shape[1])) ** 0.5, shape).astype(np.float32) for shape in shapes]
        self.filters = nn.ParameterList(map(torch.from_numpy, draws))

    def forward(self, images: Tensor) -> Tensor:
        maps, statistics = images * 4 - 2, []
        for filters in self.filters:
            maps = nn.functional.leaky_relu(nn.functional.conv2d(maps, filters, stride=2), 0.2)
            statistics += [maps.mean((2, 3)), maps.std((2, 3))]
        return torch.cat(statistics, 1)


@dataclass(frozen=True)
class Extractor:
    name: str
    is_inception: bool
    side: int
    network: nn.Module

    def __call__(self, images: Iterable[Pixels], device: str) -> Features:
        network, waiting, features = self.network.to(device), iter(images), []
        with seeded(rng_for("features")):
            while batch := [resized(image, self.side) for image in itertools.islice(waiting, CLASSIFICATION.batch)]:
                features.append(infer(network, np.stack(batch), device))
        return np.concatenate(features, dtype=np.float64) if features else np.empty((0, 0))


def extractor(spec: str | None) -> Extractor:
    """A timm network's pooled features, or by default ones that need no download and never change."""
    if spec is None:
        return Extractor("fixed random convolutions", False, 64, _RandomFilters())
    model = load_pretrained(spec).with_head((), keep=False)
    is_inception = model.architecture == "inception_v3" and not model.is_local
    return Extractor(model.name, is_inception, model.side, model.network())
