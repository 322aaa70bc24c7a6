"""What any generator knows of streets: what a class is, going by the names that datasets use, and where the sky is."""

import re
from collections.abc import Sequence
from enum import IntEnum

import cv2
import numpy as np

from synthgen.generators.canvas import touching
from synthgen.sample import Pixels


class Role(IntEnum):
    OTHER = 0
    ROAD = 1
    PAVEMENT = 2
    PERSON = 3
    RIDER = 4
    BICYCLE = 5
    VEHICLE = 6
    SIGN = 7
    POLE = 8
    WALL = 9


PEOPLE, GROUNDS = (Role.PERSON, Role.RIDER), (Role.ROAD, Role.PAVEMENT)
SEE_THROUGH, SKY = 1, 2

_NAMES = {
    Role.ROAD: "road street roadway lane lanemarking roadmarking roadline lanemkgsdriv lanemkgsnondriv roadshoulder "
    "drivable drivablearea driveable asphalt crosswalk zebracrossing bikelane parking flat",
    Role.PAVEMENT: "pavement sidewalk footpath footway walkway pedestrianarea",
    Role.PERSON: "pedestrian person people human ped walker",
    Role.RIDER: "cyclist bicyclist rider biker bikerider",
    Role.BICYCLE: "bicycle bike",
    Role.VEHICLE: "car truck bus van vehicle motorcycle motorbike motor train tram trailer caravan suvpickuptruck "
    "truckbus motorcyclescooter",
    Role.SIGN: "sign trafficsign roadsign streetsign signsymbol stopsign "
    "prohibitory danger mandatory warning regulatory",
    Role.WALL: "building wall house facade construction",
    Role.POLE: "pole columnpole polegroup post utilitypole trafficlight",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_OFF_ROAD = {"ground", "terrain", "grass", "curb"}
_FOLIAGE = re.compile(r"tree|veget|foliage", re.IGNORECASE)  # masks are too coarse to show the sky between twigs
_LEAST_SKY = 0.01  # of the frame


def _last_part(name: str) -> str:
    return name.rpartition("--")[2].casefold()  # Mapillary writes human--person


def role_of(name: str) -> Role:
    plain = re.sub("[^a-z]", "", _last_part(name))
    return _ROLES.get(plain) or _ROLES.get(plain.removesuffix("s"), Role.OTHER)


def lies_flat(name: str) -> bool:
    return role_of(name) in GROUNDS or _last_part(name) in _OFF_ROAD


def role_table(roles: Sequence[Role]) -> Pixels:
    """Each class id's role, for every id that a mask may hold."""
    return np.pad(np.array(roles, np.uint8), (0, max(0, 256 - len(roles))))


def sky_table(classes: Sequence[str]) -> Pixels | None:
    """By class id: SKY, SEE_THROUGH or 0. None if no class is sky."""
    table = np.zeros(256, np.uint8)
    for label, name in enumerate(classes[:255]):
        if re.split(r"\W+|_", name)[-1].casefold() == "sky":
            table[label] = SKY
        elif _FOLIAGE.search(name):
            table[label] = SEE_THROUGH
    return table if SKY in table else None


def guess_sky(small: Pixels) -> Pixels:
    """1 for the bright regions that hang from the top edge. A night sky is not found, and needs no finding."""
    brightness = np.maximum.reduce(cv2.split(small))
    bright = cv2.threshold(brightness, 0, 1, cv2.THRESH_OTSU)[1]
    if (top := brightness[: len(small) // 8][bright[: len(small) // 8] > 0]).size:
        # Sunlit walls are bright too, but duller than the sky or rougher.
        roughness = cv2.morphologyEx(brightness, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        bright &= (brightness > 0.65 * np.median(top)) & (roughness < 40)
    bright[len(small) * 2 // 3 :] = 0
    regions = cv2.connectedComponents(bright, connectivity=4)[1]
    sky = touching(regions, regions[:2]).view(np.uint8)
    return sky if has_sky(sky) else np.zeros_like(sky)


def has_sky(sky: Pixels) -> bool:
    return cv2.countNonZero(sky) >= _LEAST_SKY * sky.size
