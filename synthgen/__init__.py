"""Synthetic training data for driving perception."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"
__all__ = ["Batch", "Item", "ShardDataset", "attack", "collate", "load"]

if TYPE_CHECKING:
    from synthgen.generators.adversarial.api import attack
    from synthgen.loading.dataset import ShardDataset, load
    from synthgen.loading.items import Batch, Item, collate
else:

    def __getattr__(name: str) -> object:
        """These need torch, which the command must not wait for."""
        if name not in __all__:
            raise AttributeError(f"module 'synthgen' has no attribute '{name}'")
        modules = {"ShardDataset": "loading.dataset", "load": "loading.dataset", "attack": "generators.adversarial.api"}
        return getattr(import_module(f"synthgen.{modules.get(name, 'loading.items')}"), name)
