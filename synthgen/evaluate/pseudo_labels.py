"""A teacher's labels for one domain's unlabelled frames.

A student learns nothing from its own answers, so they are first corrected by what the frames themselves show.
"""

import numpy as np
import torch
from torch import Tensor, nn

from synthgen.learning.dense import STRIDE, stretched
from synthgen.sample import Pixels

_REACHES, _PASSES = (1, 2, 4), 2
_LEVELS, _HUES = 12, 6
_COLOUR_POWER, _SHARPNESS = 0.5, 2


@torch.no_grad()
def pseudo_labels(teacher: nn.Module, images: Tensor, common: list[int], rng: np.random.Generator) -> Pixels:
    """Each pixel's class is drawn by its chance, so that doubt reaches the student as doubt.

    Only the `common` classes' shares are corrected, since smoothing and sharpening would erase small things.
    """
    half = nn.functional.avg_pool2d(images, 2, ceil_mode=True)
    colours, chances = (half + 0.03).log(), stretched(_two_views(teacher, images), half.shape[2:]).softmax(1)
    shares = torch.cat([_along_edges(*one) for one in zip(chances[:, common].split(1), colours.split(1), strict=True)])
    shares = (shares * _colour_evidence(shares, colours) ** _COLOUR_POWER).pow(_SHARPNESS) + 1e-20
    chances[:, common] = shares / shares.sum(1, keepdim=True) * chances[:, common].sum(1, keepdim=True)
    sums = chances.cumsum(1)
    draws = torch.from_numpy(rng.random(sums[:, -1:].shape, np.float32)).to(sums.device) * sums[:, -1:]
    labels = (sums[:, :-1] < draws).sum(1, keepdim=True).byte()
    return nn.functional.interpolate(labels, images.shape[2:])[:, 0].cpu().numpy()


def _two_views(teacher: nn.Module, images: Tensor) -> Tensor:
    """A shift by half of the coarsest stride gives a second opinion. A flip would confuse left with right."""
    shifted = teacher(nn.functional.pad(images, (2 * STRIDE, 0) * 2, mode="replicate"))
    return (teacher(images) + shifted[..., 2:, 2:]) / 2


def _along_edges(chances: Tensor, colours: Tensor) -> Tensor:
    """Averaged over neighbours of like colour, which moves outlines onto edges (Araslanov and Roth, 2020)."""
    (height, width), most = colours.shape[2:], max(_REACHES)
    steps = [(y * reach, x * reach) for reach in _REACHES for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y]

    def neighbours(maps: Tensor) -> list[Tensor]:
        padded = nn.functional.pad(maps, (most,) * 4, mode="replicate")
        return [padded[..., most + y : most + y + height, most + x : most + x + width] for y, x in steps]

    distances = torch.stack([(other - colours).abs().sum(1, keepdim=True) for other in neighbours(colours)])
    weights = (-distances / (0.3 * distances.mean(0) + 1e-4)).softmax(0)
    for _ in range(_PASSES):
        others, chances = neighbours(chances), torch.zeros_like(chances)
        for weight, other in zip(weights, others, strict=True):
            chances.addcmul_(weight, other)
    return chances


def _colour_evidence(chances: Tensor, colours: Tensor) -> Tensor:
    """How much commoner each pixel's colour is in each class than overall, across the domain.

    A cloud that passes for a tree has the colour of this domain's sky, and not that of its trees.
    """
    light = colours.mean(1)
    bins = ((light - light.min()) / (light.max() - light.min() + 1e-3) * _LEVELS).long()
    for hue in (colours[:, 0] - colours[:, 1], colours[:, 2] - colours[:, 1]):
        bins = bins * _HUES + ((hue - hue.mean()) / (hue.std() + 1e-3) + _HUES / 2).long().clamp(0, _HUES - 1)
    votes = chances.permute(0, 2, 3, 1).flatten(0, 2).square()
    counts = votes.new_full((_LEVELS * _HUES**2, chances.shape[1]), 1e-6).index_add_(0, bins.flatten(), votes)
    ratios = counts / counts.sum(0) / (counts.sum(1, keepdim=True) / counts.sum())
    return (ratios + 0.05)[bins].permute(0, 3, 1, 2)
