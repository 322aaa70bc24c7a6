"""Which laser measured each point. KITTI does not say, but stores its scans one beam's turn after another."""

import numpy as np
from numpy.typing import NDArray

from synthgen.sample import Floats

PLAUSIBLE_BEAMS = range(8, 130)
_JITTER = 0.01  # of a turn: a step back of up to this is noise, and a larger one is nearly a whole turn ahead


def beams_of(points: Floats) -> NDArray[np.int64] | None:
    """Each point's beam, from 0 for the first that is stored. None if the points are in another order."""
    if len(points) < PLAUSIBLE_BEAMS.start:
        return None
    bearings = np.arctan2(points[:, 1], points[:, 0], dtype=np.float64) / (2 * np.pi)  # in turns
    if np.median(np.diff(bearings)) < 0:  # a mirrored scan turns the other way
        bearings = -bearings
    # KITTI's turns start ahead, and some tools' behind. The last beam sees the ground all round, so it shows which.
    start = 0.5 if abs(bearings[-1]) > 0.25 else 0
    steps = (np.diff(bearings, prepend=start) + _JITTER) % 1 - _JITTER
    beams = np.maximum.accumulate(np.floor(np.cumsum(steps) + 1e-6).clip(0)).astype(np.int64)
    return beams if int(beams[-1]) + 1 in PLAUSIBLE_BEAMS else None
