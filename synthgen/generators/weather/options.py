"""type: weather."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field

from synthgen.component import Context
from synthgen.fields import Name, as_list
from synthgen.generators.derived import Derived
from synthgen.sample import Stream

Kind = Literal["fog", "night", "glare"]
Severity = Annotated[int, Field(strict=True, ge=1, le=5)]


class Weather(Derived):
    """Fog that thickens with distance, night and sun glare."""

    kinds: Annotated[tuple[Kind, ...], Field(min_length=1)] = get_args(Kind)
    """Each sample draws one. Naming a kind twice doubles its share."""
    severity: Annotated[
        tuple[Severity, ...],
        Field(min_length=1),
        BeforeValidator(as_list, json_schema_input_type=Severity | tuple[Severity, ...]),
    ] = (1, 2, 3, 4, 5)
    """From 1 to 5: one, or a list to draw from."""
    every: Annotated[bool, Field(strict=True)] = False
    """Make every kind at every severity of each input sample, instead of drawing one."""
    ground: tuple[Name, ...] | None = None
    """The mask's classes on which things stand. The default is those with names such as road and sidewalk."""
    sky: tuple[Name, ...] | None = None
    """The mask's classes that are infinitely far. The default is sky."""
    horizon: Annotated[float, Field(strict=True, ge=0, le=0.9)] | None = None
    """The horizon's distance from the top, as a share of the height. The default is estimated in each frame."""
    camera_height: Annotated[float, Field(strict=True, ge=0.1, le=100)] = 1.5
    """The camera's metres above the ground."""
    field_of_view: Annotated[float, Field(strict=True, ge=10, le=150)] = 60
    """The camera's degrees from left to right."""

    def refusal(self) -> str | None:
        if self.given & {"soiling", "clean"}:
            return f"weather lies behind the dirt on a lens, and '{self.source}' has dirt already. Put weather first."
        if (self.ground or self.sky) and "mask" not in self.given:
            return f"ground and sky name the classes of a mask, which '{self.source}' lacks. Leave them out."
        return None

    def open(self, context: Context) -> Stream:
        from synthgen.generators.weather.stream import Weathered

        return Weathered(self, context)
