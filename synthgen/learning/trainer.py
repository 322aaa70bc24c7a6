"""The one loop that trains a network on labels, whatever its task."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import save_model
from torch import Tensor, nn

from synthgen.component import Advance
from synthgen.errors import InputError
from synthgen.learning.pool import Ids, Pool, Shares
from synthgen.learning.tasks import Task
from synthgen.sample import Sample
from synthgen.seeds import rng_for, seeded

_WARM_UP = 0.15

Answers = NDArray[Any]  # by test image, in the task's own form
Loss = Callable[[Ids], Tensor]  # of the next batch, given as rows of the training pool


class Model(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def classes(self) -> tuple[str, ...]: ...
    @property
    def side(self) -> int: ...

    def network(self) -> nn.Module:
        """A network at its starting weights, which takes RGB in 0..1."""

    def parameter_groups(self, network: nn.Module) -> list[tuple[list[nn.Parameter], float]]:
        """The network's parameters, each group with its multiple of the learning rate."""


@dataclass(frozen=True)
class Learner(ABC):
    """All that differs between tasks."""

    task: ClassVar[Task]
    model: Model

    @abstractmethod
    def shrunk(self, sample: Sample) -> Sample:
        """As a pool keeps it."""

    def most_pooled(self, steps: int) -> int:
        """How many samples of one part of a pool are worth reading."""
        return steps * self.task.batch

    @abstractmethod
    def loss(self, network: nn.Module, pool: Pool, rng: np.random.Generator, device: str, rows: Ids) -> Tensor: ...

    @abstractmethod
    def answers(self, network: nn.Module, test: Pool, device: str) -> Answers: ...

    def saved_part(self, network: nn.Module) -> nn.Module:
        return network


@dataclass(frozen=True)
class Run:
    shares: Shares
    seed: int
    save_to: Path | None = None
    # In place of the learner's own loss.
    lesson: Callable[["Trainer", nn.Module, np.random.Generator], Loss] | None = None


@dataclass(frozen=True)
class Trainer:
    """All that a worker needs for any run. It augments nothing, so arms differ in their data alone."""

    learner: Learner
    train: Pool
    test: Pool
    steps: int
    learning_rate: float
    recipe_seed: int
    device: str

    def run(self, task: Run, advance: Advance) -> Answers:
        """What the trained network says of each test image."""
        learner, rng = self.learner, rng_for(self.recipe_seed, "evaluate", task.seed)
        with seeded(rng):
            network = learner.model.network().to(self.device)
            order = self.train.draw(task.shares, self.steps * learner.task.batch, rng)
            plain = partial(learner.loss, network, self.train, rng, self.device)
            loss = task.lesson(self, network, rng) if task.lesson else plain
            self._fit(network, loss, order.reshape(self.steps, -1), advance)
            answers = learner.answers(network, self.test, self.device)
        if task.save_to:
            save_model(learner.saved_part(network).cpu(), str(task.save_to))
        return answers

    def _fit(self, network: nn.Module, loss_of: Loss, batches: Ids, advance: Advance) -> None:
        groups = self.learner.model.parameter_groups(network)
        peaks = [{"params": parameters, "lr": self.learning_rate * multiple} for parameters, multiple in groups]
        optimiser = torch.optim.AdamW(peaks, weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, self._up_then_down)
        network.train()
        for step, rows in enumerate(batches):
            loss = loss_of(rows)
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
