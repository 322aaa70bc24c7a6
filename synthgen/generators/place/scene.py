"""What a frame's labels say about its space: the ground, what is in front of what, and which objects are whole."""

from collections.abc import Iterable
from functools import cached_property

import cv2
import numpy as np

from synthgen.generators.canvas import Flags, touching
from synthgen.generators.place.optics import Optics
from synthgen.generators.place.regions import Box, Region, frame_box, regions_of
from synthgen.generators.streets import GROUNDS, PEOPLE, Role
from synthgen.sample import Pixels, Sample

WIDEST_PERSON, _NARROWEST_PERSON, _WIDEST_HEAD = 0.6, 0.2, 0.24  # as shares of the height
_MOST_HIDDEN_OUTLINE = 0.12
_IS_GROUND = np.isin(range(len(Role)), GROUNDS)
_SLENDER = ((Role.PERSON, Role.BICYCLE), (Role.SIGN, Role.POLE))  # ranges of roles that hang together


def is_ground(roles: Pixels) -> Flags:
    return _IS_GROUND.take(roles)


class Scene:
    """`table` has each class's role, and `watched` the classes whose objects are looked for in the mask."""

    def __init__(self, sample: Sample, table: Pixels, watched: Iterable[int]) -> None:
        self.sample, self.table, self.frame = sample, table, frame_box(sample.image)
        self.roles: Pixels | None = None if sample.mask is None else cv2.LUT(sample.mask, table[:256])
        self.has_ground = self.roles is not None and bool(is_ground(table).any())
        self.regions = regions_of(sample, watched)

    @cached_property
    def optics(self) -> Optics:
        return Optics.of(self.sample.image)

    @cached_property
    def highest_ground(self) -> float:
        """A row, for frames without a mask. A vehicle's or a person's middle is hardly ever above the horizon."""
        boxes = (region.box for region in self.regions if self.table[region.label] in (*PEOPLE, Role.VEHICLE))
        return min(((box.top + box.bottom) / 2 for box in boxes if self.roles is None), default=0)

    def ground_share(self, box: Box) -> float:
        """1 where no mask can say."""
        if self.roles is None or not self.has_ground:
            return 1
        flags = is_ground(self.roles[(box & self.frame).at])
        return np.count_nonzero(flags) / max(flags.size, 1)

    def is_roadside(self, x: int, foot: int, reach: int) -> bool:
        if self.roles is None:
            return True
        near = self.roles[(Box(x, foot, x + 1, foot + 1).grown(reach) & self.frame).at]
        return bool(is_ground(near).any() and (near == Role.ROAD.value).mean() < 0.5)

    def in_front(self, window: Box, foot: int, has_room: bool = True) -> Flags:
        """The pixels of a window that are nearer than something that meets the ground at the row `foot`.

        Without `has_room` it may be rooted in a verge or a wall, so only vehicles and slender things count.
        """
        front = np.zeros((window.height, window.width), bool)
        if self.roles is not None and self.sample.mask is not None and self.has_ground and foot < self.frame.bottom:
            wider = window.grown(window.width // 2 + 2)
            around = Box(wider.left, window.top, wider.right, foot + 1) & self.frame
            if (lower := window & self.frame._replace(top=foot)).area and has_room:
                front[lower.within(window).at] = ~is_ground(self.roles[lower.at])
            if (both := around & window).area:
                reaching = _reaching_last_row(self.sample.mask[around.at], self.roles[around.at], has_room)
                front[both.within(window).at] = reaching[both.within(around).at]
        has_instances = self.sample.objects is not None and self.sample.objects.instances is not None
        for region in self.regions:
            if region.box.bottom > foot and region.box.meets(window):
                is_one = has_instances or self.roles is None or self.table[region.label] != Role.VEHICLE
                front |= region.over(window) & is_one
        return front

    def flaw(self, region: Region) -> str | None:
        """Why this is not one whole object."""
        box, role = region.box, self.table[region.label]
        if box.touches_edge_of(self.frame) or not box.area:
            return "truncated"
        if region.is_flawed:
            return "occluded"
        if role == Role.SIGN:
            return None if 0.4 < box.width / box.height < 1.6 else "merged"
        if role == Role.PERSON and box.width < _NARROWEST_PERSON * box.height:
            return "occluded"
        below = Box(box.left, box.bottom, box.right, box.bottom + 2 + box.height // 20)
        if self.ground_share(below) < 0.6 and not self.mount_of(region):
            return "occluded"
        if role in PEOPLE and not is_one_person(region, WIDEST_PERSON if role == Role.PERSON else 1.3):
            return "merged"
        return "occluded" if self._is_hidden(self.mount_of(region, joined=True) or region) else None

    def mount_of(self, rider: Region, joined: bool = False) -> Region | None:
        """A rider's bicycle, where that is a class of its own, or both `joined` as one region."""
        if self.table[rider.label] != Role.RIDER or rider.pixels is None:
            return None
        bicycles = (r for r in self.regions if self.table[r.label] == Role.BICYCLE and r.pixels is not None)
        bicycle = max(bicycles, key=lambda region: (region.box & rider.box).area, default=None)
        if bicycle is None or (bicycle.box & rider.box).area < 0.2 * rider.box.area:
            return None
        both = Box(*map(min, rider.box[:2], bicycle.box[:2]), *map(max, rider.box[2:], bicycle.box[2:]))
        if both.width > 1.3 * both.height or both.height > 1.5 * rider.box.height:
            return None
        return Region(rider.label, both, rider.over(both) | bicycle.over(both)) if joined else bicycle

    def _is_hidden(self, region: Region) -> bool:
        window = region.box.grown(2) & self.frame
        own = region.over(window)
        outline = cv2.dilate(own.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool) & ~own
        front = self.in_front(window, region.box.bottom + 1)
        return bool(front[outline].mean() > _MOST_HIDDEN_OUTLINE)


def _reaching_last_row(mask: Pixels, roles: Pixels, has_room: bool) -> Flags:
    """Whatever goes on down to the last row meets the ground no farther away than that."""
    solid = ~is_ground(roles[-1]) if has_room else roles[-1] == Role.VEHICLE.value
    if not solid.any() and has_room:
        return np.zeros(mask.shape, bool)
    # Column by column, because a row of parked cars or a wall is one piece that spans many distances.
    reaching = np.logical_and.accumulate((mask == mask[-1])[::-1])[::-1] & solid
    for first, last in _SLENDER:
        if (group := cv2.inRange(roles, first.value, last.value))[-1].any():
            pieces = cv2.connectedComponents(group)[1]
            reaching |= touching(pieces, pieces[-1])
    return reaching


def is_one_person(region: Region, widest: float = WIDEST_PERSON) -> bool:
    """Upright, in one piece, and with one head."""
    if region.box.width > widest * region.box.height:
        return False
    if region.pixels is None:
        return True
    head = Box.around(region.pixels[: max(1, region.box.height // 10)])
    areas = cv2.connectedComponentsWithStats(region.pixels.astype(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return bool(head.width <= _WIDEST_HEAD * region.box.height + 1 and areas.max() >= 0.9 * areas.sum())
