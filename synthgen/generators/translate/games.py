"""The losses of pix2pix (Isola et al., 2017) and CycleGAN (Zhu et al., 2017)."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import l1_loss

from synthgen.generators.gan.diffaugment import diffaugment
from synthgen.generators.gan.objectives import OBJECTIVES
from synthgen.generators.gan.tensors import as_tensor, on_device
from synthgen.generators.gan.trainer import Turn
from synthgen.generators.translate.examples import Examples
from synthgen.generators.translate.networks import Retoucher, patch_critic
from synthgen.generators.translate.options import Training
from synthgen.seeds import rng_for

_OBJECTIVE = OBJECTIVES["non_saturating"]
_LIKENESS, _CYCLE = 200, 20  # the papers' weights, doubled since images here span 1 and not 2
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

    def draw(self, rng: np.random.Generator, count: int) -> list[Tensor]:
        """Images before and after, and guides."""
        examples = self.examples
        rows = rng.integers(len(examples.before), size=count)
        others = rows if self.training.paired else rng.integers(len(examples.after), size=count)
        batch = [
            as_tensor(part, self.device)
            for part in (examples.before[rows], examples.after[others], examples.guides[rows])
        ]
        return [part.flip(3) for part in batch] if rng.random() < 0.5 else batch


class Pix2Pix(_Translation):
    def __init__(self, examples: Examples, training: Training, device: str) -> None:
        direction = "backward" if training.backward else "forward"
        super().__init__(examples, training, device, [direction], seen=6)
        self.name = name_of(direction)

    def draw(self, rng: np.random.Generator, count: int) -> list[Tensor]:
        before, after, guides = super().draw(rng, count)
        return [after, before, guides] if self.training.backward else [before, after, guides]

    def turns(self, rng: np.random.Generator) -> Iterator[Turn]:
        given, wanted, guides = self.draw(rng, self.training.batch)
        made = self.generator[self.name](given, guides)

        def score(result: Tensor) -> Tensor:
            return self.critic[self.name](torch.cat([given, result], dim=1) * 2 - 1)

        yield "critic", _OBJECTIVE.critic(score(wanted), score(made.detach()))
        yield "generator", _OBJECTIVE.generator(score(made)) + _LIKENESS * l1_loss(made, wanted)

    def samples(self, generator: nn.Module) -> Tensor:
        given, wanted, guides = self.draw(rng_for("watched"), _WATCHED)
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
        before, after, blank = self.draw(rng_for("watched"), _WATCHED)
        there, back = generator.children()
        return torch.cat([before, there(before, blank), after, back(after, blank)])


def name_of(direction: str) -> str:
    """A module cannot have a child called forward."""
    return f"going_{direction}"
