"""type: hallucinate."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from synthgen.component import Context
from synthgen.fields import Name, Weights, as_list, weights_paths
from synthgen.generators.derived import Derived
from synthgen.generators.discover.options import FEATURES, Domains
from synthgen.sample import Stream

_STEPS = {"fast": 0, "standard": 400, "thorough": 4000}
_Id = Annotated[int, Field(strict=True, ge=0)]
_Ids = Annotated[
    tuple[_Id, ...], Field(min_length=1), BeforeValidator(as_list, json_schema_input_type=_Id | tuple[_Id, ...])
]


class Hallucinate(Derived):
    """Each frame in each of the domains of unlabelled footage, with its labels unchanged."""

    input_keys: ClassVar[tuple[str, ...]] = ("from", "target")
    needed_keys: ClassVar[tuple[str, ...]] = ("target",)
    fitting_keys: ClassVar[tuple[str, ...]] = needed_keys
    uses_torch: ClassVar[bool] = True

    target: Name
    """The footage to imitate: a source, or a `discover` stream, which brings its own domains."""
    domains: Domains | None = None
    """How many to find in the target. The default is the number from 2 to 8 that sets them apart best."""
    only: _Ids | None = None
    """The id of the domain to use, or a list of them. The others are withheld from fitting too."""
    preset: Literal["fast", "standard", "thorough"] = "standard"
    """fast trains nothing and samples without torch. standard trains for 400 steps, and thorough for 4,000."""
    steps: Annotated[int, Field(strict=True, ge=1, le=1_000_000)] | None = None
    """Training steps, in place of the preset's."""
    features: Weights = FEATURES
    """A pretrained network: a timm name, hf-hub:OWNER/NAME, or a folder with model.safetensors and config.json."""

    @property
    def training_steps(self) -> int:
        return self.steps or _STEPS[self.preset]

    def refusal(self) -> str | None:
        if self.given & {"clean", "soiling"}:
            return "dirt sits in front of the scene's light, so hallucinate first and soil afterwards."
        return None

    def paths(self) -> list[Path]:
        return weights_paths(self.features)

    def open(self, context: Context) -> Stream:
        from synthgen.generators.hallucinate.stream import Hallucinated

        return Hallucinated(self, context)
