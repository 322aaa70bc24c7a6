"""Training the translation network with the three losses of Park et al. (2020)."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, instance_norm

from synthgen.component import Context
from synthgen.generators.gan.objectives import OBJECTIVES
from synthgen.generators.gan.tensors import as_tensor, on_device, save_tensors, starting_fit
from synthgen.generators.gan.trainer import Trainer, Turn
from synthgen.generators.hallucinate.look import SMALL, Look
from synthgen.generators.hallucinate.networks import WEIGHTS, Critics, Scenes, Translator
from synthgen.generators.hallucinate.sky import clouds
from synthgen.generators.hallucinate.transfer import Frame, toned_ground
from synthgen.pretrained import load_pretrained
from synthgen.sample import Pixels
from synthgen.seeds import rng_for

_BATCH, _RATE = 8, 5e-4
_SEMANTIC, _STYLE, _RESTRAINT = 15, 0.5, 0.5  # weights, beside the adversarial loss's 1
_OBJECTIVE = OBJECTIVES["non_saturating"]

Target = Mapping[int, Sequence[tuple[Pixels, Look]]]  # each domain's exemplars, at the small size


class _Batch(NamedTuple):
    scenes: Scenes
    sky: Tensor
    exemplars: Tensor
    fellows: Tensor  # other real images of the exemplars' domains


def train(frames: list[Frame], target: Target, features: str, steps: int, context: Context, folder: Path) -> None:
    with starting_fit(rng := rng_for(context.seed, "hallucinate")):
        game = _Game(frames, target, load_pretrained(features).backbone((2,)), context.device, rng)
    trainer = Trainer(game, _RATE, steps)
    with context.progress(f"Fitting {context.name}", steps) as advance:
        trainer.run(context.seed, folder, advance)
    save_tensors(folder / WEIGHTS, trainer.average.state_dict())


class _Game:
    def __init__(
        self, frames: list[Frame], target: Target, backbone: nn.Module, device: str, rng: np.random.Generator
    ) -> None:
        self._frames, self._target, self._device = frames, list(target.values()), device
        self.generator, self.critic = Translator(len(target)).to(device), on_device(Critics(len(target)), device)
        self._backbone = on_device(backbone, device).eval().requires_grad_(False)
        self._probe = self._draw(rng)

    def turns(self, rng: np.random.Generator) -> Iterator[Turn]:
        batch = self._draw(rng)
        fake, size = _translated(self.generator, batch)
        domains = batch.scenes.domain
        scores, styles = self.critic(torch.cat([batch.exemplars, batch.fellows, fake.detach()]), domains.repeat(3))
        exemplars, fellows, fakes = styles.chunk(3)
        # A domain's own images share a style. A fake does not, nor does a real image of another domain.
        strangers = fellows.roll(1, 0)[domains != domains.roll(1)], exemplars[domains != domains.roll(1)]
        unlike = torch.cat([self.critic.alike(fakes, exemplars), self.critic.alike(*strangers)])
        style = _OBJECTIVE.critic(self.critic.alike(fellows, exemplars), unlike)
        yield "critic", _OBJECTIVE.critic(*scores.split(2 * _BATCH)) + _STYLE * style

        scores, fakes = self.critic(fake, domains)
        style = _OBJECTIVE.generator(self.critic.alike(fakes, exemplars.detach()))
        semantic = 1 - cosine_similarity(self._meaning(fake), self._meaning(batch.scenes.source)).mean()
        yield "generator", _OBJECTIVE.generator(scores) + _STYLE * style + _SEMANTIC * semantic + _RESTRAINT * size

    def samples(self, generator: nn.Module) -> Tensor:
        """In rows: the sources, the training-free transfer, the network's result, and the exemplars."""
        batch, scenes = self._probe, self._probe.scenes
        untrained = torch.lerp(scenes.ground, batch.sky, scenes.matte)
        return torch.cat([scenes.source, untrained, _translated(generator, batch)[0], batch.exemplars])

    def _meaning(self, images: Tensor) -> Tensor:
        """Features less their style. Scoring against the masks would reward painting the labels into the image."""
        return instance_norm(self._backbone(instance_norm(images.clamp(0, 1)) * 0.225 + 0.45)[0])

    def _draw(self, rng: np.random.Generator) -> _Batch:
        frames = [self._frames[index] for index in rng.integers(len(self._frames), size=_BATCH)]
        domains = ((np.arange(_BATCH) + rng.integers(len(self._target))) % len(self._target)).tolist()
        exemplars, fellows = (
            [self._target[domain][rng.integers(len(self._target[domain]))] for domain in domains] for _ in range(2)
        )
        looks = [look for _, look in exemplars]
        grounds = [toned_ground(frame, look) for frame, look in zip(frames, looks, strict=True)]
        layers = (
            [clouds(look.sky, SMALL, rng) for look in looks],
            [image for image, _ in exemplars],
            [image[:, ::-1] for image, _ in fellows],
        )
        scenes = Scenes.of(frames, grounds, looks, domains, self._device)
        return _Batch(scenes, *(as_tensor(np.stack(layer), self._device) for layer in layers))


def _translated(generator: nn.Module, batch: _Batch) -> tuple[Tensor, Tensor]:
    correction, size = generator(batch.scenes)
    return torch.lerp(correction.of_batch(batch.scenes.ground), batch.sky, batch.scenes.matte), size
