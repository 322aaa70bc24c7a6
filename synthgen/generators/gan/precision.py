"""Mixed precision for fits: convolutions in bfloat16, and weights, losses and all arithmetic on images in float32.

bfloat16 has float32's range, so no loss needs scaling, and a checkpoint is the same on every device.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn


def has_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)


def mix_precision(*networks: nn.Module) -> None:
    """Layer by layer, because under one autocast the games' `lerp`s would get tensors of two types, and refuse them."""
    for network in networks:
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                layer.forward = partial(_in_bfloat16, layer.forward)  # type: ignore[method-assign]


def _in_bfloat16(forward: Callable[[Tensor], Tensor], maps: Tensor) -> Tensor:
    with torch.autocast(maps.device.type, torch.bfloat16):
        return forward(maps).float()
