"""type: soil."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field, field_validator

from synthgen.component import Context
from synthgen.fields import as_range
from synthgen.generators.derived import Derived
from synthgen.sample import Stream

Kind = Literal["mud", "drops", "droplets", "spray", "dust", "frost"]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]


class Soil(Derived):
    """Mud, water, dust or frost on the lens, with a map of where it is."""

    kinds: Annotated[tuple[Kind, ...], Field(min_length=1)] = get_args(Kind)
    """Each sample draws one. Naming a kind twice doubles its share."""
    cover: Annotated[
        tuple[Share, Share], BeforeValidator(as_range, json_schema_input_type=Share | tuple[Share, Share])
    ] = (0.02, 0.6)
    """The share of the image that is dirty: a number, or the least and the most."""
    clean_share: Share = 0
    """The share of samples that stay as they are, with an empty soiling map."""
    twin: Annotated[bool, Field(strict=True)] = False
    """Also store each sample's image without the dirt."""

    @field_validator("cover")
    @classmethod
    def _in_order(cls, cover: tuple[float, float]) -> tuple[float, float]:
        if cover[0] > cover[1]:
            raise ValueError(f"should give the least first: [{cover[1]}, {cover[0]}].")
        return cover

    @property
    def adds(self) -> frozenset[str]:
        return frozenset({"soiling", "clean"} if self.twin else {"soiling"})

    def refusal(self) -> str | None:
        if self.twin and "soiling" in self.given and "clean" not in self.given:
            return f"the images of '{self.source}' are dirty already, so they are no clean twins. Set twin there."
        return None

    def open(self, context: Context) -> Stream:
        from synthgen.generators.soil.stream import Soiled

        return Soiled(self, context)
