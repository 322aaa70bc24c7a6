"""--device, and how many processes a GPU can take."""

import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from synthgen.errors import InputError, SynthgenError

AUTO = "auto"
_WORKER_BYTES = 2 << 30  # of a GPU's memory: a process's CUDA context, its networks and a batch


class Work(Protocol):
    @property
    def uses_torch(self) -> bool: ...


def checked_device(name: str, work: Work | None = None) -> str:
    """`name` if torch can use it, or the best device for `auto`. The CPU needs no check, and so no import."""
    if name == AUTO:
        has_driver = shutil.which("nvidia-smi")
        return "cuda" if has_driver and (not work or work.uses_torch) and not _fault("cuda") else "cpu"
    if not re.fullmatch(r"(cpu|cuda|mps|xpu|meta)(:[0-9]+)?", name):
        raise InputError(f"--device {name}: unknown device. Give cpu, cuda, cuda:1, mps, xpu or auto.")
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
