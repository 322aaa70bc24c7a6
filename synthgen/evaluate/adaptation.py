"""Adapting a segmenter to unlabelled frames: a discriminator for each domain, self-training, or both."""

import copy
import math
from collections.abc import Collection
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from synthgen.errors import InputError
from synthgen.evaluate.pseudo_labels import pseudo_labels
from synthgen.evaluate.significance import Flags
from synthgen.generators.gan.objectives import OBJECTIVES
from synthgen.learning.dense import window
from synthgen.learning.pool import Ids, Pool
from synthgen.learning.segmentation import pixel_loss, strips
from synthgen.learning.tensors import as_input
from synthgen.learning.trainer import Trainer
from synthgen.sample import IGNORE, Pixels
from synthgen.seeds import rng_for

_WARM_UP = 0.1  # the share of the steps that use labels alone
_STRIPS = 3  # of real frames in a step, and as many again with labelled pixels pasted on
_ROUND_STEPS, _ROUND_FRAMES = 300, 64  # so many frames of each domain serve for so many steps
_AT_ONCE = 16  # frames that the teacher labels
_RARE, _SURVEYED = 0.02, 200  # a share of the pixels in so many masks
_ADVERSARIAL, _PSEUDO = 0.02, 0.5  # the losses' weights
_GAME = OBJECTIVES["non_saturating"]


class Discriminators(nn.Module):
    """One for each domain. It tells the outputs for that domain's real frames from those for its hallucinated ones."""

    def __init__(self, classes: int, domains: Collection[int], device: str) -> None:
        super().__init__()
        self.by_domain = {domain: _discriminator(classes).to(device) for domain in domains}
        self.members = nn.ModuleList(self.by_domain.values())
        self.optimiser = torch.optim.Adam(self.parameters(), 1e-3, (0.5, 0.99), fused=True)

    def play(self, labelled: Tensor, labelled_domains: Ids, real: Tensor, real_domains: Ids) -> Tensor:
        """Take a step on these logits, and return the segmenter's loss."""
        # Each pixel's terms of entropy (Vu et al., 2019) show doubt, which differs more by domain than answers do.
        labelled, real = (-logits.softmax(1) * logits.log_softmax(1) for logits in (labelled, real))
        shared = sorted({*labelled_domains.tolist()} & {*real_domains.tolist()})
        games = [(self.by_domain[k], labelled[labelled_domains == k], real[real_domains == k]) for k in shared]
        if not games:
            return real.new_zeros(())
        self.optimiser.zero_grad()
        torch.stack([_GAME.critic(judge(a.detach()), judge(b.detach())) for judge, a, b in games]).sum().backward()
        self.optimiser.step()
        return torch.stack([_GAME.generator(judge(b)) for judge, _, b in games]).mean()


def _discriminator(classes: int) -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(classes, 32, 3, 2, 1), nn.LeakyReLU(0.2)),
        *(nn.Conv2d(32, 64, 3, 2, 1), nn.LeakyReLU(0.2)),
        nn.Conv2d(64, 1, 3, 1, 1),
    )


class Adaptation:
    """The loss of each step in turn. Labelled batches are the same as without it, so that arms pair up."""

    def __init__(
        self,
        frames: Pool,
        discriminate: bool,
        teacher: Path | None,
        trainer: Trainer,
        network: nn.Module,
        rng: np.random.Generator,
    ) -> None:
        self.frames, self.trainer, self.network, self.labelled_rng = frames, trainer, network, rng
        self.rng, classes = rng_for("adapt", torch.initial_seed()), len(trainer.learner.model.classes)
        self.step = -1 - int(_WARM_UP * trainer.steps)
        # A domain that was withheld from hallucinating is withheld here too.
        self.domains: list[int] = np.intersect1d(frames.domains, trainer.train.domains).tolist()
        if not self.domains:
            raise InputError("The unlabelled frames share no domain with the train samples. Use one discover for both.")
        self.discriminators = Discriminators(classes, self.domains, trainer.device) if discriminate else None
        self.teacher = None
        if teacher:
            self.teacher = copy.deepcopy(network).eval()
            self.teacher.load_state_dict(load_file(teacher))
        # Of hallucinated samples only, since the rest of the pool depends on the other arms.
        rows = self.rng.choice(np.flatnonzero(np.isin(trainer.train.domains, self.domains)), _SURVEYED)
        pixels = np.sum([np.bincount(trainer.train.mask(row).ravel(), minlength=256)[:classes] for row in rows], 0)
        self.common: list[int] = np.flatnonzero(pixels >= min(_RARE * pixels.sum(), pixels.max())).tolist()
        self.round: dict[int, list[tuple[Pixels, Pixels]]] = {}

    def __call__(self, rows: Ids) -> Tensor:
        self.step += 1
        pool, device = self.trainer.train, self.trainer.device
        images, masks = strips([(pool.image(row), pool.mask(row)) for row in rows.tolist()], self.labelled_rng)
        if self.step >= 0 and self.step % _ROUND_STEPS == 0:
            self.round = {domain: self._guessed(domain) for domain in self.domains}
        hallucinated = np.flatnonzero(np.isin(pool.domains[rows], list(self.round)))
        if not len(hallucinated):
            return pixel_loss(self.network(as_input(images, device)), masks)

        partners = np.resize(hallucinated, _STRIPS)  # each meets real frames of its own domain
        domains = pool.domains[rows[partners]]
        real, guesses = self._real(domains)
        if self.teacher:
            mixed, mixed_guesses = self._real(domains)
            is_pasted = self._to_paste(masks[partners])
            mixed[is_pasted], mixed_guesses[is_pasted] = images[partners][is_pasted], IGNORE
            real, guesses = np.concatenate([real, mixed]), np.concatenate([guesses, mixed_guesses])
            unknown = np.full_like(masks[partners], IGNORE)
            masks = np.concatenate([masks, unknown, np.where(is_pasted, masks[partners], unknown)])
        logits = self.network(as_input(np.concatenate([images, real]), device))
        loss, of_real = pixel_loss(logits[: len(masks)], masks), logits[len(rows) :]
        if self.teacher:
            # The teacher's answers favour rare classes already.
            loss = loss + _PSEUDO * pixel_loss(of_real, guesses, balanced=False)
        if self.discriminators:
            game = self.discriminators.play(logits[: len(rows)], pool.domains[rows], of_real[:_STRIPS], domains)
            loss = loss + _ADVERSARIAL * game
        return loss

    def _real(self, domains: Ids) -> tuple[Pixels, Pixels]:
        return strips([self.round[k][self.rng.integers(len(self.round[k]))] for k in domains.tolist()], self.rng)

    def _to_paste(self, masks: Pixels) -> Flags:
        """Every rare class and half of the common ones, so that true labels meet real surroundings (ClassMix)."""
        chances = np.ones(256)
        chances[self.common], chances[IGNORE] = 0.5, 0
        return np.stack([(self.rng.random(256) < chances)[mask] for mask in masks])

    def _guessed(self, domain: int) -> list[tuple[Pixels, Pixels]]:
        """Some of a domain's frames at one width, with the teacher's labels if there is one."""
        rows = self.rng.permutation(np.flatnonzero(self.frames.domains == domain))[:_ROUND_FRAMES]
        heights, widths = self.frames.spans[rows, 1:].T
        size = int(heights[0]), min(int(np.quantile(widths, 0.25)), 2 * int(heights[0]))
        lefts = self.rng.integers(np.maximum(1, widths - size[1] + 1)).tolist()
        images = np.stack(
            [window(self.frames.image(row), 0, left, *size) for row, left in zip(rows, lefts, strict=True)]
        )
        labels = np.full(images.shape[:3], IGNORE, np.uint8)
        if self.teacher:
            parts = np.array_split(images, math.ceil(len(images) / _AT_ONCE))
            inputs = (as_input(part, self.trainer.device) for part in parts)
            labels = np.concatenate([pseudo_labels(self.teacher, part, self.common, self.rng) for part in inputs])
        return list(zip(images, labels, strict=True))
