"""Images on their way into torch."""

import torch
from torch import Tensor, nn

from synthgen.sample import Floats, Pixels


def as_input(images: Pixels, device: str) -> Tensor:
    """From 0 to 1, with channels still last in memory."""
    return torch.from_numpy(images).to(device).permute(0, 3, 1, 2) / 255


@torch.no_grad()
def infer(network: nn.Module, images: Pixels, device: str) -> Floats:
    return network.eval()(as_input(images, device)).cpu().numpy()
