"""The network that the reference segmenter and detector share, and the frames that it is given."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from synthgen.errors import InputError
from synthgen.pretrained import Backbone, Pretrained
from synthgen.sample import Pixels, Sample

STAGES = (1, 2, 3)
STRIDE = 4
_WIDTH = 48
_HEAD_SPEED = 2


class DenseNetwork(nn.Module):
    """RGB in 0..1 to maps of a quarter of its size, from the sum of a backbone's maps at three scales."""

    def __init__(self, backbone: Backbone, biases: Sequence[float]) -> None:
        super().__init__()
        self.backbone = backbone
        self.sides = nn.ModuleList(_block(channels, 1) for channels in backbone.channels)
        self.head = nn.Sequential(
            nn.ReLU(), _block(_WIDTH, 3), nn.ReLU(True), last := nn.Conv2d(_WIDTH, len(biases), 1)
        )
        last.bias = nn.Parameter(torch.tensor(biases))
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        *finer, merged = (side(maps) for side, maps in zip(self.sides, self.backbone(images), strict=True))
        for maps in reversed(finer):
            merged = maps + stretched(merged, maps.shape[2:])
        return stretched(self.head(merged), [math.ceil(length / STRIDE) for length in images.shape[2:]])


def _block(channels: int, kernel: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(channels, _WIDTH, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(_WIDTH))


def stretched(maps: Tensor, size: Sequence[int]) -> Tensor:
    return maps if maps.shape[2:] == tuple(size) else nn.functional.interpolate(maps, tuple(size), mode="bilinear")


@dataclass(frozen=True)
class Dense:
    """A reference model on a pretrained backbone."""

    pretrained: Pretrained
    classes: tuple[str, ...]
    side: int  # the height of a frame
    biases: tuple[float, ...]  # one for each output, at the start

    @property
    def name(self) -> str:
        return self.pretrained.name

    def network(self) -> nn.Module:
        backbone = self.pretrained.backbone(STAGES)
        # All that leads to the finest map stays as it is, which saves half of a step's time.
        backbone.eval()(torch.zeros(1, 3, 64, 64))[0].sum().backward()
        for parameter in backbone.parameters():
            parameter.requires_grad_(parameter.grad is None)
        backbone.zero_grad()
        return DenseNetwork(backbone, self.biases)

    def parameter_groups(self, network: nn.Module) -> list[tuple[list[nn.Parameter], float]]:
        named = [(name, parameter) for name, parameter in network.named_parameters() if parameter.requires_grad]
        return [
            ([parameter for name, parameter in named if name.startswith("backbone.")], 1),
            ([parameter for name, parameter in named if not name.startswith("backbone.")], _HEAD_SPEED),
        ]


def as_backbone(pretrained: Pretrained) -> Pretrained:
    if pretrained.architecture.startswith(("mobilenet", "efficientnet")):
        # Or timm keeps and runs their later stages too.
        arguments = {**pretrained.arguments, "feature_cfg": {"flatten_sequential": True}}
        pretrained = replace(pretrained, arguments=arguments)
    backbone = pretrained.backbone(STAGES).eval()
    with suppress(AssertionError, RuntimeError), torch.no_grad():
        if [maps.shape[1] for maps in backbone(torch.zeros(1, 3, 64, 96))] == backbone.channels:
            return pretrained
    raise InputError(f"{pretrained.name} gives no feature maps of frames of any size. Use a ResNet or a MobileNet.")


def at_height(sample: Sample, height: int) -> Sample:
    """Resized with its labels, in proportion."""
    old_height, old_width = sample.image.shape[:2]
    size = max(1, round(old_width * height / old_height)), height
    image = cv2.resize(sample.image, size, interpolation=cv2.INTER_AREA if height < old_height else cv2.INTER_LINEAR)
    mask, objects = sample.mask, sample.objects
    if mask is not None:
        mask = cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT)
    if objects is not None:
        scales = np.array([size[0] / old_width, height / old_height] * 2, np.float32)
        objects = replace(objects, boxes=objects.boxes * scales, instances=None)
    return replace(sample, image=image, mask=mask, objects=objects)


def window(pixels: Pixels, top: int, left: int, height: int, width: int, fill: int = 0) -> Pixels:
    """Filled where it passes the bottom or the right edge."""
    part = pixels[top : top + height, left : left + width]
    whole = np.full((height, width, *part.shape[2:]), fill, np.uint8)
    whole[: part.shape[0], : part.shape[1]] = part
    return whole
