"""Distances between two sets of feature vectors, and the variety within one."""

import numpy as np
from numpy.typing import NDArray

Features = NDArray[np.float64]  # a row an image


def frechet_distance(one: Features, other: Features) -> float:
    """The squared Fréchet distance between the Gaussians fitted to each."""
    a, b = ((rows - rows.mean(0)) / np.sqrt(len(rows) - 1) for rows in (one, other))
    # With covariances A'A and B'B, the trace of their product's root is the nuclear norm of AB'.
    cross = np.linalg.norm(a @ b.T, "nuc")
    shift = np.square(one.mean(0) - other.mean(0)).sum()
    return max(0.0, float(shift + np.square(a).sum() + np.square(b).sum() - 2 * cross))


def kernel_distance(one: Features, other: Features) -> float:
    """The unbiased squared MMD under KID's cubic kernel. It can be slightly negative."""

    def kernel(a: Features, b: Features) -> Features:
        return (a @ b.T / a.shape[1] + 1) ** 3

    def within(rows: Features) -> float:
        gram = kernel(rows, rows)
        return (gram.sum() - gram.trace()) / (len(rows) * (len(rows) - 1))

    return float(within(one) + within(other) - 2 * kernel(one, other).mean())


def spread_within_classes(features: Features, labels: NDArray[np.str_]) -> float | None:
    """The pooled standard deviation about each class's mean, so that a stream of one image a class scores 0."""
    classes = [features[labels == name] for name in np.unique(labels)]
    freedom = len(features) - len(classes)
    return float(np.sqrt(sum(np.square(rows - rows.mean(0)).sum() for rows in classes) / freedom)) if freedom else None
