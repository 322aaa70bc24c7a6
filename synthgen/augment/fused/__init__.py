"""The operations that run on uint8 pixels with OpenCV, by their names in kornia."""

from synthgen.augment.fused import (
    bends,
    channels,
    colours,
    crops,
    filters,
    flips,
    lights,
    noises,
    precipitation,
    resizes,
    tones,
    warps,
)
from synthgen.augment.fused.operation import Fused

_FAMILIES = bends, channels, colours, crops, filters, flips, lights, noises, precipitation, resizes, tones, warps
FUSED: dict[str, Fused] = {name: fused for family in _FAMILIES for name, fused in family.FUSED.items()}
