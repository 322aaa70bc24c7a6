"""A U-Net that retouches an image instead of redrawing it, and a critic of patches."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from synthgen.generators.translate.examples import HALVINGS


class Retoucher(nn.Module):
    """Gives each pixel a gain and an offset. They enlarge to any size, and move no edge away from its label."""

    def __init__(self, width: int) -> None:
        super().__init__()
        widths = [width * min(level + 1, 4) for level in range(HALVINGS)]
        self.down = nn.ModuleList(
            nn.Sequential(_layer(a, b, 4, 2), _layer(b, b)) for a, b in itertools.pairwise([4, *widths])
        )
        self.whole = _layer(widths[-1], widths[-1], 1)
        self.middle = nn.Sequential(_layer(widths[-1], widths[-1]), _layer(widths[-1], widths[-1]))
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in itertools.pairwise(widths))
        self.up = nn.ModuleList(_layer(a, a) for a in widths[:-1])
        self.head = nn.Conv2d(width, 6, 3, padding=1)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)  # it starts by changing nothing

    def retouch(self, images: Tensor, guides: Tensor) -> Tensor:
        """Three gains and three offsets, at half the images' size."""
        features = torch.cat([images * 4 - 2, guides], dim=1).contiguous(memory_format=torch.channels_last)
        skips = []
        for stage in self.down:
            skips.append(features := stage(features))
        features = features + self.middle(features + self.whole(features.mean((2, 3), keepdim=True)))
        for skip, narrow, up in reversed(list(zip(skips, self.narrow, self.up, strict=False))):
            features = up(skip + interpolate(narrow(features), scale_factor=2, mode="bilinear"))
        contrast, shift = (0.25 * self.head(features)).chunk(2, dim=1)
        return torch.cat([1 + contrast, shift - 0.5 * contrast], dim=1)

    def forward(self, images: Tensor, guides: Tensor) -> Tensor:
        gain, offset = interpolate(self.retouch(images, guides), scale_factor=2, mode="bilinear").chunk(2, dim=1)
        return torch.addcmul(offset, images, gain)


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
    return nn.Sequential(convolution, nn.LeakyReLU(0.2, inplace=True))
