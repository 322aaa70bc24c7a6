"""type: translate."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from synthgen.component import Context
from synthgen.fields import Name
from synthgen.generators.derived import Derived
from synthgen.sample import Stream

_PRESETS = {"draft": (400, 16, 6), "standard": (4000, 16, 6), "thorough": (40_000, 32, 12)}  # steps, width, batch
_CYCLE_COST = 4  # a step of CycleGAN runs this many times as many generators


@dataclass(frozen=True)
class Training:
    """All that decides the weights, besides the data and the seed."""

    paired: bool
    backward: bool  # only of pix2pix, since a CycleGAN learns both directions at once
    guided: bool  # the network is at times shown the soiling map
    size: int
    steps: int
    learning_rate: float
    width: int
    batch: int


class Translate(Derived):
    """Learns to turn the images of `train_on` into those of `target`, and does so to the images of `from`."""

    input_keys: ClassVar[tuple[str, ...]] = ("from", "train_on", "target")
    fitting_keys: ClassVar[tuple[str, ...]] = ("train_on", "target")
    needed_keys: ClassVar[tuple[str, ...]] = fitting_keys
    uses_torch: ClassVar[bool] = True

    train_on: Name
    """Images as they look before."""
    target: Name | None = None
    """Images as they should look after. The default is the clean twins of train_on."""
    method: Literal["cyclegan", "pix2pix"] | None = None
    """pix2pix pairs the files whose paths agree but for the suffix. The default is cyclegan, and pix2pix for twins."""
    direction: Literal["forward", "backward"] = "forward"
    """backward turns the look of target into that of train_on."""
    within: Literal["soiling"] | Annotated[tuple[Name, ...], Field(min_length=1)] | None = None
    """Change only the dirty pixels, or only those of these classes of the mask."""
    size: Annotated[int, Field(strict=True, ge=32, le=512)] = 160
    """The network sees images reduced to about this many pixels squared. Samples keep their own size."""
    preset: Literal["draft", "standard", "thorough"] = "standard"
    """400, 4,000 or 40,000 steps of pix2pix, or a quarter as many of CycleGAN. thorough doubles width and batch."""
    steps: Annotated[int, Field(strict=True, ge=1, le=1_000_000)] | None = None
    """Training steps, in place of the preset's."""
    learning_rate: Annotated[float, Field(strict=True, gt=0, le=10)] | None = None
    """The default is 0.002 for pix2pix and 0.0005 for cyclegan."""

    def training(self) -> Training:
        steps, width, batch = _PRESETS[self.preset]
        paired = self.method == "pix2pix" or (self.method is None and self.target is None)
        return Training(
            paired=paired,
            backward=paired and self.direction == "backward",
            guided=paired and "soiling" in self.received.get(self.train_on, ()),
            size=self.size,
            steps=self.steps or (steps if paired else steps // _CYCLE_COST),
            learning_rate=self.learning_rate or (2e-3 if paired else 5e-4),
            width=width,
            batch=batch,
        )

    def refusal(self) -> str | None:
        if self.target is None and "clean" not in self.received.get(self.train_on, {"clean"}):
            return f"'{self.train_on}' has no clean twins to learn from. Give its soil 'twin: true', or name a target."
        if self.target == self.train_on:
            return "train_on and target are the same stream, so there is nothing to learn."
        if self.within == "soiling" and "soiling" not in self.given:
            return f"'{self.source}' has no soiling map to stay within. Soil it first, or leave out 'within'."
        if isinstance(self.within, tuple) and "mask" not in self.given:
            return f"within names the classes of a mask, which '{self.source}' lacks."
        return None

    def open(self, context: Context) -> Stream:
        from synthgen.generators.translate.stream import Translated

        return Translated(self, context)
