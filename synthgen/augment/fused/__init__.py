"""The operations that run on uint8 pixels with OpenCV, by their names in kornia."""

from synthgen.augment.fused import colours, crops, filters, flips, precipitation, resizes, warps
from synthgen.augment.fused.operation import Fused

FUSED: dict[str, Fused] = {
    name: fused
    for family in (colours, crops, filters, flips, precipitation, resizes, warps)
    for name, fused in family.FUSED.items()
}
