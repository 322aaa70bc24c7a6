"""A U-Net that retouches an image instead of redrawing it, and a critic of patches."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate

from synthgen.generators.translate.examples import UNKNOWN

_LEVELS = 4
_CUES = 8


class Retoucher(nn.Module):
    """Gives each pixel a gain and an offset. They enlarge to any size, and move no edge away from its label.

    It marks where to work, adjusts contrast and colour there, and blends in what lies around the marks. Built that way,
    it learns in minutes what a plain U-Net does not.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        widths = [width * (level + 1) for level in range(_LEVELS)]
        halvings = (nn.Sequential(_layer(a, b, 3, 2), _layer(b, b)) for a, b in itertools.pairwise(widths))
        self.down = nn.ModuleList([_layer(_CUES, width), *halvings])
        self.whole = nn.Conv2d(widths[-1], widths[-1], 1)
        self.middle = _layer(widths[-1], widths[-1])
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in itertools.pairwise(widths))
        self.up = nn.ModuleList(_layer(a, a) for a in widths[:-1])
        self.head = nn.Conv2d(width, 9, 1)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def retouch(self, images: Tensor, guides: Tensor) -> tuple[Tensor, Tensor]:
        """Three gains with three offsets, and the logit of where it works. All have half the images' size."""
        halved = avg_pool2d(images, 2)
        features, skips = _cues(images, halved, guides), []
        for stage in self.down:
            skips.append(features := stage(features))
        features = features + self.middle(features + self.whole(features.mean((2, 3), keepdim=True)))
        for skip, narrow, up in reversed(list(zip(skips, self.narrow, self.up, strict=False))):
            features = up(skip + _like(skip, narrow(features)))
        where, cover, reach, contrast, shift = self.head(features).split((1, 1, 1, 3, 3), dim=1)
        marks = where.sigmoid()
        near, far = (_surroundings(halved, marks.detach(), cell) for cell in (2, 8))
        cover = (2 * cover - 1).sigmoid()
        gain = 1 + marks * (contrast - cover)
        offset = marks * (shift - 0.5 * contrast + cover * torch.lerp(near, far, reach.sigmoid()))
        return torch.cat([gain, offset], dim=1), where

    def forward(self, images: Tensor, guides: Tensor) -> Tensor:
        return retouched(images, self.retouch(images, guides)[0])


def retouched(images: Tensor, retouch: Tensor) -> Tensor:
    gain, offset = _like(images, retouch).chunk(2, dim=1)
    return torch.addcmul(offset, images, gain)


def _cues(images: Tensor, halved: Tensor, guides: Tensor) -> Tensor:
    """Light, colour, sharpness and height in the frame, each near a mean of 0 and a deviation of 1."""
    fine, halved = images.detach().clamp(0, 1).mean(1, keepdim=True), halved.clamp(0, 1)
    sharpness = avg_pool2d((fine - avg_pool2d(fine, 3, 1, 1, count_include_pad=False)).abs(), 2)
    grey, (red, green, blue) = halved.mean(1, keepdim=True), halved.split(1, dim=1)
    cues = [
        3 * grey - 1.2,
        1.2 * (grey + 0.03).log() + 1.2,
        0.8 * (1.01 - grey).log() + 0.8,  # a burnt-out sky shows the faintest dirt
        6 * (red - blue) / (grey + 0.1),
        20 * (green - grey) / (grey + 0.1),
        (sharpness + 0.002).log() + 4.2,
        torch.linspace(-1.5, 1.5, grey.shape[2], device=grey.device)[:, None].expand_as(grey),
        4.5 * (avg_pool2d(guides, 2) - UNKNOWN / 255),
    ]
    return torch.cat(cues, dim=1).contiguous(memory_format=torch.channels_last)


def _surroundings(images: Tensor, marks: Tensor, cell: int) -> Tensor:
    """The mean colour of the unmarked pixels within about a cell of each pixel."""
    weights = (1 - marks) ** 3 + 1e-4
    sums = avg_pool2d(avg_pool2d(torch.cat([images * weights, weights], dim=1), cell, ceil_mode=True), 3, 1, 1)
    colours, totals = _like(images, sums).split((3, 1), dim=1)
    return colours / totals


def _like(model: Tensor, maps: Tensor) -> Tensor:
    return interpolate(maps, model.shape[2:], mode="bilinear")


def patch_critic(channels: int, width: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, width, 4, 4),
        nn.LeakyReLU(0.2, inplace=True),
        _layer(width, 2 * width, 4, 2),
        _layer(2 * width, 4 * width, 4, 2),
        nn.Conv2d(4 * width, 1, 3, padding=1),
    )


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2)
    nn.init.kaiming_normal_(convolution.weight, 0.5)
    return nn.Sequential(convolution, nn.LeakyReLU(0.1, inplace=True))
