"""Adapting a segmenter to unlabelled frames: a discriminator for each domain, self-training, or both."""

import copy
from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from synthgen.evaluate.arms import DISCRIMINATORS, SELF_TRAINING
from synthgen.evaluate.dense import stretched, window
from synthgen.evaluate.pool import Ids, Pool
from synthgen.evaluate.segmentation import pixel_loss, strips
from synthgen.evaluate.training import Trainer, as_input
from synthgen.generators.gan.objectives import OBJECTIVES
from synthgen.sample import IGNORE, Pixels
from synthgen.seeds import rng_for

_WARM_UP = 0.35  # the share of the steps that use labels alone
_STRIPS = 6  # of unlabelled frames, in a step
_ROUND_STEPS, _ROUND_FRAMES = 40, 48
_DECAY = 0.93
_KEPT = 0.6  # of each class's pixels, the surest
_ADVERSARIAL, _PSEUDO = 0.02, 0.7
_MIXED = 0.5
_VIEWS = ((1, False), (1.25, True))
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
        self, frames: Pool, methods: Collection[str], trainer: Trainer, network: nn.Module, rng: np.random.Generator
    ) -> None:
        self.frames, self.trainer, self.network, self.labelled_rng = frames, trainer, network, rng
        self.rng = rng_for("adapt", torch.initial_seed())
        self.step, self.start = -1, int(_WARM_UP * trainer.steps)
        self.domains: list[int] = np.unique(frames.domains).tolist()
        self.discriminators = self.teacher = None
        if DISCRIMINATORS in methods:
            self.discriminators = Discriminators(len(trainer.learner.model.classes), self.domains, trainer.device)
        if SELF_TRAINING in methods:
            self.teacher = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(_DECAY), use_buffers=True)
        self.round: dict[int, list[tuple[Pixels, Pixels]]] = {}

    def __call__(self, rows: Ids) -> Tensor:
        self.step += 1
        pool, device = self.trainer.train, self.trainer.device
        images, masks = strips([(pool.image(row), pool.mask(row)) for row in rows.tolist()], self.labelled_rng)
        if self.teacher:
            self.teacher.update_parameters(self.network)
        if self.step < self.start:
            return pixel_loss(self.network(as_input(images, device)), masks)
        if (self.step - self.start) % _ROUND_STEPS == 0:
            self.round = {domain: self._labelled(domain) for domain in self.domains}
        domains = np.resize(self.rng.permutation(self.domains), _STRIPS)
        real, guesses = strips(
            [self.round[k][self.rng.integers(len(self.round[k]))] for k in domains.tolist()], self.rng
        )
        pure = _STRIPS - int(_MIXED * _STRIPS)
        if self.teacher:
            for place, donor in zip(range(pure, _STRIPS), self.rng.permutation(len(rows)), strict=False):
                pasted = (self.rng.random(256) < 0.5)[masks[donor]] & (masks[donor] != IGNORE)
                real[place][pasted], guesses[place][pasted] = images[donor][pasted], masks[donor][pasted]
        else:
            real = real[:pure]
        logits = self.network(as_input(np.concatenate([images, real]), device))
        of_labelled, of_real = logits[: len(rows)], logits[len(rows) :]
        loss = pixel_loss(of_labelled, masks)
        if self.teacher:
            loss = loss + _PSEUDO * pixel_loss(of_real, guesses)
        if self.discriminators:
            loss = loss + _ADVERSARIAL * self.discriminators.play(
                of_labelled, pool.domains[rows], of_real[:pure], domains[:pure]
            )
        return loss

    def _labelled(self, domain: int) -> list[tuple[Pixels, Pixels]]:
        rows = self.rng.permutation(np.flatnonzero(self.frames.domains == domain))
        frames = [self.frames.image(row) for row in rows[: max(4, _ROUND_FRAMES // len(self.domains))].tolist()]
        if not self.teacher:
            return [(frame, np.full(frame.shape[:2], IGNORE, np.uint8)) for frame in frames]
        width = min(int(np.quantile([frame.shape[1] for frame in frames], 0.25)), 2 * len(frames[0]))
        lefts = [int(self.rng.integers(max(1, frame.shape[1] - width + 1))) for frame in frames]
        images = np.stack(
            [window(frame, 0, left, len(frame), width) for frame, left in zip(frames, lefts, strict=True)]
        )
        return list(
            zip(images, _pseudo_labels(self.teacher.module, as_input(images, self.trainer.device)), strict=True)
        )


@torch.no_grad()
def _pseudo_labels(teacher: nn.Module, images: Tensor) -> Pixels:
    size, views = images.shape[2:], []
    for scale, own_statistics in _VIEWS:
        network = copy.deepcopy(teacher).train() if own_statistics else teacher.eval()
        views.append(network(stretched(images, [round(scale * length) for length in size])).softmax(1))
    chances = torch.stack([stretched(view, views[-1].shape[2:]) for view in views]).sum(0)
    best = [stretched(one[None], size)[0].max(0) for one in chances]
    sureness, labels = (torch.stack(part).cpu().numpy() for part in zip(*best, strict=True))
    bars = np.zeros(chances.shape[1])
    for label in np.unique(labels[:, ::4, ::4]):
        bars[label] = min(0.9 * len(views), np.quantile(sureness[:, ::4, ::4][labels[:, ::4, ::4] == label], 1 - _KEPT))
    return np.where(sureness >= bars[labels], labels, IGNORE).astype(np.uint8)
