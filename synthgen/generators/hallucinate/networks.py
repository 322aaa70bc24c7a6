"""The translation network, and the critics that train it."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate, leaky_relu

from synthgen.generators.canvas import stretched
from synthgen.generators.gan.tensors import as_tensor
from synthgen.generators.hallucinate.look import LOOK_NUMBERS, Look, shrunk
from synthgen.generators.hallucinate.transfer import Frame
from synthgen.sample import Pixels

WEIGHTS = "weights.safetensors"
_WIDTH = 32
_DISTINCT_ROWS = 192
_MOST_LOG_GAIN, _MOST_LOG_TINT, _MOST_LOG_CONTRAST, _MOST_HAZE = 0.5, 0.1, 0.4, 0.25
_LEAST_CONTRAST = 0.75  # that all of those together leave, however the fit goes


class Scenes(NamedTuple):
    """The network's inputs, at the small size and from 0 to 1."""

    source: Tensor
    ground: Tensor  # the source through the exemplar's tone curves
    matte: Tensor
    look: Tensor  # the exemplar's numbers
    domain: Tensor

    @classmethod
    def of(
        cls, frames: list[Frame], grounds: list[Pixels], looks: list[Look], domains: list[int], device: str
    ) -> "Scenes":
        images = [frame.small for frame in frames], grounds, [frame.matte[..., None] for frame in frames]
        source, ground, matte = (as_tensor(np.stack(layer), device) for layer in images)
        numbers = torch.from_numpy(np.stack([look.numbers() for look in looks]) / 255).to(device)
        return cls(source, ground, matte, numbers, torch.tensor(domains, device=device))


class Correction(NamedTuple):
    """`ground ** contrast * gain + haze`. The two maps are too coarse to draw or to move anything."""

    contrast: Tensor
    gain: Tensor
    haze: Tensor

    def of_batch(self, ground: Tensor) -> Tensor:
        gain, haze = (interpolate(coarse, ground.shape[2:], mode="bilinear") for coarse in (self.gain, self.haze))
        return ground.clamp(min=1e-3) ** self.contrast * gain + haze

    def apply_to(self, ground: Pixels) -> None:
        """The maps are so smooth that a large frame's rows can share them."""
        step = max(1, len(ground) // _DISTINCT_ROWS)
        shape = math.ceil(len(ground) / step), ground.shape[1]
        gain, haze = (
            stretched(255 * coarse[0].permute(1, 2, 0).contiguous().cpu().numpy(), shape)
            for coarse in (self.gain, self.haze)
        )
        curve = np.linspace(0, 1, 256, dtype=np.float32) ** self.contrast.item()
        for rows in (ground[first::step] for first in range(step)):
            lit = cv2.LUT(rows, curve)
            lit *= gain[: len(rows)]
            cv2.add(lit, haze[: len(rows)], rows, dtype=cv2.CV_8U)


class Translator(nn.Module):
    """Corrects the training-free transfer, which is where it starts: local light and colour, contrast and haze."""

    def __init__(self, domains: int) -> None:
        super().__init__()
        self.domains = nn.Embedding(domains, _WIDTH)
        self.style = nn.Sequential(nn.Linear(LOOK_NUMBERS, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, _WIDTH))
        self.stem = nn.Conv2d(9, _WIDTH, 4, 2, 1, padding_mode="replicate")
        self.blocks = nn.ModuleList(nn.Conv2d(_WIDTH, _WIDTH, 3, padding=reach, dilation=reach) for reach in (1, 2, 4))
        self.modulations = nn.ModuleList(nn.Linear(2 * _WIDTH, 2 * _WIDTH) for _ in self.blocks)
        self.head = nn.Conv2d(_WIDTH, 6, 1)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def forward(self, scenes: Scenes) -> tuple[Correction, Tensor]:
        """Also the correction's size, from 0 to 1."""
        maps = avg_pool2d(torch.cat([scenes.source, scenes.ground, scenes.matte], 1), 4) * 2 - 1
        rows, columns = (torch.linspace(-1, 1, side, device=maps.device) for side in maps.shape[2:])
        places = torch.stack(torch.meshgrid(rows, columns.abs(), indexing="ij")).expand(len(maps), -1, -1, -1)
        maps = self.stem(torch.cat([maps, places], 1))
        style = self.style(scenes.look * 2 - 1) + self.domains(scenes.domain)
        for block, modulation in zip(self.blocks, self.modulations, strict=True):
            scale, shift = modulation(torch.cat([style, maps.mean((2, 3))], 1))[..., None, None].chunk(2, 1)
            maps = maps + block(leaky_relu(maps * (1 + scale) + shift, 0.2))
        raw = self.head(maps).tanh()
        light, tint, haze, contrast = raw.split((1, 3, 1, 1), 1)
        contrast = (_MOST_LOG_CONTRAST * contrast.mean((2, 3), keepdim=True)).exp()
        usual, air = scenes.look[:, :-3].reshape(len(raw), 2, -1, 3, 1, 1).mean(2).unbind(1)
        haze = _MOST_HAZE * haze * torch.where(haze > 0, 1, 0.1)  # a little may be taken away, so that it can learn
        gain = (_MOST_LOG_GAIN * light + _MOST_LOG_TINT * tint).exp() * (1 - haze)
        gain = torch.maximum(gain, _LEAST_CONTRAST / contrast) * (usual + 0.01) ** (1 - contrast)
        return Correction(contrast, gain, haze * air), raw.square().mean()


class FittedTranslator:
    def __init__(self, folder: Path, domains: int, device: str) -> None:
        torch.set_num_threads(1)
        self._network, self._device = Translator(domains), device
        self._network.load_state_dict(load_file(folder / WEIGHTS))
        self._network.to(device).eval()

    @torch.inference_mode()
    def correct(self, ground: Pixels, frame: Frame, look: Look, domain: int) -> None:
        correction, _ = self._network(Scenes.of([frame.shrunk], [shrunk(ground)], [look], [domain], self._device))
        correction.apply_to(ground)


class Critics(nn.Module):
    """One judges patches as real for their domain. The other judges whether two images share a style."""

    def __init__(self, domains: int) -> None:
        super().__init__()
        widths = (3, _WIDTH // 2, _WIDTH, 2 * _WIDTH)
        self.layers = nn.ModuleList(nn.Conv2d(widths[n], widths[n + 1], 4, 2) for n in range(3))
        self.patches = nn.Conv2d(widths[-1], domains, 1)
        self.pairs = nn.Sequential(nn.Linear(4 * sum(widths[1:]), 64), nn.LeakyReLU(0.2), nn.Linear(64, 1))

    def forward(self, images: Tensor, domains: Tensor) -> tuple[Tensor, Tensor]:
        """Each image's patch scores, and its style."""
        maps, style = (images.clamp(min=0) + 0.02).log() + 1.2, []  # in logarithms, dusk has as much contrast as day
        for layer in self.layers:
            maps = leaky_relu(layer(maps), 0.2)
            style += [maps.mean((2, 3)), (maps.var((2, 3)) + 1e-6).sqrt()]
        return self.patches(maps)[torch.arange(len(maps)), domains], torch.cat(style, 1)

    def alike(self, style: Tensor, other: Tensor) -> Tensor:
        return self.pairs(torch.cat([other, (style - other).abs()], 1))
