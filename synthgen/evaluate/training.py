"""Training a classifier on one arm with one seed, and asking it about the test set."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from safetensors.torch import save_model
from torch import Tensor, nn

from synthgen.component import Advance
from synthgen.errors import InputError
from synthgen.evaluate.pool import Ids, Pool
from synthgen.recipe.model import Ingredient
from synthgen.sample import Floats, Pixels
from synthgen.seeds import rng_for

BATCH = 32
_WARM_UP = 0.15


class Classifier(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def classes(self) -> tuple[str, ...]: ...
    @property
    def side(self) -> int: ...

    def network(self) -> nn.Module:
        """A network at its starting weights, from RGB in 0..1 to a logit for each class."""

    def parameter_groups(self, network: nn.Module) -> list[tuple[list[nn.Parameter], float]]:
        """The network's parameters, each group with its multiple of the learning rate."""


@dataclass(frozen=True)
class Run:
    shares: dict[Ingredient, int]
    seed: int
    save_to: Path | None = None


@dataclass(frozen=True)
class Trainer:
    """All that a worker needs for any run. It augments nothing, so arms differ in their data alone."""

    classifier: Classifier
    train: Pool
    test: Pool
    steps: int
    learning_rate: float
    recipe_seed: int
    device: str

    def run(self, task: Run, advance: Advance) -> Ids:
        """The class that the trained network gives each test image."""
        rng = rng_for(self.recipe_seed, "evaluate", task.seed)
        with repeatable(rng):
            network = self.classifier.network().to(self.device)
            order = self.train.draw(task.shares, self.steps * BATCH, rng)
            self._fit(network, order.reshape(self.steps, BATCH), advance)
            logits = outputs(network, self.test, np.arange(len(self.test.labels)), self.device)
            predictions = np.concatenate([batch.argmax(1) for batch in logits])
        if task.save_to:
            save_model(network.get_submodule("model").cpu(), str(task.save_to))
        return predictions

    def _fit(self, network: nn.Module, batches: Ids, advance: Advance) -> None:
        groups = self.classifier.parameter_groups(network)
        peaks = [{"params": parameters, "lr": self.learning_rate * multiple} for parameters, multiple in groups]
        optimiser = torch.optim.AdamW(peaks, weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, self._up_then_down)
        network.train()
        for step, rows in enumerate(batches):
            logits = network(as_input(self.train.images(rows), self.device))
            labels = torch.from_numpy(self.train.labels[rows]).to(self.device)
            loss = nn.functional.cross_entropy(logits, labels, label_smoothing=0.1)
            if not loss.isfinite():
                raise InputError(f"Training diverged at step {step + 1}. Give a smaller --learning-rate.")
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            advance(1)

    def _up_then_down(self, step: int) -> float:
        done = (step + 0.5) / self.steps
        return min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))


@contextmanager
def repeatable(rng: np.random.Generator) -> Iterator[None]:
    torch.set_num_threads(1)  # their number changes the last bits of a sum
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(2**32)))
        yield


def as_input(images: Pixels, device: str) -> Tensor:
    return torch.from_numpy(images).to(device).permute(0, 3, 1, 2).float() / 255


def infer(network: nn.Module, images: Pixels, device: str) -> Floats:
    with torch.no_grad():
        return network.eval()(as_input(images, device)).cpu().numpy()


def outputs(network: nn.Module, pool: Pool, rows: Ids, device: str) -> Iterator[Floats]:
    for start in range(0, len(rows), BATCH):
        yield infer(network, pool.images(rows[start : start + BATCH]), device)
