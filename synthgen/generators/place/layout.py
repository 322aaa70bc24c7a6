"""A frame as a coarse grid of cues to where things go."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from synthgen.generators.canvas import filled, touching
from synthgen.generators.place.regions import Region
from synthgen.generators.place.scene import Scene, is_ground
from synthgen.generators.streets import Role
from synthgen.sample import Floats, Pixels

ROWS, _MOST_COLUMNS = 60, 200
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Layout:
    """Lengths are shares of the frame's height."""

    colours: Pixels | None  # only without a mask, which says more
    roles: Pixels | None
    ground_top: float

    @classmethod
    def of(cls, scene: Scene, without: Sequence[Region] = ()) -> Self:
        """As if the objects in `without` were not there, so that a model cannot learn to look for them."""
        frame = scene.frame
        size = int(np.clip(round(ROWS * frame.width / frame.height), 4, _MOST_COLUMNS)), ROWS
        holes = np.zeros(size[::-1], np.uint8)
        for region in without:
            corners = (np.array(region.box) / (frame[2:] * 2) * (size * 2)).astype(int).tolist()
            cv2.rectangle(holes, corners[:2], corners[2:], 1, cv2.FILLED)
        if scene.roles is None:
            step = max(1, frame.height // (3 * ROWS))
            colours = cv2.resize(scene.sample.image[::step, ::step], size, interpolation=cv2.INTER_AREA)
            return cls(cv2.inpaint(colours, holes, 2, cv2.INPAINT_TELEA) if without else colours, None, 0.5)
        roles = cv2.resize(scene.roles, size, interpolation=cv2.INTER_NEAREST_EXACT)
        if without and not holes.all():
            roles, _ = filled(roles, holes)
        has_ground = is_ground(scene.roles[:, :: max(1, frame.width // 120)]).mean(axis=1) > 0.02
        return cls(None, roles, float(has_ground.argmax()) / frame.height)

    @property
    def columns(self) -> int:
        grid = self.colours if self.roles is None else self.roles
        assert grid is not None
        return grid.shape[1]

    def centres(self) -> tuple[Floats, Floats]:
        """Each cell's x as a share of the width, and its y."""
        y, x = np.indices((ROWS, self.columns), np.float32)
        return (x + 0.5) / self.columns, (y + 0.5) / ROWS

    def cues(self, heights: Floats) -> dict[str, Floats]:
        """Maps of about unit size, given the height that an object would have in each cell."""
        x, y = self.centres()
        size, aside = np.log(heights.clip(0.01) / 0.15), np.abs(x - 0.5) * 4
        cues = {"size": size, "size2": size**2, "right": 4 * x - 2, "aside": aside, "aside2": (aside - 1) ** 2}
        cues |= {"row": 8 * y - 4, "row2": (8 * y - 4) ** 2 / 2}
        off_kerb = np.log1p(3 * np.abs(self.from_kerb) / heights.clip(0.02))
        cues |= {"into_road": off_kerb * self.road, "off_road": off_kerb * (1 - self.road)}
        if self.roles is None:
            return cues | self._pixel_cues
        pavement, pole = ((self.roles == role.value).astype(np.float32) for role in (Role.PAVEMENT, Role.POLE))
        return cues | {"pavement": pavement, "by_pole": cv2.dilate(pole, _SQUARE)}

    @cached_property
    def road(self) -> Pixels:
        """1 on the road. Without a mask, that is the outline of what looks like the ground ahead and adjoins it."""
        if self.roles is not None:
            return (self.roles == Role.ROAD.value).astype(np.uint8)
        alike = cv2.morphologyEx((self._pixel_cues["road_like"] > 0.7).astype(np.uint8), cv2.MORPH_OPEN, _SQUARE)
        alike[: ROWS * 2 // 5] = 0
        pieces, road = cv2.connectedComponents(alike)[1], np.zeros_like(alike)
        if (points := cv2.findNonZero(touching(pieces, pieces[self._ahead]).view(np.uint8))) is not None:
            cv2.fillConvexPoly(road, cv2.convexHull(points), 1)
        return road

    @property
    def _ahead(self) -> tuple[slice, slice]:
        return slice(ROWS * 3 // 4, ROWS * 9 // 10), slice(self.columns * 2 // 5, self.columns * 3 // 5 + 1)

    @cached_property
    def _pixel_cues(self) -> dict[str, Floats]:
        assert self.colours is not None
        colours = np.log(self.colours.astype(np.float32) + 8)
        difference = colours - np.median(colours[self._ahead], axis=(0, 1))
        shade = difference.mean(axis=2)
        texture = cv2.blur(np.abs(cv2.Laplacian(shade, -1)), (3, 3))
        road = np.exp(-2 * shade**2 - 100 * difference.var(axis=2) - 2 * texture)
        return {
            "road_like": 2 * cv2.blur(road, (3, 3)),
            "texture": 2 * np.sqrt(texture.clip(0)),
            "texture_around": 3 * np.sqrt(cv2.blur(texture, (9, 9)).clip(0)),
            "bright": shade,
            "green": 8 * (difference[..., 1] - shade).clip(-0.2, 0.2),
        }

    @cached_property
    def from_kerb(self) -> Floats:
        """The distance from the road's edge, which is positive on the road."""
        inwards, outwards = (cv2.distanceTransform(side, cv2.DIST_L1, 3) for side in (self.road, 1 - self.road))
        return (inwards.clip(0, ROWS) - outwards.clip(0, ROWS)) / ROWS
