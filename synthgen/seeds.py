"""Digests of plain data, and the random generators derived from them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import orjson


def digest(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts, option=orjson.OPT_NON_STR_KEYS)).hexdigest()


def rng_for(*parts: object) -> np.random.Generator:
    """The one way to draw randomness: name what it is for, starting with the recipe's seed."""
    return np.random.Generator(np.random.SFC64(int(digest(*parts), 16)))


@contextmanager
def seeded(rng: np.random.Generator, threads: int = 1) -> Iterator[None]:
    """Inside this, what torch draws on any device depends on `rng` alone."""
    import torch

    torch.set_num_threads(threads)  # their number changes the last bits of a sum
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(2**32)))
        yield
