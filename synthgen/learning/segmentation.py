"""Semantic segmentation: trained on strips of a frame's full height, and tested on whole frames."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from synthgen.learning.dense import STRIDE, at_height, stretched, window
from synthgen.learning.pool import Ids, Pool
from synthgen.learning.tasks import SEGMENTATION
from synthgen.learning.tensors import as_input
from synthgen.learning.trainer import Answers, Learner
from synthgen.sample import IGNORE, Pixels, Sample


class Segmentation(Learner):
    """An answer is three counts of pixels for each class: rightly answered, true, and answered."""

    task = SEGMENTATION

    @staticmethod
    def biases(classes: int) -> tuple[float, ...]:
        return (0.0,) * classes

    def shrunk(self, sample: Sample) -> Sample:
        return at_height(sample, self.model.side)

    def loss(self, network: nn.Module, pool: Pool, rng: np.random.Generator, device: str, rows: Ids) -> Tensor:
        images, masks = strips([(pool.image(row), pool.mask(row)) for row in rows.tolist()], rng)
        return pixel_loss(network(as_input(images, device)), masks)

    @torch.no_grad()
    def answers(self, network: nn.Module, test: Pool, device: str) -> Answers:
        counts = []
        for row in range(len(test)):
            mask = test.mask(row)
            logits = stretched(network.eval()(as_input(np.stack([test.image(row)]), device)), mask.shape)
            true, answered = (ids[mask != IGNORE] for ids in (mask, logits.max(1).indices[0].cpu().numpy()))
            parts = (true[true == answered], true, answered)
            counts.append([np.bincount(ids, minlength=len(self.model.classes)) for ids in parts])
        return np.array(counts)


def strips(frames: list[tuple[Pixels, Pixels]], rng: np.random.Generator) -> tuple[Pixels, Pixels]:
    """Images and masks half as wide as they are tall. Unlike a square crop, a strip keeps where up and down are."""
    images, masks = [], []
    for image, mask in frames:
        height, width = len(image), STRIDE * math.ceil(len(image) / 2 / STRIDE)
        left = int(rng.integers(max(1, image.shape[1] - width + 1)))
        images.append(window(image, 0, left, height, width))
        masks.append(window(mask, 0, left, height, width, IGNORE))
    return np.stack(images), np.stack(masks)


def pixel_loss(logits: Tensor, masks: Pixels, balanced: bool = True) -> Tensor:
    """Cross-entropy, in which rare classes weigh more if `balanced`. Counting cells' pixels spares enlarging logits."""
    count, classes, height, width = logits.shape
    down, across = (np.arange(masks.shape[axis]) * logits.shape[axis + 1] // masks.shape[axis] for axis in (1, 2))
    cells = (np.arange(count)[:, None, None] * height + down[:, None]) * width + across
    pixels = np.bincount((cells * classes + masks)[masks != IGNORE], minlength=logits.numel()).astype(np.float32)
    targets = torch.from_numpy(pixels).to(logits.device).view(-1, classes)
    if balanced:
        targets = targets * (targets.sum(0) / targets.sum().clamp(min=1) + 0.01).rsqrt()
    return -(targets * logits.log_softmax(1).permute(0, 2, 3, 1).flatten(0, 2)).sum() / targets.sum().clamp(min=1)
