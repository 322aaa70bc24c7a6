"""Runs an operation in kornia itself. Only a pipeline that needs this imports it, and with it torch."""

from collections.abc import Iterator

import kornia.augmentation
import numpy as np
import torch

from synthgen.augment.draft import Draft, UnfitImageError
from synthgen.augment.pipeline import Operation
from synthgen.seeds import seeded

PIXELS_A_CALL = 2**19  # bounds memory: some operations hold dozens of float copies of their input


class KorniaOperation:
    def __init__(self, operation: Operation, device: str) -> None:
        self._name = operation.name
        self._arguments = dict(operation.arguments)
        self._device = torch.device(device)

    def __call__(self, drafts: list[Draft], rng: np.random.Generator) -> None:
        """The results stay on the device until `Draft.fetch`. No operation here moves a pixel."""
        for group in _equal_sizes(drafts):
            images = torch.stack([self._pixels(draft) for draft in group]).permute(0, 3, 1, 2).contiguous() / 255
            images = self._run(images, rng)
            pixels = (images * 255).nan_to_num().round().clamp(0, 255).byte().permute(0, 2, 3, 1).contiguous()
            for draft, image in zip(group, pixels, strict=True):
                draft.on_device = image

    def _pixels(self, draft: Draft) -> torch.Tensor:
        return torch.from_numpy(draft.image.copy()).to(self._device) if draft.on_device is None else draft.on_device

    def _run(self, images: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
        with torch.no_grad(), seeded(rng):  # kornia takes no generator
            try:
                return getattr(kornia.augmentation, self._name)(**self._arguments, p=1.0)(images)
            except (MemoryError, torch.OutOfMemoryError):
                raise
            except Exception as failure:  # kornia's checks raise many types, among them plain Exception
                size = list(images.shape[2:])
                raise UnfitImageError(f"kornia cannot apply it to an image of {size}: {failure}") from failure


def _equal_sizes(drafts: list[Draft]) -> Iterator[list[Draft]]:
    by_size: dict[tuple[int, ...], list[Draft]] = {}
    for draft in drafts:
        by_size.setdefault(draft.image.shape, []).append(draft)
    for (height, width, _), group in by_size.items():
        count = max(PIXELS_A_CALL // (height * width), 1)
        yield from (group[start : start + count] for start in range(0, len(group), count))
