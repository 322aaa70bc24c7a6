"""--device, and how many processes a GPU can take."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from synthgen.errors import InputError, SynthgenError

if TYPE_CHECKING:
    from synthgen.recipe.model import Recipe

AUTO = "auto"
_WORKER_BYTES = 2 << 30  # of a GPU's memory: a process's CUDA context, its networks and a batch


def checked_device(name: str, recipe: "Recipe | None" = None) -> str:
    """`name` if torch can use it, or the best device for `auto`. The CPU needs no check, and so no import."""
    if name == AUTO:
        has_driver = shutil.which("nvidia-smi")
        return "cuda" if has_driver and (not recipe or _uses_torch(recipe)) and not _fault("cuda") else "cpu"
    if name != "cpu" and (fault := _fault(name)):
        raise InputError(f"--device {name}: {fault:.200}. Use --device cpu.")
    return name


def most_workers(device: str, wanted: int) -> int:
    """Every worker opens CUDA for itself, so no more start than the GPU has room for."""
    if not device.startswith("cuda"):
        return wanted
    import torch

    torch.cuda.empty_cache()  # what a fit left
    free, _ = torch.cuda.mem_get_info(device)
    return max(1, min(wanted, free // _WORKER_BYTES))


@contextmanager
def gpu_memory_explained() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if (torch := sys.modules.get("torch")) and isinstance(error, torch.OutOfMemoryError):
            raise SynthgenError("The GPU's memory is full. Try again with fewer --workers, or --device cpu.") from None
        raise


def _fault(name: str) -> str | None:
    import torch

    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        return str(error).splitlines()[0]
    return None


def _uses_torch(recipe: "Recipe") -> bool:
    from synthgen.augment.fused import FUSED
    from synthgen.augment.pipeline import possible_operations

    used = {entry.augment for entries in recipe.splits.values() for entry in entries if entry.augment}
    operations = {operation.name for name in used for operation in possible_operations(recipe.augmentations[name])}
    return bool(operations - FUSED.keys()) or any(options.uses_torch for options in recipe.streams.values())
