"""Where a class goes in a scene, and at what size. Lengths are shares of the frame's height."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthgen.generators.canvas import Flags
from synthgen.generators.place.layout import ROWS, Layout
from synthgen.generators.place.regions import Box
from synthgen.generators.place.scene import is_ground
from synthgen.generators.streets import Role
from synthgen.sample import Floats

POLE = 3.2  # times the height of its sign

# What is believed before any example is seen, so that a class with few or none still goes somewhere sensible.
_BELIEFS = {
    Role.PERSON: {"size": -2.0, "size2": -1.0, "pavement": 2.0, "into_road": -2.0, "off_road": -0.5},
    Role.RIDER: {"size": -2.5, "size2": -1.0, "pavement": -4.0, "aside": -0.5, "into_road": 0.3, "off_road": -2.0},
    Role.SIGN: {"row2": -1.0, "aside2": -0.5, "off_road": -0.5},
    Role.OTHER: {"size": -1.5, "size2": -1.0, "off_road": -1.0},
}
_BELIEF_WEIGHT = 25.0  # in examples. A drive shows each object many times, so a few dozen say little.
_ALTERNATIVES = 200
# Perspective: a camera 1.5 m up sees a person 1.15 times as tall as their feet are below the horizon.
_STANDING_LAW, _STANDING_DOUBT = (1.15, 0.48, 0.7), (0.4, 0.1, 0.3)
_HANGING_LAW, _HANGING_DOUBT = (-3.0, 1.0, -1.0), (2.0, 2.0, 2.0)
_USUAL_SPREAD = {True: 0.1, False: 0.3}


class Spot(NamedTuple):
    """The middle of an object's lower edge, with x as a share of the width, and its height."""

    x: float
    y: float
    height: float

    @classmethod
    def of(cls, box: Box, frame: Box) -> "Spot":
        return cls((box.left + box.right) / 2 / frame.width, box.bottom / frame.height, box.height / frame.height)


Example = tuple[Layout, Spot]


@dataclass(frozen=True)
class Sizes:
    """What stands grows with its distance below the horizon, and what hangs towards the frame's sides and top."""

    stands: bool
    law: tuple[float, ...]
    spread: float = 0  # of log heights about the law
    extremes: tuple[float, float] = (0.05, 0.7)

    def at(self, x: Any, y: Any, ground_top: Any) -> Any:
        if self.stands:
            slope, horizon, follows_ground = self.law
            return slope * (y - horizon - follows_ground * (ground_top - 0.5))
        return np.exp(self.law[0] + self.law[1] * np.abs(x - 0.5) + self.law[2] * (y - 0.5))

    def explains(self, spot: Spot, ground_top: float, factor: float) -> bool:
        return bool(spot.height / factor < self.at(spot.x, spot.y, ground_top) < spot.height * factor)

    def rise(self, spots: Sequence[Spot], ground_top: float) -> float:
        """How much higher this frame's horizon is than usual, going by the whole objects in it."""
        misses = [(s.height - self.at(s.x, s.y, ground_top)) / self.law[0] for s in spots if self.stands]
        return float(np.median(misses).clip(-0.06, 0.06)) * len(misses) / (len(misses) + 1) if misses else 0

    @classmethod
    def fit(cls, examples: Sequence[Example], stands: bool) -> "Sizes":
        from scipy.optimize import least_squares

        belief, doubt = (_STANDING_LAW, _STANDING_DOUBT) if stands else (_HANGING_LAW, _HANGING_DOUBT)
        usual = _USUAL_SPREAD[stands]
        if not examples:
            return cls(stands, belief, usual, (0.05, 0.7) if stands else (0.02, 0.12))
        x, y, heights, tops = np.array([(*spot, layout.ground_top) for layout, spot in examples]).T

        def misses(law: Sequence[float]) -> NDArray[np.float64]:
            expected = cls(stands, tuple(law)).at(x, y, tops)
            return (expected - heights) / (np.abs(expected) + heights) * 2

        def costs(law: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.r_[misses(law.tolist()) / usual, (law - belief) / doubt]

        law = least_squares(costs, belief, loss="soft_l1").x.tolist()
        spread = 1.48 * float(np.median(np.r_[np.abs(misses(law)), [usual / 1.48] * 3]))
        low, high = np.percentile(heights, [2, 98]).tolist()
        slack = 1.1 + 2 / len(examples) ** 0.5
        return cls(stands, tuple(law), spread, (low / slack, min(high * slack * (1.3 if stands else 1), 0.9)))


@dataclass(frozen=True)
class Where:
    """A log-linear density over a layout's cells."""

    sizes: Sizes
    weights: dict[str, float]

    def chances(self, layout: Layout, rise: float, shortest: float, tallest: float) -> Floats:
        """Relative, for each cell. All are 0 where the frame has no plausible place."""
        heights, allowed = _open_cells(self.sizes, layout, rise)
        shortest = min(shortest, tallest / 2, self.sizes.extremes[1] / 2)
        if not (allowed := allowed & (heights >= shortest) & (heights <= tallest)).any():
            return np.zeros_like(heights)
        scores = np.sum([self.weights[name] * cue for name, cue in layout.cues(heights).items()], axis=0)
        return np.exp(np.where(allowed, scores - scores[allowed].max(), -np.inf))

    @classmethod
    def fit(
        cls, examples: Sequence[Example], sizes: Sizes, role: Role, blank: Layout, rng: np.random.Generator
    ) -> "Where":
        """Makes each real object's cell likelier than others of its frame. `blank` is any layout of the source."""
        from scipy.optimize import minimize
        from scipy.special import log_softmax

        names = list(blank.cues(_open_cells(sizes, blank, 0)[0]))
        belief = np.array([_BELIEFS.get(role, _BELIEFS[Role.OTHER]).get(name, 0) for name in names])
        choices = []
        for layout, spot in examples:
            heights, allowed = _open_cells(sizes, layout, 0)
            if allowed.any():
                own = min(int(spot.y * ROWS), ROWS - 1) * layout.columns + int(spot.x * layout.columns)
                cells = np.r_[own, rng.choice(np.flatnonzero(allowed), _ALTERNATIVES)]
                choices.append(np.stack([cue.ravel()[cells] for cue in layout.cues(heights).values()], axis=1))
        cues = np.array(choices, np.float64).reshape(len(choices), _ALTERNATIVES + 1, len(names))

        def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            odds, strayed = log_softmax(np.einsum("ecw,w->ec", cues, weights), axis=1), weights - belief
            slope = np.einsum("ec,ecw->w", np.exp(odds), cues) - cues[:, 0].sum(axis=0) + _BELIEF_WEIGHT * strayed
            return _BELIEF_WEIGHT / 2 * np.square(strayed).sum() - odds[:, 0].sum(), slope

        weights = minimize(loss, belief, jac=True, method="L-BFGS-B").x if choices else belief
        return cls(sizes, dict(zip(names, weights.round(4).tolist(), strict=True)))


def _open_cells(sizes: Sizes, layout: Layout, rise: float) -> tuple[Floats, Flags]:
    """The height of an object in each cell, and whether one can be there at all."""
    x, y = layout.centres()
    heights = sizes.at(x, y + rise, layout.ground_top).astype(np.float32)
    allowed = (heights >= sizes.extremes[0]) & (heights <= sizes.extremes[1])
    if layout.roles is not None:
        is_clear = np.isin(layout.roles, (Role.OTHER, Role.POLE, Role.WALL))
        allowed &= is_ground(layout.roles) if sizes.stands else is_clear
    if not sizes.stands:
        feet = ((y + POLE * heights) * ROWS).astype(int).clip(0, ROWS - 1)
        allowed &= (layout.road == 0) & (np.take_along_axis(layout.from_kerb, feet, axis=0) < heights / 2)
        allowed &= feet >= layout.road.any(axis=1).argmax() - 1  # or its pole would end in the air
    return heights, allowed
