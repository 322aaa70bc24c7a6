"""Whether two arms differ by more than the seeds and the choice of test photos explain."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

CONFIDENCE = 0.95
METHOD = (
    f"{CONFIDENCE:.0%} Welch t intervals over both seed noise and the test set's size, "
    "paired by photo, with the frames of one {} counted once"
)

Verdict = Literal["helps", "hurts", "noise", "untested"]
Flags = NDArray[np.bool_]
Scores = NDArray[np.bool_ | np.float64]  # by seed and test image, and their mean is the score


@dataclass(frozen=True)
class Difference:
    gain: float
    low: float | None
    high: float | None
    verdict: Verdict


def pseudo_values(score: Callable[[Flags], float], groups: NDArray[np.int64]) -> NDArray[np.float64]:
    """The jackknife's value for each image, by which a score that is no mean over images can be treated as one."""
    whole, values = score(np.ones(len(groups), bool)), np.zeros(len(groups))
    for group in np.unique(groups):
        others = groups != group
        if others.any():
            values[~others] = np.nan_to_num(whole - score(others)) * others.sum() / (~others).sum()
    return whole + values - values.mean()


def difference(arm: Scores, against: Scores, groups: NDArray[np.int64]) -> Difference:
    """`arm` less `against`. Images in one group are not independent. An `against` of one row is a fixed model."""
    by_image = arm.mean(0) - against.mean(0)
    gain = float(by_image.mean())
    group = np.unique(groups, return_inverse=True)[1]
    if len(arm) < 2 or not group.any():
        return Difference(gain, None, None, "untested")
    sums, sizes = np.bincount(group, by_image), np.bincount(group).astype(float)
    if arm.dtype == bool:
        # One made-up group for each side (after Bonett and Price), or a few photos that agree would look certain.
        sums, sizes = np.append(sums, [sizes.mean(), -sizes.mean()]), np.append(sizes, [sizes.mean()] * 2)
    centre, count = sums.sum() / sizes.sum(), len(sums)
    parts = [(count / (count - 1) * np.square(sums - centre * sizes).sum() / sizes.sum() ** 2, count - 1)]
    parts += [(runs.mean(1).var(ddof=1) / len(runs), len(runs) - 1) for runs in (arm, against) if len(runs) > 1]
    if (variance := sum(part for part, _ in parts)) < 1e-24:  # such as two detectors that find nothing
        return Difference(gain, None, None, "noise")
    freedom = variance**2 / sum(part**2 / own for part, own in parts)  # Satterthwaite
    margin = stdtrit(freedom, (1 + CONFIDENCE) / 2) * variance**0.5
    low, high = float(max(centre - margin, -1)), float(min(centre + margin, 1))
    return Difference(gain, low, high, "helps" if low > 0 else "hurts" if high < 0 else "noise")
