"""type: sensor_faults. Each frame clean, with one sensor corrupted, and with all of them."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from synthgen.component import Context
from synthgen.generators.derived import Derived
from synthgen.sample import Stream

Fault = Literal["gaussian", "downsample"]
Variant = Literal["clean", "ssn_camera", "ssn_lidar", "asn"]

CLEAN: Variant = "clean"
NO_FAULT = "none"
SINGLE_SOURCE: tuple[Variant, ...] = ("ssn_camera", "ssn_lidar")
VARIANTS: tuple[Variant, ...] = (CLEAN, *SINGLE_SOURCE, "asn")


class SensorFaults(Derived):
    """Aligned variants of each frame with LiDAR, one sample each. The defaults are Kim and Ghosh's settings."""

    input_labels: ClassVar[frozenset[str]] = frozenset({"lidar"})
    needs_png: ClassVar[bool] = True  # JPEG would smooth the noise, and bleed into the zeroed rows

    faults: Annotated[tuple[Fault, ...], Field(min_length=1)] = ("gaussian", "downsample")
    """The faults to write, each with variants of its own. The clean frame is written once."""
    variants: Annotated[tuple[Variant, ...], Field(min_length=1)] = VARIANTS
    """Which to write: clean, one sensor corrupted (ssn_camera, ssn_lidar), or both (asn)."""
    level: Annotated[float, Field(strict=True, gt=0, le=10)] = 5
    """For gaussian: sigma is 0.15 x level x tau, where tau is 255 for pixels and 0.2 m for points."""
    keep_every: Annotated[int, Field(strict=True, ge=2, le=64)] = 4
    """For downsample: one LiDAR beam and one image row in this many is kept. The other rows become 0."""

    def open(self, context: Context) -> Stream:
        from synthgen.generators.faults.stream import FaultyFrames

        return FaultyFrames(self, context)
