"""Which images show the same thing, by their pixels."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.sample import Floats, Pixels
from synthgen.sources.neighbours import Indices, nearest_pairs

Looks = NDArray[np.void]  # about 1 kB an image

_SIDE, _MARGIN, _COARSE = 32, 2, 8
_LOOK = np.dtype([("grey", np.uint8, (_SIDE, _SIDE)), ("tint", np.uint8, (2, 2, 2)), ("layout", np.float32, 64)])
_CANDIDATES, _LEAST_COSINE = 4, 0.85
_NOISE = 1.0  # the squared grey levels that JPEG adds even to the darkest image


class _Difference(NamedTuple):
    """Between two aligned images."""

    grey: float  # as a share of their contrast
    detail: float  # of fine structure, whatever the exposure: 0 for the same, 1 for unrelated


def looks_of(images: Iterable[Pixels]) -> Looks:
    """All that comparing needs to keep of these RGB images."""
    return np.fromiter(map(_look, images), _LOOK)


def copies_between(queries: Looks, references: Looks) -> list[tuple[int, int]]:
    """(query, reference) for each query that is a copy or near-duplicate of a reference."""
    looks = np.concatenate([references, queries])
    first, offset = _first_identical(looks), len(references)
    distinct = np.unique(first)
    matches = {int(index): int(index) for index in distinct[distinct < offset]}
    for query, reference in _candidates(looks, distinct[distinct >= offset], distinct[distinct < offset]):
        if query not in matches and _is_copy(looks[query], looks[reference]):
            matches[query] = reference
    return [(query, matches[index]) for query, index in enumerate(first[offset:].tolist()) if index in matches]


def copies_within(looks: Looks) -> list[tuple[int, int]]:
    """Enough pairs to link each image with its copies and near-duplicates, lower index first."""
    first = _first_identical(looks)
    distinct = np.unique(first)
    pairs = {(min(pair), max(pair)) for pair in _candidates(looks, distinct, distinct)}
    identical = [(one, other) for other, one in enumerate(first.tolist()) if one != other]
    return sorted(identical + [(one, other) for one, other in pairs if _is_copy(looks[one], looks[other])])


def copies_across(looks: Looks, queries: Indices, targets: Indices) -> list[tuple[int, int]]:
    """The near-duplicates between two parts of a set, which closer neighbours can hide from `copies_within`."""
    return [(one, other) for one, other in _candidates(looks, queries, targets) if _is_copy(looks[one], looks[other])]


def is_retake(one: np.void, other: np.void) -> bool:
    """Whether these could be two shots of one scene. Too loose to search with: ask it of consecutive photos."""
    return one["layout"] @ other["layout"] > 0.5 and _same_tint(one, other) and _difference(one, other).detail < 0.33


def _look(image: Pixels) -> tuple[Pixels, Pixels, Floats]:
    small = cv2.cvtColor(cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2YCrCb)
    grey, tint = small[..., 0], cv2.resize(small, (2, 2), interpolation=cv2.INTER_AREA)[..., 1:]
    layout = cv2.resize(_blur(_log(grey), 1.6), (_COARSE, _COARSE), interpolation=cv2.INTER_AREA).ravel()
    layout -= layout.mean()
    return grey, tint, layout / (np.linalg.norm(layout) + 1e-6)


def _first_identical(looks: Looks) -> Indices:
    """A thousand copies of one image would otherwise crowd every other neighbour out."""
    seen: dict[bytes, int] = {}
    keys = (hashlib.sha256(look.tobytes()).digest() for look in looks)
    return np.array([seen.setdefault(key, index) for index, key in enumerate(keys)], np.intp)


def _candidates(looks: Looks, queries: Indices, targets: Indices) -> Iterable[tuple[int, int]]:
    pairs = nearest_pairs(np.ascontiguousarray(looks["layout"]), queries, targets, _CANDIDATES, _LEAST_COSINE)
    return ((int(query), int(target)) for query, target in pairs)


def _is_copy(one: np.void, other: np.void) -> bool:
    # Different signs of one class, on plain backgrounds, come as close as 0.13 in grey and 0.013 in detail.
    if not _same_tint(one, other):
        return False
    difference = _difference(one, other)
    return difference.detail < 0.008 or (difference.grey < 0.1 and difference.detail < 0.3)


def _same_tint(one: np.void, other: np.void) -> bool:
    return cv2.norm(one["tint"], other["tint"], cv2.NORM_INF) <= 16


def _difference(one: np.void, other: np.void) -> _Difference:
    inner = _blur(one["grey"].astype(np.float32), 0.8)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN].copy()
    whole = _blur(other["grey"].astype(np.float32), 0.8)
    warp = np.array([[1, 0, _MARGIN], [0, 1, _MARGIN]], np.float32)
    try:
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-4)
        _, warp = cv2.findTransformECC(inner, whole, warp, cv2.MOTION_AFFINE, until, None, 1)
    except cv2.error:  # how it says that nothing aligns them
        return _Difference(np.inf, 1)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    aligned = cv2.warpAffine(whole, warp, inner.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE).clip(0)
    error = max(0, cv2.norm(inner, aligned, cv2.NORM_L2SQR) / inner.size - _NOISE) ** 0.5
    return _Difference(error / (float(inner.std()) + 1e-6), 1 - float(_detail(inner) @ _detail(aligned)))


def _detail(grey: Floats) -> Floats:
    """Edges, scaled so that a faint background counts as much as a bold sign."""
    levels = _log(grey)
    edges = levels - _blur(levels, 1.5)
    edges /= np.sqrt(_blur(edges * edges, 1.5) + 1e-4)
    return edges.ravel() / (cv2.norm(edges) + 1e-6)


def _log(grey: Pixels | Floats) -> Floats:
    return np.log(grey + np.float32(8), dtype=np.float32)


def _blur(image: Floats, sigma: float) -> Floats:
    return cv2.GaussianBlur(image, (0, 0), sigma)
