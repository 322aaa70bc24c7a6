"""Nearest neighbours among unit vectors, in n log n time."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from synthgen.sample import Floats
from synthgen.seeds import rng_for

Indices = NDArray[np.intp]

_LEAF, _TREES = 2048, 8


def nearest_pairs(vectors: Floats, queries: Indices, targets: Indices, count: int, floor: float) -> Indices:
    """Rows of (query, target): each query's `count` nearest other targets whose cosine is over `floor`.

    Exact for small sets. Large ones are searched in the leaves of a forest of random projection trees.
    """
    is_query, is_target = (np.isin(np.arange(len(vectors)), chosen) for chosen in (queries, targets))
    found = np.zeros((len(vectors), count), np.intp)
    scores = np.full(found.shape, -np.inf, np.float32)
    if len(queries) * len(targets) <= _TREES * _LEAF * len(vectors):
        step = max(1, _LEAF**2 // max(1, len(targets)))
        blocks = ((queries[start : start + step], targets) for start in range(0, len(queries), step))
    else:
        rng, everything = rng_for("neighbours"), np.union1d(queries, targets)
        leaves = (leaf for _ in range(_TREES) for leaf in _leaves(vectors, everything, rng))
        blocks = ((leaf[is_query[leaf]], leaf[is_target[leaf]]) for leaf in leaves)
    for rows, columns in blocks:
        if not len(columns):
            continue
        cosines, along = vectors[rows] @ vectors[columns].T, np.arange(len(rows))
        cosines[rows[:, None] == columns] = -np.inf
        for _ in range(count):
            best = cosines.argmax(axis=1)
            score, target, worst = cosines[along, best], columns[best], scores[rows].argmin(axis=1)
            cosines[along, best] = -np.inf
            known = ((found[rows] == target[:, None]) & (scores[rows] > -np.inf)).any(axis=1)
            better = ~known & (score > scores[rows, worst])
            found[rows[better], worst[better]], scores[rows[better], worst[better]] = target[better], score[better]
    rows, slots = np.nonzero(scores > floor)
    return np.column_stack([rows, found[rows, slots]])


def _leaves(vectors: Floats, members: Indices, rng: np.random.Generator) -> Iterator[Indices]:
    if len(members) <= _LEAF:
        yield members
        return
    one, other = vectors[rng.choice(members, 2, replace=False)]
    for half in np.array_split(members[np.argsort(vectors[members] @ (one - other), kind="stable")], 2):
        yield from _leaves(vectors, half, rng)
