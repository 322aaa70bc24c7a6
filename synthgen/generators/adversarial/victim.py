"""A classifier under attack, which sees images of any size resized to its square."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from synthgen.files import read_json
from synthgen.generators.adversarial.ascent import as_model_input, ascend, misleading
from synthgen.generators.adversarial.options import Adversarial
from synthgen.images import resized
from synthgen.learning.classification import Reference
from synthgen.pretrained import Pretrained
from synthgen.sample import Pixels

WEIGHTS, DESCRIPTION = "weights.safetensors", "model.json"
_PIXELS_AT_ONCE = 2_000_000  # an attack keeps several float copies of each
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

    def is_full(self, images: Sequence[Pixels]) -> bool:
        return len(images) >= self.batch or sum(image.size for image in images) >= 3 * _PIXELS_AT_ONCE

    @torch.no_grad()
    def answers(self, images: Sequence[Pixels]) -> list[str]:
        squares = [as_model_input(self._tensor(resized(image, self.side))) for image in images]
        return [self.classes[label] for label in self._logits(squares, images).argmax(1).tolist()]

    def attacked(
        self, images: Sequence[Pixels], names: Sequence[str], options: Adversarial, rngs: Sequence[np.random.Generator]
    ) -> list[Pixels]:
        """The gradient passes through the resizing, so the images keep their own size, and epsilon holds there."""
        labels = torch.tensor([self.classes.index(name) for name in names], device=self.device)

        def loss_of(inputs: list[Tensor]) -> Tensor:
            return misleading(self._logits([self._square(image) for image in inputs], images), labels, options.method)

        found = ascend(list(map(self._tensor, images)), loss_of, options.method, options.epsilon, options.steps, rngs)
        return [image.permute(1, 2, 0).contiguous().cpu().numpy() for image in found]

    def _tensor(self, image: Pixels) -> Tensor:
        return torch.from_numpy(image.transpose(2, 0, 1).copy()).to(self.device)

    def _square(self, image: Tensor) -> Tensor:
        if image.shape[1:] == (self.side, self.side):
            return image
        method = cv2.INTER_AREA if min(image.shape[1:]) >= self.side else cv2.INTER_CUBIC  # as `resized` chooses
        down, across = (_resizing(length, self.side, method, self.device) for length in image.shape[1:])
        return down @ (image @ across.T)

    def _logits(self, squares: Sequence[Tensor], images: Sequence[Pixels]) -> Tensor:
        """A batch's size changes the last bits, so it depends on each image alone, and blanks fill it."""
        sizes = [min(self.batch, 1 << (_PIXELS_AT_ONCE * 3 // image.size).bit_length()) for image in images]
        logits = {}
        for size in set(sizes):
            own = [square for square, its in zip(squares, sizes, strict=True) if its == size]
            batch = torch.stack(own + [torch.zeros_like(own[0])] * (size - len(own)))
            logits[size] = iter(self.network(batch.contiguous(memory_format=torch.channels_last)))
        return torch.stack([next(logits[size]) for size in sizes])


@lru_cache(256)
def _resizing(length: int, side: int, method: int, device: str) -> Tensor:
    """Resizing along one axis, as a matrix: it is linear, so resizing the identity spells it out."""
    identity = (np.eye(length, side, -start, np.float32) for start in range(0, length, side))
    strips = [cv2.resize(strip, (side, side), interpolation=method) for strip in identity]
    return torch.from_numpy(np.hstack(strips)[:, :length].copy()).to(device)


def load_victim(model: Path | str | Pretrained, device: str = "cpu") -> Victim:
    """From a fitted reference classifier's folder, or a user's weights."""
    if isinstance(model, Path | str):
        description = read_json(Path(model, DESCRIPTION))
        classes, side = tuple(description["classes"]), description["side"]
        network = Reference(classes, side).network()
        network.load_state_dict(load_file(Path(model, WEIGHTS)))
    else:
        network, classes, side = model.network(), model.classes, model.side
    return Victim(network.to(device).eval().requires_grad_(False), classes, side, device)
