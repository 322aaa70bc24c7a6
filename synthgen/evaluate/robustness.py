"""Attacks made afresh on each trained classifier, and training against them.

A stored example was aimed at another network, so it says little about how this one fares against an attacker.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from synthgen.errors import InputError
from synthgen.evaluate.arms import Arm
from synthgen.evaluate.held_out import HeldOut
from synthgen.evaluate.request import Request
from synthgen.evaluate.scores import Predictions
from synthgen.evaluate.significance import Flags
from synthgen.generators.adversarial.ascent import ascend, evaluating, misleading
from synthgen.generators.adversarial.options import FGSM, NOISE, PGD, PGD_STEPS, Adversarial
from synthgen.generators.adversarial.stream import with_sign_noise
from synthgen.learning.classification import Classification
from synthgen.learning.pool import Ids, Pool
from synthgen.learning.tasks import CLASSIFICATION
from synthgen.learning.tensors import infer
from synthgen.learning.trainer import Answers, Loss, Trainer
from synthgen.recipe.model import Recipe
from synthgen.sample import Pixels
from synthgen.seeds import rng_for

HARDENED = "hardened"
TRAINING_STEPS = 2  # of PGD


class Threat(NamedTuple):
    method: str
    epsilon: int

    def __str__(self) -> str:
        return f"fresh_{self.method}_{self.epsilon}"

    def made_of(
        self, images: Pixels, labels: Ids, network: nn.Module, steps: int, rng: np.random.Generator, device: str
    ) -> Pixels:
        """Whole levels, as a file would hold them."""
        if self.method == NOISE:
            return with_sign_noise(images, self.epsilon, rng)
        batch, target = torch.from_numpy(images).to(device), torch.from_numpy(labels).to(device)

        def loss_of(inputs: list[Tensor]) -> Tensor:
            return misleading(network(inputs[0].permute(0, 3, 1, 2)), target, self.method)

        with evaluating(network):
            return ascend([batch], loss_of, self.method, self.epsilon, steps, [rng])[0].cpu().numpy()


def epsilons_of(recipe: Recipe, request: Request) -> list[int]:
    own = [options.epsilon for options in recipe.streams.values() if isinstance(options, Adversarial)]
    return sorted(set(request.epsilons or own)) if request.task is CLASSIFICATION else []


def _is_perturbed(recipe: Recipe, stream: str) -> bool:
    return isinstance(recipe.streams[stream], Adversarial)


def with_hardened(arms: Mapping[str, Arm], recipe: Recipe, request: Request) -> dict[str, Arm]:
    """The last arm without stored perturbations is also trained against attacks."""
    bases = [arm for arm in arms.values() if not any(_is_perturbed(recipe, item.stream) for item in arm.ingredients)]
    if not (bases and (epsilons := epsilons_of(recipe, request))):
        return dict(arms)
    if HARDENED in arms:
        raise InputError(f"{recipe.path}: evaluate adds an arm '{HARDENED}' of its own. Rename the one under arms.")
    return {**arms, HARDENED: bases[-1]._replace(attacked_by=epsilons[-1])}


def hardening(epsilon: int, trainer: Trainer, network: nn.Module, rng: np.random.Generator) -> Loss:
    """Adversarial training: each batch is attacked on the network as it is at that step."""
    learner, pool, device = trainer.learner, trainer.train, trainer.device
    assert isinstance(learner, Classification)

    def loss(rows: Ids) -> Tensor:
        labels = pool.labels[rows]
        images = Threat(PGD, epsilon).made_of(learner.images(pool, rows), labels, network, TRAINING_STEPS, rng, device)
        return learner.loss_on(network, images, labels, device)

    return loss


@dataclass(frozen=True)
class Trial:
    """What each trained classifier meets besides the test set as it is."""

    threats: Sequence[Threat] = ()
    # Those to attack, by the start of the new ones' names.
    conditions: Mapping[str, Flags] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def apart(self, predictions: Predictions) -> tuple[Predictions, dict[str, Predictions]]:
        """Those on the test set as it is, and those under each threat, from the answers of `UnderAttack`."""

        def column(number: int) -> Predictions:
            return replace(predictions, by_arm={arm: own[..., number] for arm, own in predictions.by_arm.items()})

        return column(0) if self.threats else predictions, {
            f"{start}{threat}": column(number).on(rows)
            for start, rows in self.conditions.items()
            for number, threat in enumerate(self.threats, 1)
        }


def trial_of(recipe: Recipe, request: Request, test: HeldOut) -> Trial:
    if not (epsilons := epsilons_of(recipe, request)):
        return Trial()
    streams = [None if request.tests else recipe.streams[name] for name in test.streams]
    stored = [options if isinstance(options, Adversarial) else None for options in streams]
    is_clean = np.array([options is None for options in stored])
    clean = {name: rows for name, rows in test.conditions.items() if is_clean[rows].all()}
    if not clean:
        return Trial(notes=["No attack was made afresh: that takes test images that are not perturbed already."])
    covered = {Threat(NOISE, options.epsilon) for options in stored if options and options.method == NOISE}
    threats = [Threat(method, epsilon) for epsilon in epsilons for method in (NOISE, FGSM, PGD)]
    note = (
        "A stored attack was aimed at another network, and flatters every arm. fresh_fgsm and fresh_pgd are aimed at "
        f"each trained one, the latter in {PGD_STEPS} steps, and count an image as right only if it withstands them."
    )
    return Trial(
        [threat for threat in threats if threat not in covered],
        {f"{name}/" if len(clean) > 1 else "": rows for name, rows in clean.items()},
        [note],
    )


@dataclass(frozen=True)
class UnderAttack(Classification):
    """An answer is a class id for the image as it is, and one for each threat."""

    trial: Trial

    def answers(self, network: nn.Module, test: Pool, device: str) -> Answers:
        plain = super().answers(network, test, device)
        columns = [plain]
        is_clean = np.any([*self.trial.conditions.values()], axis=0)
        for threat in self.trial.threats:
            # An attacker leaves alone what is wrong already. PGD follows the FGSM of its own epsilon.
            found = (columns[-1] if threat.method == PGD else plain).copy()
            standing = np.flatnonzero(is_clean if threat.method == NOISE else is_clean & (found == test.labels))
            rng = rng_for("fresh", *threat)
            for start in range(0, len(standing), self.task.batch):
                rows = standing[start : start + self.task.batch]
                images = threat.made_of(self.images(test, rows), test.labels[rows], network, PGD_STEPS, rng, device)
                found[rows] = infer(network, images, device).argmax(1)
            columns.append(found)
        return np.stack(columns, axis=1)
