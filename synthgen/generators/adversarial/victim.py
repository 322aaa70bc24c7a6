"""A classifier under attack, which sees images of any size resized to its square."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import orjson
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from synthgen.generators.adversarial.ascent import as_model_input, ascend, misleading
from synthgen.generators.adversarial.options import Adversarial
from synthgen.images import resized
from synthgen.learning.classification import Reference
from synthgen.pretrained import Pretrained
from synthgen.sample import Pixels

WEIGHTS, DESCRIPTION = "weights.safetensors", "model.json"
_LARGEST_BATCH, _BATCH_PIXELS = 32, 32 * 64 * 64


@dataclass(frozen=True)
class Victim:
    network: nn.Module  # takes RGB from 0 to 1
    classes: tuple[str, ...]
    side: int
    device: str

    @property
    def batch(self) -> int:
        """The most images in one call."""
        return max(1, min(_LARGEST_BATCH, _BATCH_PIXELS // self.side**2))

    @torch.no_grad()
    def answers(self, images: Sequence[Pixels]) -> list[str]:
        squares = [as_model_input(self._tensor(resized(image, self.side))) for image in images]
        return [self.classes[label] for label in self._logits(squares).argmax(1).tolist()]

    def attacked(
        self, images: Sequence[Pixels], names: Sequence[str], options: Adversarial, rngs: Sequence[np.random.Generator]
    ) -> list[Pixels]:
        """The gradient passes through the resizing, so the images keep their own size, and epsilon holds there."""
        labels = torch.tensor([self.classes.index(name) for name in names], device=self.device)

        def loss_of(inputs: list[Tensor]) -> Tensor:
            return misleading(self._logits([self._square(image) for image in inputs]), labels, options.method)

        found = ascend(list(map(self._tensor, images)), loss_of, options.method, options.epsilon, options.steps, rngs)
        return [image.permute(1, 2, 0).contiguous().cpu().numpy() for image in found]

    def _tensor(self, image: Pixels) -> Tensor:
        return torch.from_numpy(image.transpose(2, 0, 1).copy()).to(self.device)

    def _square(self, image: Tensor) -> Tensor:
        if image.shape[1:] == (self.side, self.side):
            return image
        down, across = (_resizing(length, self.side, self.device) for length in image.shape[1:])
        return down @ (image @ across.T)

    def _logits(self, squares: list[Tensor]) -> Tensor:
        """The batch is always full: its size changes the last bits, and so a sample would depend on its neighbours."""
        blanks = [torch.zeros_like(squares[0])] * (self.batch - len(squares))
        return self.network(torch.stack(squares + blanks).contiguous(memory_format=torch.channels_last))[: len(squares)]


@lru_cache(256)
def _resizing(length: int, side: int, device: str) -> Tensor:
    """What `resized` does along one axis, as a matrix: it is linear, so resizing the identity spells it out."""
    strips = [resized(np.eye(length, side, -start, np.float32), side) for start in range(0, length, side)]
    return torch.from_numpy(np.hstack(strips)[:, :length].copy()).to(device)


def load_victim(model: Path | str | Pretrained, device: str = "cpu") -> Victim:
    """From a fitted reference classifier's folder, or a user's weights."""
    if isinstance(model, Path | str):
        description = orjson.loads(Path(model, DESCRIPTION).read_bytes())
        classes, side = tuple(description["classes"]), description["side"]
        network = Reference(classes, side).network()
        network.load_state_dict(load_file(Path(model, WEIGHTS)))
    else:
        network, classes, side = model.network(), model.classes, model.side
    return Victim(network.to(device).eval().requires_grad_(False), classes, side, device)
