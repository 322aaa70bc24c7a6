"""One training loop for every objective, with averaged weights and checkpoints that resume to the same result."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from synthgen.component import Advance
from synthgen.errors import SynthgenError
from synthgen.generators.gan.diffaugment import diffaugment
from synthgen.generators.gan.monitor import COLLAPSED, save_grid, save_losses, spread
from synthgen.generators.gan.objectives import Objective, gradient_penalty
from synthgen.seeds import rng_for

CHECKPOINT = "checkpoint.safetensors"
_CHECKPOINT_STEPS, _GRIDS = 100, 8


@dataclass(frozen=True)
class Batch:
    real: Tensor  # from 0 to 1
    labels: Tensor  # of the real images, and of those to generate
    inputs: tuple[Tensor, ...]  # the generator's


@dataclass(frozen=True)
class Probe:
    """Fixed inputs by which to watch a fit."""

    batch: Batch
    noise_only: tuple[Tensor, ...]  # inputs that differ in nothing but the noise


class Trainer:
    def __init__(self, generator: nn.Module, critic: nn.Module, objective: Objective, rate: float, steps: int) -> None:
        self.generator, self.critic, self.objective, self.steps = generator, critic, objective, steps
        self.average = copy.deepcopy(generator).eval().requires_grad_(False)
        self.networks = nn.ModuleDict({"generator": generator, "critic": critic, "average": self.average})
        self.optimizers = {
            name: torch.optim.Adam(self.networks[name].parameters(), rate * speed, betas=(0.5, 0.99), fused=True)
            for name, speed in (("generator", 1), ("critic", 2))
        }
        self.losses: list[list[float]] = []

    def run(
        self, draw: Callable[[np.random.Generator], Batch], probe: Probe, seed: int, folder: Path, advance: Advance
    ) -> float:
        """Train from the folder's checkpoint, if any. Returns the averaged generator's variety."""
        self._resume(folder / CHECKPOINT)
        advance(len(self.losses))
        for step in range(len(self.losses) + 1, self.steps + 1):
            # A step's randomness depends on its number alone, so a checkpoint needs no generator state.
            self._step(draw, rng_for(seed, "gan step", step))
            diverged = not all(map(math.isfinite, self.losses[-1]))
            if diverged or step % math.ceil(self.steps / _GRIDS) == 0 or step == self.steps:
                save_grid(folder / f"samples-{step:06d}.jpg", self.average(*probe.batch.inputs))
                save_losses(folder, np.array(self.losses, np.float32))
            if diverged:
                raise _collapse(f"its loss stopped being a number at step {step}", folder)
            if step % _CHECKPOINT_STEPS == 0:
                self._save(folder / CHECKPOINT)
            advance(1)
        variety = spread(self.average(*probe.noise_only)) / max(spread(probe.batch.real.unique(dim=0)), 1e-3)
        if not variety >= COLLAPSED:
            raise _collapse(f"its images have {variety:.0%} of the training images' variety", folder)
        (folder / CHECKPOINT).unlink(missing_ok=True)
        return variety

    def _step(self, draw: Callable[[np.random.Generator], Batch], rng: np.random.Generator) -> None:
        for _ in range(self.objective.critic_steps):
            batch = draw(rng)
            fake = self.generator(*batch.inputs)
            critic_loss = self._critic_loss(batch, fake.detach(), rng)
            self._descend("critic", critic_loss)
        generator_loss = self.objective.generator(self.critic(diffaugment(fake * 2 - 1, rng), batch.labels))
        self._descend("generator", generator_loss)
        self.losses.append([critic_loss.item(), generator_loss.item()])
        share = max(1 / len(self.losses), min(1, 10 / self.steps))  # the average spans the last tenth of the fit
        for averaged, current in zip(
            self.average.state_dict().values(), self.generator.state_dict().values(), strict=True
        ):
            if averaged.is_floating_point():
                averaged.lerp_(current, share)

    def _critic_loss(self, batch: Batch, fake: Tensor, rng: np.random.Generator) -> Tensor:
        seen = diffaugment(torch.cat([batch.real, fake]) * 2 - 1, rng)
        loss = self.objective.critic(*self.critic(seen, batch.labels.repeat(2)).chunk(2))
        if weight := self.objective.gradient_penalty:
            mix = torch.from_numpy(rng.random(len(fake), np.float32)).to(fake.device)
            real, fake = seen.chunk(2)
            loss = loss + weight * gradient_penalty(lambda images: self.critic(images, batch.labels), real, fake, mix)
        return loss

    def _descend(self, name: str, loss: Tensor) -> None:
        self.optimizers[name].zero_grad()
        loss.backward(inputs=list(self.networks[name].parameters()))
        self.optimizers[name].step()

    def _save(self, path: Path) -> None:
        tensors = {f"networks/{key}": value for key, value in self.networks.state_dict().items()}
        for name, optimizer in self.optimizers.items():
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{name}/{index}/{key}": value for key, value in state.items()}
        draft = path.with_suffix(".draft")
        save_tensors(draft, tensors | {"losses": torch.tensor(self.losses)})
        draft.replace(path)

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


def save_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    save_file({key: value.detach().cpu().contiguous() for key, value in tensors.items()}, path)


def _collapse(sign: str, folder: Path) -> SynthgenError:
    return SynthgenError(
        f"The GAN collapsed: {sign}. Its samples and losses are in {folder}. "
        "Lower its learning_rate, or try another objective or seed."
    )
