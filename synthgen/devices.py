"""--device, and torch's threads."""

from synthgen.errors import InputError


def checked_device(name: str) -> str:
    """`name` if torch can use it. The CPU needs no check, and so no import."""
    if name != "cpu":
        import torch

        try:
            torch.zeros(1, device=name).cpu()
        except (RuntimeError, AssertionError, ImportError) as error:
            raise InputError(f"--device {name}: {str(error).splitlines()[0]:.200}. Use --device cpu.") from None
    return name
