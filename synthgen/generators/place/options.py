"""type: place."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from synthgen.component import Context
from synthgen.fields import Name, as_list, as_range
from synthgen.generators.derived import Derived
from synthgen.sample import Stream

_Number = Annotated[int, Field(strict=True, ge=0, le=50)]
_UNCHANGEABLE = frozenset({"lidar", "depth", "soiling", "clean"})


def _ordered(ends: tuple[int, int]) -> tuple[int, int]:
    if ends[0] > ends[1]:
        raise ValueError(f"should be [fewest, most], not {list(ends)}.")
    return ends


Amount = Annotated[
    tuple[_Number, _Number],
    BeforeValidator(as_range, json_schema_input_type=_Number | tuple[_Number, _Number]),
    AfterValidator(_ordered),
]
Names = Annotated[
    tuple[Name, ...], Field(min_length=1), BeforeValidator(as_list, json_schema_input_type=Name | tuple[Name, ...])
]


class Place(Derived):
    """Inserts objects where they could really stand, and updates every label."""

    input_keys: ClassVar[tuple[str, ...]] = ("from", "bank")

    objects: Names | None = None
    """The classes to insert. The default is the bank's people and riders, or else all of its classes."""
    count: Amount = (2, 6)
    """Inserts in a frame: a number, or [fewest, most]. Classes share them evenly. With 0, only the labels change."""
    counts: dict[Name, Amount] = {}  # noqa: RUF012
    """Each class's own count, such as {pedestrian: 3, cyclist: [0, 1]}, in place of objects and count."""
    balance: dict[Name, Annotated[float, Field(strict=True, gt=0)]] = {}  # noqa: RUF012
    """A ratio to reach, real objects included, such as {pedestrian: 2, cyclist: 1}, in place of objects."""
    bank: Names | None = None
    """The streams to cut the objects from. The default is the one that it changes."""
    like: Names | None = None
    """The source's classes that show where the inserts belong. The default is their own, or for signs all signs."""
    label: Name | None = None
    """One class for all inserts and for the real objects that they are like."""
    ground: Names | None = None
    """The mask classes that objects stand on. The default is those named like a road or a pavement."""
    where: Literal["learned", "random"] = "learned"
    """random puts the same objects, at the same sizes, anywhere and on top, as a control."""
    boxes: Annotated[bool, Field(strict=True)] = False
    """Gives a source that has only masks boxes and instances, for the real and inserted objects of these classes."""
    draw_bicycles: Annotated[bool, Field(strict=True)] = True
    """Adds to the bank's riders by seating its people on drawn bicycles."""
    decoys: Annotated[int, Field(strict=True, ge=0, le=200)] = 0
    """Doors and posters to paint on a frame that is half wall, so that a patch with a seam does not mean a person."""
    min_height: Annotated[float, Field(strict=True, ge=0, le=0.9)] = 0
    """Keeps inserts to places where they are at least this share of the frame's height, or half the largest."""
    min_size: Annotated[int, Field(strict=True, ge=8, le=320)] = 28
    """Cut-outs that are fewer pixels high stay out of the bank."""

    @model_validator(mode="after")
    def _one_way_to_count(self) -> Self:
        if len(given := [key for key in ("objects", "counts", "balance") if getattr(self, key)]) > 1:
            raise ValueError(f"{' and '.join(given)} each name the classes to insert. Keep one of them.")
        if self.counts and "count" in self.model_fields_set:
            raise ValueError("counts takes the place of count. Keep one of them.")
        return self

    @property
    def inserts_any(self) -> bool:
        return any(most for _, most in self.counts.values() or [self.count])

    @property
    def adds(self) -> frozenset[str]:
        return frozenset({"objects", "instances"} if self.boxes and "objects" not in self.given else ())

    def refusal(self) -> str | None:
        if not self.given & {"mask", "objects"}:
            return f"place learns from masks or boxes, and '{self.source}' has neither."
        if stale := sorted(self.given & _UNCHANGEABLE):
            return f"the inserts would be missing from the {' and '.join(stale)} of '{self.source}'. Place first."
        return None

    def open(self, context: Context) -> Stream:
        from synthgen.generators.place.stream import PlacedFrames

        return PlacedFrames(self, context)
