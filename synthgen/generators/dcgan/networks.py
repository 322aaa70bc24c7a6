"""The DCGAN. Its generator gets the class as a plate and cannot repaint it, so it cannot draw the wrong sign."""

import itertools
import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import interpolate
from torch.nn.utils.parametrizations import spectral_norm

from synthgen.generators.gan.tensors import as_tensor

_LATENT, _SETTINGS = 64, 14


def _widths(width: int, layers: int) -> list[int]:
    """From the layer with 4x4 maps outwards."""
    return [max(width * 8 >> layer, width // 2) for layer in range(layers)]


def _zeroed(layer: nn.Linear) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class Generator(nn.Module):
    """Noise becomes a background, a field of light, and camera settings.

    None of them depends on the class: a background that did would be a shortcut for any model trained on it.
    """

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        widths = _widths(width, int(math.log2(size)) - 2)
        self.project = nn.Sequential(
            nn.Linear(_LATENT, widths[0] * 16, bias=False),
            nn.Unflatten(1, (widths[0], 4, 4)),
            nn.BatchNorm2d(widths[0]),
            nn.ReLU(),
        )
        self.ups = nn.ModuleList(
            nn.Sequential(nn.ConvTranspose2d(a, b, 4, 2, 1, bias=False), nn.BatchNorm2d(b), nn.ReLU())
            for a, b in itertools.pairwise(widths)
        )
        self.tints = nn.ModuleList(nn.Conv2d(channels, 4, 1) for channels in widths)
        self.light = nn.Conv2d(widths[1], 1, 1)
        self.settings = nn.Sequential(nn.Linear(_LATENT, 128), nn.ReLU(), _zeroed(nn.Linear(128, _SETTINGS)))

    def forward(self, latent: Tensor, face: Tensor, alpha: Tensor, grain: Tensor) -> Tensor:
        side = face.shape[2]
        maps = list(itertools.accumulate(self.ups, lambda x, up: up(x), initial=self.project(latent)))
        # The settings start as plain noise and learn a correction, so they are varied from the first step.
        settings = (latent[:, :_SETTINGS] + 3 * self.settings(latent))[..., None, None]
        cast, scenery, rest = settings.split((3, 3, _SETTINGS - 6), dim=1)
        exposure, backlight, focus, streak, fade, veil, noise, curve = rest.split(1, dim=1)

        # Every scale paints, so a short fit already has large shapes and not one fine texture.
        painted = self.tints[0](maps[0])
        for tint, features in zip(self.tints[1:], maps[1:], strict=True):
            detail = tint(features) * (4 / features.shape[2]) ** 0.3
            painted = _enlarged(painted, features.shape[2]) + detail
        background = torch.tanh(painted[:, :1] + 0.2 * painted[:, 1:] + 0.1 * scenery + 0.2) + 1
        background = background * 0.5 * torch.exp(1.5 * torch.tanh(0.4 * backlight))
        light = torch.exp(0.6 * torch.tanh(self.light(maps[1])))
        face = torch.lerp(face, face.mean(1, keepdim=True), 0.6 * torch.sigmoid(fade - 1))
        face = face * _enlarged(light, side)
        scene = torch.lerp(_enlarged(background, side), face, alpha)

        softness = side / 64 * (0.35 + 2 * torch.sigmoid(focus - 0.8))
        stretch = torch.exp(0.5 * torch.tanh(0.4 * streak))
        blurred = _gaussians(softness / stretch, side) @ scene.square() @ _gaussians(softness * stretch, side).mT
        gain = torch.exp(3.8 * torch.sigmoid(exposure + 0.6) - 3 + 0.2 * torch.tanh(0.4 * cast))
        floor = 0.4 * torch.sigmoid(0.7 * veil - 1.8)
        shown = torch.exp(torch.log(blurred + 1e-4) * (0.33 + 0.5 * torch.sigmoid(curve)))
        grain = grain * (0.004 + 0.04 * gain.detach() * torch.sigmoid(noise - 0.5))
        return torch.addcmul(_enlarged(floor + grain, side), shown, gain * (1 - floor)).clamp(0, 1)


def generator_inputs(layers: NDArray[np.generic], rng: np.random.Generator, device: str) -> tuple[Tensor, ...]:
    """Fresh noise for posed RGBA plates."""
    count, size = layers.shape[:2]
    face, alpha = as_tensor(layers, device).split((3, 1), dim=1)
    latent = rng.standard_normal((count, _LATENT), np.float32)
    grain = rng.standard_normal((count, 3, size // 2, size // 2), np.float32)
    return torch.from_numpy(latent).to(device), face, alpha, torch.from_numpy(grain).to(device)


def _enlarged(maps: Tensor, side: int) -> Tensor:
    """Bilinear. With so few channels, two matrix products are several times faster than torch's own."""
    weights = interpolate(torch.eye(maps.shape[2], device=maps.device)[None], side, mode="linear")
    return weights.mT @ (maps @ weights[0])


def _gaussians(sigma: Tensor, length: int) -> Tensor:
    """One blur matrix an image, so that the blur's width has a gradient."""
    places = torch.arange(length, device=sigma.device)
    # The clamp keeps the weights clear of denormal numbers, which are slow.
    return (-0.5 * ((places[:, None] - places) / sigma).square()).clamp(min=-30).softmax(dim=-1)


class Critic(nn.Module):
    """Strided convolutions, conditioned on the class by projection (Miyato and Koyama, 2018).

    Spectral norm stands where the DCGAN has batch norm, which a gradient penalty cannot work with.
    """

    def __init__(self, size: int, width: int, classes: int) -> None:
        super().__init__()
        widths = [3, *reversed(_widths(width, int(math.log2(size)) - 2))]
        layers: list[nn.Module] = []
        for a, b in itertools.pairwise(widths):
            layers += [spectral_norm(nn.Conv2d(a, b, 4, 2, 1)), nn.LeakyReLU(0.2, inplace=True)]
        self.features = nn.Sequential(*layers)
        self.realness = nn.Conv2d(widths[-1], 1, 4)
        self.classes = nn.Embedding(classes, widths[-1])
        nn.init.zeros_(self.classes.weight)

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        features = self.features(images.contiguous(memory_format=torch.channels_last))
        return self.realness(features).flatten() + (features.mean((2, 3)) * self.classes(labels)).sum(1)
