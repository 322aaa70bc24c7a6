"""Whether two arms differ by more than the seeds and the choice of test photos explain."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

CONFIDENCE = 0.95
METHOD = (
    f"{CONFIDENCE:.0%} Welch t intervals over both seed noise and the test set's size, "
    "paired by photo, with the frames of one track counted once"
)

Verdict = Literal["helps", "hurts", "noise", "untested"]
Scores = NDArray[np.bool_]  # by seed and test image


@dataclass(frozen=True)
class Difference:
    gain: float
    low: float | None
    high: float | None
    verdict: Verdict


def difference(arm: Scores, against: Scores, groups: NDArray[np.int64]) -> Difference:
    """`arm` less `against`. Images in one group are not independent. An `against` of one row is a fixed model."""
    by_image = arm.mean(0) - against.mean(0)
    gain = float(by_image.mean())
    group = np.unique(groups, return_inverse=True)[1]
    if len(arm) < 2 or not group.any():
        return Difference(gain, None, None, "untested")
    sums, sizes = np.bincount(group, by_image), np.bincount(group).astype(float)
    # One made-up group for each side (after Bonett and Price), or a few photos that agree would look certain.
    sums, sizes = np.append(sums, [sizes.mean(), -sizes.mean()]), np.append(sizes, [sizes.mean()] * 2)
    centre, count = sums.sum() / sizes.sum(), len(sums)
    parts = [(count / (count - 1) * np.square(sums - centre * sizes).sum() / sizes.sum() ** 2, count - 1)]
    parts += [(runs.mean(1).var(ddof=1) / len(runs), len(runs) - 1) for runs in (arm, against) if len(runs) > 1]
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / own for part, own in parts)  # Satterthwaite
    margin = stdtrit(freedom, (1 + CONFIDENCE) / 2) * variance**0.5
    low, high = float(max(centre - margin, -1)), float(min(centre + margin, 1))
    return Difference(gain, low, high, "helps" if low > 0 else "hurts" if high < 0 else "noise")
