"""The base of every typed block in a recipe, and its validation into located mistakes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from synthgen.errors import nearest

Location = tuple[str | int, ...]


@dataclass(frozen=True)
class Mistake:
    """Something wrong at a path of keys and list positions. The recipe reader adds the file and line."""

    at: Location
    message: str


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], raw: object, at: Location, mistakes: list[Mistake], **context: object) -> Model | None:
    """`raw` as a `model`, or None after adding everything that is wrong with it to `mistakes`."""
    try:
        return model.model_validate(raw, context=context)
    except ValidationError as failure:
        mistakes.extend(Mistake((*at, *error["loc"]), _explain(error, model)) for error in failure.errors())
        return None


def _explain(error: Mapping[str, Any], model: type[BaseModel]) -> str:
    match error["type"]:
        case "extra_forbidden":
            keys = [field.alias or name for name, field in model.model_fields.items()]
            return f"unknown key. {nearest(error['loc'][-1], keys)}"
        case "missing":
            return "is required."
        case "value_error":
            return str(error["ctx"]["error"])
        case "model_type" | "dict_type":
            return f"should be a mapping of keys to values, not {error['input']!r:.60}."
    return f"{error['msg'].removeprefix('Input ')}, not {error['input']!r:.60}."
