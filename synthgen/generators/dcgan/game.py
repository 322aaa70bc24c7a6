"""The DCGAN's losses, and its test for collapse."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from synthgen.generators.gan.diffaugment import diffaugment
from synthgen.generators.gan.monitor import spread
from synthgen.generators.gan.objectives import Objective, gradient_penalty
from synthgen.generators.gan.trainer import Turn


@dataclass(frozen=True)
class Batch:
    real: Tensor  # from 0 to 1
    labels: Tensor  # of the real images, and of those to generate
    inputs: tuple[Tensor, ...]  # the generator's


@dataclass(frozen=True)
class SignGame:
    generator: nn.Module
    critic: nn.Module
    objective: Objective
    draw: Callable[[np.random.Generator], Batch]
    probe: Batch  # fixed inputs by which to watch the fit
    noise_only: tuple[Tensor, ...]  # inputs that differ in nothing but the noise

    def turns(self, rng: np.random.Generator) -> Iterator[Turn]:
        for _ in range(self.objective.critic_steps):
            batch = self.draw(rng)
            fake = self.generator(*batch.inputs)
            yield "critic", self._critic_loss(batch, fake.detach(), rng)
        yield "generator", self.objective.generator(self.critic(diffaugment(fake * 2 - 1, rng), batch.labels))

    def samples(self, generator: nn.Module) -> Tensor:
        return generator(*self.probe.inputs)

    def variety(self, generator: nn.Module) -> float:
        """As a share of the training images'."""
        return spread(generator(*self.noise_only)) / max(spread(self.probe.real.unique(dim=0)), 1e-3)

    def _critic_loss(self, batch: Batch, fake: Tensor, rng: np.random.Generator) -> Tensor:
        seen = diffaugment(torch.cat([batch.real, fake]) * 2 - 1, rng)
        loss = self.objective.critic(*self.critic(seen, batch.labels.repeat(2)).chunk(2))
        if weight := self.objective.gradient_penalty:
            mix = torch.from_numpy(rng.random(len(fake), np.float32)).to(fake.device)
            real, fake = seen.chunk(2)
            loss = loss + weight * gradient_penalty(lambda images: self.critic(images, batch.labels), real, fake, mix)
        return loss
