"""A sample's further members: their names in a shard, and what readers are told. `further.py` has their bytes."""

from collections.abc import Collection
from typing import NamedTuple

DEPTH_STEPS = 256  # to the metre, as in KITTI's depth maps


class Further(NamedTuple):
    extensions: tuple[str, ...]  # {} stands for the image's format
    words: str
    description: str  # for the card


# By their fields in Sample, which are also their names among a stream's labels.
FURTHER = {
    "soiling": Further(
        ("soiling.png",), "soiling maps", "`soiling.png` is 0 for clean, 1 for transparent dirt and 2 for opaque."
    ),
    "clean": Further(("clean.{}",), "clean twins", "`clean.png` or `clean.jpg` is the same image without its dirt."),
    "depth": Further(
        ("depth.png",),
        "depth maps",
        f"The 16-bit `depth.png` is metres along the camera's axis times {DEPTH_STEPS}, with 0 for unknown.",
    ),
    "lidar": Further(
        ("points.npy", "calib.txt"),
        "LiDAR scans",
        "`points.npy` has a float32 row a point: metres ahead, to the left and up, and reflectance. `calib.txt` is\n"
        "KITTI's calibration, where P2 is this image's. 3D boxes are `dimensions`, `location` and `rotation_y`.",
    ),
}
_SPELLINGS = [
    (label, [name.format(image_format) for name in further.extensions])
    for label, further in FURTHER.items()
    for image_format in ("jpg", "png")
]


def further_in(members: Collection[str]) -> dict[str, list[str]]:
    """The further labels that a sample with these extensions has, each with its own."""
    return {label: names for label, names in _SPELLINGS if all(name in members for name in names)}
