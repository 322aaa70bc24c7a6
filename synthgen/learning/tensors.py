"""Seeds and images on their way into torch."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from synthgen.sample import Floats, Pixels


@contextmanager
def seeded(rng: np.random.Generator, threads: int = 1) -> Iterator[None]:
    """Inside this, first weights and dropout depend on `rng` alone."""
    torch.set_num_threads(threads)  # their number changes the last bits of a sum
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(2**32)))
        yield


def as_input(images: Pixels, device: str) -> Tensor:
    """From 0 to 1, with channels still last in memory."""
    return torch.from_numpy(images).to(device).permute(0, 3, 1, 2) / 255


@torch.no_grad()
def infer(network: nn.Module, images: Pixels, device: str) -> Floats:
    return network.eval()(as_input(images, device)).cpu().numpy()
