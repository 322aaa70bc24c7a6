"""Digests of plain data, and the random generators derived from them."""

import hashlib

import numpy as np
import orjson


def digest(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts, option=orjson.OPT_NON_STR_KEYS)).hexdigest()


def rng_for(*parts: object) -> np.random.Generator:
    """The one way to draw randomness: name what it is for, starting with the recipe's seed."""
    return np.random.Generator(np.random.SFC64(int(digest(*parts), 16)))
