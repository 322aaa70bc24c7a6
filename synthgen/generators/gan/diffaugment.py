"""Differentiable augmentation (Zhao et al., 2020): the critic cannot memorise images that keep changing."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad


def diffaugment(images: Tensor, rng: np.random.Generator) -> Tensor:
    """Colour, translation and cutout, for real and generated images alike. Nothing is mirrored."""
    count, _, height, width = images.shape
    colour = rng.uniform((-0.15, 0.7, 0.75), (0.15, 1.3, 1.25), (count, 3)).astype(np.float32)
    brightness, saturation, contrast = torch.from_numpy(colour.T[..., None, None, None]).to(images.device)
    grey = images.mean(1, keepdim=True)
    level = grey.mean((2, 3), keepdim=True)
    images = torch.addcmul(
        contrast * ((1 - saturation) * grey - level) + level + brightness, images, contrast * saturation
    )

    reach = height // 16
    top, left = rng.integers(2 * reach + 1, size=2).tolist()
    images = pad(images, (reach,) * 4)[..., top : top + height, left : left + width]

    kept = np.ones((count, 1, height, width), np.float32)
    for mask, (y, x) in zip(kept[::2], rng.integers((height, width), size=(count, 2)).tolist(), strict=False):
        mask[:, max(0, y - height // 6) : y + height // 6, max(0, x - width // 6) : x + width // 6] = 0
    return images * torch.from_numpy(kept).to(images.device)
