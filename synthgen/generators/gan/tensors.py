"""Images and networks on their way to and from torch."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import save
from torch import Tensor

from synthgen.files import appearing_whole
from synthgen.sample import Pixels
from synthgen.seeds import seeded

Network = TypeVar("Network", bound=torch.nn.Module)

_FITTING_THREADS = 2  # fixed, because their number changes the last bits of the weights


def starting_fit(rng: np.random.Generator) -> AbstractContextManager[None]:
    """Make a fit's networks inside this, and their first weights depend on `rng` alone."""
    return seeded(rng, _FITTING_THREADS)


def on_device(network: Network, device: str) -> Network:
    return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def as_tensor(images: NDArray[np.generic], device: str) -> Tensor:
    """Images with channels last, as bytes or from 0 to 1."""
    tensor = torch.from_numpy(images).to(device).permute(0, 3, 1, 2).contiguous()
    return tensor / 255 if images.dtype == np.uint8 else tensor.float()


def as_pixels(images: Tensor) -> Pixels:
    return images.mul(255).round().clamp(0, 255).byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()


def save_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    # safetensors' own writer would report a full disk as something other than an OSError.
    with appearing_whole(path) as draft:
        draft.write_bytes(save({key: value.detach().cpu().contiguous() for key, value in tensors.items()}))
