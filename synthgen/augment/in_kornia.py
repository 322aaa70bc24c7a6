"""Runs an operation in kornia itself. Only a pipeline that needs this imports it, and with it torch."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import kornia.augmentation
import numpy as np
import torch

from synthgen.augment.catalogue import BENDING
from synthgen.augment.draft import Draft, UnfitImageError
from synthgen.augment.pipeline import Arguments, Operation
from synthgen.sample import Pixels

torch.set_num_threads(1)  # the build has a process on every core

PIXELS_A_CALL = 2**19  # bounds memory: some operations hold dozens of float copies of their input
# What makes a warp of pixel coordinates exact, and its outside recognisable.
TRACING = {"resample": "bilinear", "padding_mode": "zeros"}


def kornia_module(name: str, arguments: Arguments) -> Any:
    """kornia's operation, applied to every sample that it is given."""
    given = dict(arguments)
    if name == "RandomFisheye":
        given = {key: torch.tensor(value) for key, value in given.items()}
    if given.get("select_from"):
        given["select_from"] = list(given["select_from"])  # a tuple would index several dimensions
    return getattr(kornia.augmentation, name)(**given, p=1.0)


class KorniaOperation:
    def __init__(self, operation: Operation, device: str) -> None:
        self._name = operation.name
        self._arguments = dict(operation.arguments)
        self._device = torch.device(device)

    def __call__(self, drafts: list[Draft], rng: np.random.Generator) -> None:
        """The results stay on the device until `Draft.fetch`. No operation here changes an image's size."""
        for group in _equal_sizes(drafts):
            images = torch.stack([self._pixels(draft) for draft in group]).permute(0, 3, 1, 2).contiguous() / 255
            needs_origins = self._name in BENDING and any(m is not None for draft in group for m in draft.masks())
            images, origins = self._run(images, int(rng.integers(2**32)), needs_origins)
            pixels = (images * 255).nan_to_num().round().clamp(0, 255).byte().permute(0, 2, 3, 1).contiguous()
            for index, (draft, image) in enumerate(zip(group, pixels, strict=True)):
                draft.on_device = image
                if origins is not None:
                    draft.move_masks(partial(_followed, origins[index]))

    def _pixels(self, draft: Draft) -> torch.Tensor:
        return torch.from_numpy(draft.image.copy()).to(self._device) if draft.on_device is None else draft.on_device

    def _run(self, images: torch.Tensor, seed: int, needs_origins: bool) -> tuple[torch.Tensor, torch.Tensor | None]:
        # kornia takes no generator. It draws its parameters on the CPU, but some fields of noise on the device.
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            if images.is_cuda:
                torch.cuda.manual_seed_all(seed)
            try:
                module = kornia_module(self._name, self._arguments)
                parameters = module.forward_parameters(images.shape)
                result = module(images, params=parameters)
            except (MemoryError, torch.OutOfMemoryError):
                raise
            except Exception as failure:  # kornia's checks raise many types, among them plain Exception
                size = list(images.shape[2:])
                raise UnfitImageError(f"kornia cannot apply it to an image of {size}: {failure}") from failure
            return result, self._trace(images, parameters) if needs_origins else None

    def _trace(self, images: torch.Tensor, parameters: dict[str, torch.Tensor]) -> torch.Tensor:
        """Sends the row, the column and a one of every pixel through the same warp."""
        tracer = kornia_module(self._name, {key: TRACING.get(key, value) for key, value in self._arguments.items()})
        height, width = images.shape[2:]
        rows, columns = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
        grid = torch.stack([rows, columns, torch.ones_like(rows)]).to(images)
        return tracer(grid.expand_as(images).contiguous(), params=parameters).cpu()


def _followed(origins: torch.Tensor, mask: Pixels, none: int) -> Pixels:
    rows, columns, coverage = origins.numpy()
    inside = coverage > 0.5
    followed = np.full_like(mask, none)
    # At the rim a coordinate is blended with the zeros outside, by the same share as the one.
    row, column = (np.rint(axis[inside] / coverage[inside]).astype(np.intp) for axis in (rows, columns))
    followed[inside] = mask[row, column]
    return followed


def _equal_sizes(drafts: list[Draft]) -> Iterator[list[Draft]]:
    by_size: dict[tuple[int, ...], list[Draft]] = {}
    for draft in drafts:
        by_size.setdefault(draft.image.shape, []).append(draft)
    for (height, width, _), group in by_size.items():
        count = max(PIXELS_A_CALL // (height * width), 1)
        yield from (group[start : start + count] for start in range(0, len(group), count))
