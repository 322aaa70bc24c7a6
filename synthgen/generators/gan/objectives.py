"""The games that a generator and its critic can play."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import relu, softplus


@dataclass(frozen=True)
class Objective:
    critic: Callable[[Tensor, Tensor], Tensor]  # scores of real and of generated images -> loss
    generator: Callable[[Tensor], Tensor]
    gradient_penalty: float = 0
    critic_steps: int = 1


def _cross_entropy(real: Tensor, fake: Tensor) -> Tensor:
    return softplus(-real).mean() + softplus(fake).mean()


OBJECTIVES = {
    "non_saturating": Objective(_cross_entropy, lambda fake: softplus(-fake).mean()),
    "hinge": Objective(lambda real, fake: relu(1 - real).mean() + relu(1 + fake).mean(), lambda fake: -fake.mean()),
    "wgan_gp": Objective(lambda real, fake: fake.mean() - real.mean(), lambda fake: -fake.mean(), 10, 2),
    # log D - log(1 - D) is the score itself, and the generator seeks the place where it is zero.
    "boundary_seeking": Objective(_cross_entropy, lambda fake: 0.5 * fake.square().mean()),
}


def gradient_penalty(score: Callable[[Tensor], Tensor], real: Tensor, fake: Tensor, mix: Tensor) -> Tensor:
    """How far from 1 the critic's slope is, at points between real and generated images."""
    between = torch.lerp(real, fake, mix.view(-1, 1, 1, 1)).requires_grad_()
    (slope,) = torch.autograd.grad(score(between).sum(), between, create_graph=True)
    return (slope.flatten(1).norm(dim=1) - 1).square().mean()
