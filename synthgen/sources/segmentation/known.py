"""The classes, ids and colours that public datasets define."""

from dataclasses import replace

from synthgen.sample import IGNORE
from synthgen.sources.legend import Colour, Legend

_BLACK = (0, 0, 0)

# In labelId order. True marks the 19 classes of the benchmark, which are in trainId order too.
_CITYSCAPES: tuple[tuple[str, Colour, bool], ...] = (
    ("unlabeled", _BLACK, False),
    ("ego vehicle", _BLACK, False),
    ("rectification border", _BLACK, False),
    ("out of roi", _BLACK, False),
    ("static", _BLACK, False),
    ("dynamic", (111, 74, 0), False),
    ("ground", (81, 0, 81), False),
    ("road", (128, 64, 128), True),
    ("sidewalk", (244, 35, 232), True),
    ("parking", (250, 170, 160), False),
    ("rail track", (230, 150, 140), False),
    ("building", (70, 70, 70), True),
    ("wall", (102, 102, 156), True),
    ("fence", (190, 153, 153), True),
    ("guard rail", (180, 165, 180), False),
    ("bridge", (150, 100, 100), False),
    ("tunnel", (150, 120, 90), False),
    ("pole", (153, 153, 153), True),
    ("polegroup", (153, 153, 153), False),
    ("traffic light", (250, 170, 30), True),
    ("traffic sign", (220, 220, 0), True),
    ("vegetation", (107, 142, 35), True),
    ("terrain", (152, 251, 152), True),
    ("sky", (70, 130, 180), True),
    ("person", (220, 20, 60), True),
    ("rider", (255, 0, 0), True),
    ("car", (0, 0, 142), True),
    ("truck", (0, 0, 70), True),
    ("bus", (0, 60, 100), True),
    ("caravan", (0, 0, 90), False),
    ("trailer", (0, 0, 110), False),
    ("train", (0, 80, 100), True),
    ("motorcycle", (0, 0, 230), True),
    ("bicycle", (119, 11, 32), True),
)
FIRST_THING = 24  # from this labelId on, Cityscapes' classes have instances
_LICENCE_PLATE = 34  # GTA5's id for it

ALL_LABEL_IDS = Legend(
    names=tuple(name for name, _, _ in _CITYSCAPES),
    ids={IGNORE: None, _LICENCE_PLATE: None} | {number: row[0] for number, row in enumerate(_CITYSCAPES)},
    colours={(20, 20, 20): "static"} | {colour: name for name, colour, _ in reversed(_CITYSCAPES)},  # GTA5's static
    shared_colours={_LICENCE_PLATE: (0, 0, 142)} | {number: row[1] for number, row in enumerate(_CITYSCAPES)},
)
LABEL_IDS = ALL_LABEL_IDS.without(name for name, _, is_scored in _CITYSCAPES if not is_scored)
# Some tools write void as 19.
TRAIN_IDS = replace(LABEL_IDS, ids={IGNORE: None, 19: None} | dict(enumerate(LABEL_IDS.names)), shared_colours={})

CAMVID_IDS = Legend.listing(
    ("sky", "building", "pole", "road", "pavement", "tree", "sign", "fence", "car", "pedestrian", "cyclist")
).ignoring(11)
CAMVID_COLOURS = Legend.of(
    {
        "Animal": (64, 128, 64),
        "Archway": (192, 0, 128),
        "Bicyclist": (0, 128, 192),
        "Bridge": (0, 128, 64),
        "Building": (128, 0, 0),
        "Car": (64, 0, 128),
        "CartLuggagePram": (64, 0, 192),
        "Child": (192, 128, 64),
        "Column_Pole": (192, 192, 128),
        "Fence": (64, 64, 128),
        "LaneMkgsDriv": (128, 0, 192),
        "LaneMkgsNonDriv": (192, 0, 64),
        "Misc_Text": (128, 128, 64),
        "MotorcycleScooter": (192, 0, 192),
        "OtherMoving": (128, 64, 64),
        "ParkingBlock": (64, 192, 128),
        "Pedestrian": (64, 64, 0),
        "Road": (128, 64, 128),
        "RoadShoulder": (128, 128, 192),
        "Sidewalk": (0, 0, 192),
        "SignSymbol": (192, 128, 128),
        "Sky": (128, 128, 128),
        "SUVPickupTruck": (64, 128, 192),
        "TrafficCone": (0, 0, 64),
        "TrafficLight": (0, 64, 64),
        "Train": (192, 64, 128),
        "Tree": (128, 128, 0),
        "Truck_Bus": (192, 128, 192),
        "Tunnel": (64, 0, 64),
        "VegetationMisc": (192, 192, 0),
        "Void": _BLACK,
        "Wall": (64, 192, 0),
    }
).without(["Void"])


def _synthia(names: str, colours: dict[Colour, str | None]) -> Legend:
    """`names` in id order from 1, with - for an unused id. Those that Cityscapes has too are spelt as there."""
    ids = {number: name for number, name in enumerate(names.split(", "), 1) if name != "-"}
    return Legend(tuple(ids.values()), {0: None, IGNORE: None, **ids}, {_BLACK: None, **colours}, is_in_red=True)


_STREET = "sky, building, road, sidewalk, fence, vegetation, pole, car, traffic sign, person, bicycle"
SYNTHIA_SEQUENCES = _synthia(
    f"{_STREET}, lane marking, -, -, traffic light",
    {
        (128, 128, 128): "sky",
        (128, 0, 0): "building",
        (128, 64, 128): "road",
        (0, 0, 192): "sidewalk",
        (64, 64, 128): "fence",
        (128, 128, 0): "vegetation",
        (192, 192, 128): "pole",
        (64, 0, 128): "car",
        (192, 128, 128): "traffic sign",
        (64, 64, 0): "person",
        (0, 128, 192): "bicycle",
        (0, 172, 0): "lane marking",
        (0, 175, 0): "lane marking",
        (0, 128, 128): "traffic light",
    },
)
SYNTHIA_CITYSCAPES = _synthia(
    f"{_STREET}, motorcycle, parking, road work, traffic light, terrain, rider, truck, bus, train, wall, lane marking",
    {},  # its colour masks draw walls and lane markings alike
)
SYNTHIA_SF = _synthia(
    ", ".join([*LABEL_IDS.names, "lane marking", "other", "road work"]),
    {
        **{colour: name for colour, name in LABEL_IDS.colours.items() if name},
        (119, 11, 31): "bicycle",
        (157, 234, 50): "lane marking",
        (72, 0, 98): "other",
        (167, 106, 29): "road work",
    },
)
