"""type: dcgan."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from synthgen.component import Context, StreamOptions
from synthgen.fields import Name
from synthgen.sample import Stream


@dataclass(frozen=True)
class Training:
    """All that decides the weights, besides the data and the seed."""

    size: int
    objective: str
    steps: int
    learning_rate: float
    width: int
    batch: int


# steps, width, batch
_PRESETS = {"draft": (200, 16, 32), "quick": (500, 16, 32), "standard": (1000, 16, 32), "thorough": (8000, 32, 64)}


class Dcgan(StreamOptions):
    """A class-conditional DCGAN that draws the scene, light and camera around a sign's plate."""

    endless: ClassVar[bool] = True
    uses_torch: ClassVar[bool] = True
    labels: ClassVar[frozenset[str]] = frozenset({"label"})
    input_keys: ClassVar[tuple[str, ...]] = ("train_on",)
    input_labels: ClassVar[frozenset[str]] = labels
    essential: ClassVar[str] = "train_on"

    train_on: Annotated[tuple[Name, ...], Field(min_length=1)]
    """Streams with classes to learn from, each with equal weight."""
    size: Literal[32, 64, 128] = 64
    """The images' width and height."""
    preset: Literal["draft", "quick", "standard", "thorough"] = "standard"
    """Training steps: draft 200, quick 500, standard 1,000, and thorough 8,000 with twice the width and batch."""
    objective: Literal["non_saturating", "hinge", "wgan_gp", "boundary_seeking"] = "non_saturating"
    """The adversarial loss."""
    steps: Annotated[int, Field(strict=True, ge=1, le=1_000_000)] | None = None
    """Training steps, in place of the preset's."""
    learning_rate: Annotated[float, Field(strict=True, gt=0, le=10)] = 3e-4
    """The generator's learning rate. The critic's is twice that."""

    def training(self) -> Training:
        steps, width, batch = _PRESETS[self.preset]
        return Training(self.size, self.objective, self.steps or steps, self.learning_rate, width, batch)

    def open(self, context: Context) -> Stream:
        from synthgen.generators.dcgan.stream import GeneratedSigns

        return GeneratedSigns(self.training(), context)
