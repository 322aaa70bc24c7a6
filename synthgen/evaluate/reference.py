"""The reference classifier: small enough to train many times on a CPU."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

_LAYERS = ((16, 1), (32, 2), (48, 2), (48, 1), (96, 2))  # channels, stride
_HIDDEN = 192


class _Standardise(nn.Module):
    """Signs are photographed in any light, so each image is scaled by its own mean and contrast."""

    def forward(self, images: Tensor) -> Tensor:
        centred = images - images.mean((1, 2, 3), keepdim=True)
        return centred / (centred.square().mean((1, 2, 3), keepdim=True).sqrt() + 0.02)


@dataclass(frozen=True)
class Reference:
    classes: tuple[str, ...]
    side: int
    name: str = "reference"

    def network(self) -> nn.Module:
        layers: list[nn.Module] = [_Standardise()]
        channels, side = 3, self.side
        for width, stride in _LAYERS:
            layers += [nn.Conv2d(channels, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width), nn.ReLU(True)]
            channels, side = width, side // stride
        # No global pooling: a left arrow and a right one differ in where things are.
        layers += [nn.Flatten(), nn.Linear(channels * side**2, _HIDDEN, bias=False), nn.BatchNorm1d(_HIDDEN)]
        layers += [nn.ReLU(True), nn.Dropout(0.2), nn.Linear(_HIDDEN, len(self.classes))]
        return nn.Sequential(*layers).to(memory_format=torch.channels_last)

    def parameter_groups(self, network: nn.Module) -> list[tuple[list[nn.Parameter], float]]:
        return [(list(network.parameters()), 1)]
