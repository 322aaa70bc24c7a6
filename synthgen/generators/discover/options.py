"""type: discover."""

from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field

from synthgen.component import Context
from synthgen.fields import Weights, weights_paths
from synthgen.generators.derived import Derived
from synthgen.sample import Stream

FEATURES = "resnet18.a1_in1k"
MOST_DOMAINS = 64

Domains = Annotated[int, Field(strict=True, ge=1, le=MOST_DOMAINS)]


class Discover(Derived):
    """Sorts images into domains by their look. Each sample stays as it is, and its JSON names its domain."""

    uses_torch: ClassVar[bool] = True

    domains: Domains | None = None
    """How many. The default is the number from 2 to 8 that sets them apart best."""
    features: Weights = FEATURES
    """A pretrained network: a timm name, hf-hub:OWNER/NAME, or a folder with model.safetensors and config.json."""

    def paths(self) -> list[Path]:
        return weights_paths(self.features)

    def open(self, context: Context) -> Stream:
        from synthgen.generators.discover.stream import Discovered

        return Discovered(self, context)
