"""One training loop for every game, with averaged weights and checkpoints that resume to the same result."""

import copy
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from synthgen.component import Advance
from synthgen.errors import SynthgenError
from synthgen.generators.gan.monitor import save_grid, save_losses
from synthgen.generators.gan.precision import has_bfloat16, mix_precision
from synthgen.generators.gan.tensors import save_tensors
from synthgen.seeds import rng_for
from synthgen.store.models import CHECKPOINT

MOMENTUM = 0.5
_CHECKPOINT_STEPS, _GRIDS = 100, 8

Turn = tuple[Literal["generator", "critic"], Tensor]  # a player, and the loss that it is to lower


class Game(Protocol):
    """Two players, each of which may be a ModuleDict of several networks."""

    @property
    def generator(self) -> nn.Module: ...

    @property
    def critic(self) -> nn.Module: ...

    def turns(self, rng: np.random.Generator) -> Iterator[Turn]:
        """One step. Each turn's player has moved by the time that the next turn is asked for."""

    def samples(self, generator: nn.Module) -> Tensor:
        """Images from 0 to 1 by which to watch the fit, in rows of eight."""


class Trainer:
    def __init__(self, game: Game, rate: float, steps: int, generator_momentum: float = MOMENTUM) -> None:
        self.game, self.steps = game, steps
        self.average = copy.deepcopy(game.generator).eval().requires_grad_(False)
        if has_bfloat16(next(game.generator.parameters()).device):
            mix_precision(game.generator, game.critic)
        self.networks = nn.ModuleDict({"generator": game.generator, "critic": game.critic, "average": self.average})
        self.optimizers = {
            name: torch.optim.Adam(self.networks[name].parameters(), rate * speed, betas=(beta, 0.99), fused=True)
            for name, speed, beta in (("generator", 1, generator_momentum), ("critic", 2, MOMENTUM))
        }
        self.losses: list[list[float]] = []

    def run(self, seed: int, folder: Path, advance: Advance) -> None:
        """Train from the folder's checkpoint, if any. The result is `average`."""
        self._resume(folder / CHECKPOINT)
        advance(len(self.losses))
        for step in range(len(self.losses) + 1, self.steps + 1):
            # A step's randomness depends on its number alone, so a checkpoint needs no generator state.
            self._step(rng_for(seed, "gan step", step))
            diverged = not all(map(math.isfinite, self.losses[-1]))
            if diverged or step % math.ceil(self.steps / _GRIDS) == 0 or step == self.steps:
                save_grid(folder / f"samples-{step:06d}.jpg", self.game.samples(self.average))
                save_losses(folder, np.array(self.losses, np.float32))
            if diverged:
                raise collapse(f"its loss stopped being a number at step {step}", folder)
            if step % _CHECKPOINT_STEPS == 0:
                self._save(folder / CHECKPOINT)
            advance(1)

    def _step(self, rng: np.random.Generator) -> None:
        losses = {"critic": 0.0, "generator": 0.0}
        for player, loss in self.game.turns(rng):
            self._descend(player, loss)
            losses[player] = loss.item()
        self.losses.append(list(losses.values()))
        share = max(1 / len(self.losses), min(1, 10 / self.steps))  # the average spans the last tenth of the fit
        for averaged, current in zip(
            self.average.state_dict().values(), self.game.generator.state_dict().values(), strict=True
        ):
            if averaged.is_floating_point():
                averaged.lerp_(current, share)

    def _descend(self, name: str, loss: Tensor) -> None:
        self.optimizers[name].zero_grad()
        loss.backward(inputs=list(self.networks[name].parameters()))
        self.optimizers[name].step()

    def _save(self, path: Path) -> None:
        tensors = {f"networks/{key}": value for key, value in self.networks.state_dict().items()}
        for name, optimizer in self.optimizers.items():
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{name}/{index}/{key}": value for key, value in state.items()}
        save_tensors(path, tensors | {"losses": torch.tensor(self.losses)})

    def _resume(self, path: Path) -> None:
        try:
            tensors = load_file(path)
        except (FileNotFoundError, SafetensorError):
            return

        def under(prefix: str) -> dict[str, Tensor]:
            return {key.removeprefix(prefix): value for key, value in tensors.items() if key.startswith(prefix)}

        self.networks.load_state_dict(under("networks/"))
        for name, optimizer in self.optimizers.items():
            # Adam's fused step walks raw memory, so each moment must be laid out as its parameter is.
            for index, parameter in enumerate(self.networks[name].parameters()):
                optimizer.state[parameter] = {
                    key: value.to(parameter.device) if key == "step" else torch.empty_like(parameter).copy_(value)
                    for key, value in under(f"{name}/{index}/").items()
                }
        self.losses = tensors["losses"].tolist()


def collapse(sign: str, folder: Path) -> SynthgenError:
    return SynthgenError(
        f"The GAN collapsed: {sign}. Its samples and losses are in {folder}. "
        "Lower its learning_rate, or try another objective or seed."
    )
