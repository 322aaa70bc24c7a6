"""The augmentation libraries, each from uint8 arrays to uint8 arrays. A transform is called without a Compose."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import albumentations
import kornia.augmentation
import numpy as np
import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

from synthgen.sample import Sample

Transform = Callable[[Sequence[Sample]], int]


def in_albumentations(*steps: tuple[str, Mapping[str, Any]], **extra: object) -> Transform:
    transforms = [getattr(albumentations, name)(**arguments, p=1) for name, arguments in steps]
    for transform in transforms:
        transform.set_random_seed(0)

    def run(samples: Sequence[Sample]) -> int:
        for sample in samples:
            data: dict[str, Any] = {"image": sample.image} | ({} if sample.mask is None else {"mask": sample.mask})
            for transform in transforms:
                data = transform(**data | extra)
            np.ascontiguousarray(data["image"])
        return len(samples)

    return run


def in_torchvision(name: str, arguments: Mapping[str, Any]) -> Transform:
    transform = getattr(v2, name)(**arguments)

    def run(samples: Sequence[Sample]) -> int:
        for sample in samples:
            masks = [] if sample.mask is None else [tv_tensors.Mask(sample.mask)]
            image, *_ = transform([torch.from_numpy(sample.image).permute(2, 0, 1), *masks])
            np.ascontiguousarray(image.permute(1, 2, 0).numpy())
        return len(samples)

    return run


def in_kornia(name: str, arguments: Mapping[str, Any]) -> Transform:
    """The images as one batch, which is how kornia is fastest."""
    given = {key: torch.tensor(value) if name == "RandomFisheye" else value for key, value in arguments.items()}
    module = getattr(kornia.augmentation, name)(**given, **({} if name == "PadTo" else {"p": 1}))

    @torch.no_grad()
    def run(samples: Sequence[Sample]) -> int:
        images = torch.from_numpy(np.stack([sample.image for sample in samples])).permute(0, 3, 1, 2).contiguous()
        (module(images / 255) * 255).round().clamp(0, 255).byte().permute(0, 2, 3, 1).contiguous()
        return len(samples)

    return run
