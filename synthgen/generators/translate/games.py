"""The losses of pix2pix (Isola et al., 2017) and CycleGAN (Zhu et al., 2017)."""

from collections.abc import Iterator
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits, l1_loss

from synthgen.generators.gan.diffaugment import diffaugment
from synthgen.generators.gan.objectives import OBJECTIVES
from synthgen.generators.gan.tensors import as_tensor, on_device
from synthgen.generators.gan.trainer import Turn
from synthgen.generators.translate.examples import UNKNOWN, Examples
from synthgen.generators.translate.networks import Retoucher, patch_critic, retouched
from synthgen.generators.translate.options import Training
from synthgen.seeds import rng_for

_OBJECTIVE = OBJECTIVES["non_saturating"]
_LIKENESS, _MARKS, _CYCLE = 500, 25, 20  # weights, where the critic's is 1
_GUIDED = 0.3  # the share of images that come with their soiling map, so that one fit works with and without
_WATCHED = 8


class _Translation:
    def __init__(self, examples: Examples, training: Training, device: str, directions: list[str], seen: int) -> None:
        self.examples, self.training, self.device = examples, training, device
        self.generator = on_device(
            nn.ModuleDict({name_of(way): Retoucher(training.width) for way in directions}), device
        )
        self.critic = on_device(
            nn.ModuleDict({name_of(way): patch_critic(seen, training.width) for way in directions}), device
        )

    def draw(self, rng: np.random.Generator, count: int, whole: bool = False) -> list[Tensor]:
        """Images before and after, and guides. Narrow strips show more variety a step than whole frames would."""
        examples = self.examples
        height, width = examples.before.shape[1:3]
        span = width if whole else min(width, max(32, height // 4 * 2))
        rows, left = rng.integers(len(examples.before), size=count), rng.integers(width - span + 1)
        others = rows if self.training.paired else rng.integers(len(examples.after), size=count)
        strip = np.s_[left : left + span]
        batch = examples.before[rows, :, strip], examples.after[others, :, strip], examples.guides[rows, :, strip]
        batch[2][rng.random(count) >= _GUIDED] = UNKNOWN
        step = rng.choice((1, -1))
        return [as_tensor(part[:, :, ::step].copy(), self.device) for part in batch]


class Pix2Pix(_Translation):
    def __init__(self, examples: Examples, training: Training, device: str) -> None:
        direction = "backward" if training.backward else "forward"
        super().__init__(examples, training, device, [direction], seen=6)
        self.name = name_of(direction)

    def draw(self, rng: np.random.Generator, count: int, whole: bool = False) -> list[Tensor]:
        before, after, guides = super().draw(rng, count, whole)
        return [after, before, guides] if self.training.backward else [before, after, guides]

    def turns(self, rng: np.random.Generator) -> Iterator[Turn]:
        given, wanted, guides = self.draw(rng, self.training.batch)
        retouch, where = cast(Retoucher, self.generator[self.name]).retouch(given, guides)
        made = retouched(given, retouch)

        def score(result: Tensor) -> Tensor:
            return self.critic[self.name](torch.cat([given, result], dim=1) * 2 - 1)

        yield "critic", _OBJECTIVE.critic(score(wanted), score(made.detach()))
        # The paper's absolute error would hold the network at changing nothing, as most pixels need no change.
        error = ((made - wanted).square().mean((1, 2, 3)) + 1e-4).sqrt().mean()
        changed = (12 * avg_pool2d((given - wanted).abs().mean(1, keepdim=True), 2)).clamp(max=1)
        marks = binary_cross_entropy_with_logits(where, changed)
        yield "generator", _OBJECTIVE.generator(score(made)) + _LIKENESS * error + _MARKS * marks

    def samples(self, generator: nn.Module) -> Tensor:
        given, wanted, guides = self.draw(rng_for("watched"), _WATCHED, whole=True)
        return torch.cat([given, generator.get_submodule(self.name)(given, guides), wanted])


class CycleGan(_Translation):
    def __init__(self, examples: Examples, training: Training, device: str) -> None:
        super().__init__(examples, training, device, ["forward", "backward"], seen=3)

    def turns(self, rng: np.random.Generator) -> Iterator[Turn]:
        before, after, blank = self.draw(rng, self.training.batch)
        (there, back), critics = self.generator.values(), list(self.critic.values())
        real, made = (after, before), (there(before, blank), back(after, blank))

        def score(side: int, images: Tensor) -> Tensor:
            return critics[side](diffaugment(images * 2 - 1, rng))

        losses = [
            _OBJECTIVE.critic(*score(side, torch.cat([real[side], made[side].detach()])).chunk(2)) for side in (0, 1)
        ]
        yield "critic", losses[0] + losses[1]
        cycle = l1_loss(back(made[0], blank), before) + l1_loss(there(made[1], blank), after)
        yield "generator", _CYCLE * cycle + sum(_OBJECTIVE.generator(score(side, made[side])) for side in (0, 1))

    def samples(self, generator: nn.Module) -> Tensor:
        before, after, blank = self.draw(rng_for("watched"), _WATCHED, whole=True)
        there, back = generator.children()
        return torch.cat([before, there(before, blank), after, back(after, blank)])


def name_of(direction: str) -> str:
    """A module cannot have a child called forward."""
    return f"going_{direction}"
