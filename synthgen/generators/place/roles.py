"""What a class is, going by the names that street datasets use."""

import re
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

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


PEOPLE = (Role.PERSON, Role.RIDER)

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


def role_of(name: str) -> Role:
    plain = re.sub("[^a-z]", "", name.rpartition("--")[2].casefold())  # Mapillary writes human--person
    return _ROLES.get(plain) or _ROLES.get(plain.removesuffix("s"), Role.OTHER)


def role_table(roles: Sequence[Role]) -> Pixels:
    """Each class id's role, for every id that a mask may hold."""
    return np.pad(np.array(roles, np.uint8), (0, max(0, 256 - len(roles))))
