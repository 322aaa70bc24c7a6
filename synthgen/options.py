"""The base of every typed block in a recipe, and its validation into located mistakes."""

import ast
import inspect
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler, ValidationError

from synthgen.errors import nearest

Location = tuple[str | int, ...]


@dataclass(frozen=True)
class Mistake:
    """Something wrong at a path of keys and list positions. The recipe reader adds the file and line."""

    at: Location
    message: str


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        """With its options' docstrings. pydantic would read them at import, which is a tenth of a command's start."""
        properties = handler.resolve_ref_schema(schema := handler(core_schema))["properties"]
        for base in reversed(cls.__mro__[: cls.__mro__.index(Options)]):
            for name, docstring in _attribute_docstrings(base).items():
                if field := cls.model_fields.get(name):
                    properties[field.alias or name]["description"] = docstring
        return schema


@cache
def _attribute_docstrings(kind: type) -> dict[str, str]:
    try:
        body = ast.parse(textwrap.dedent(inspect.getsource(kind))).body[0].body  # type: ignore[attr-defined]
    except OSError:  # a class that was made at run time
        return {}
    found = {}
    for pair in pairwise(body):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(docstring))):
                found[name] = inspect.cleandoc(docstring)
    return found


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], raw: object, at: Location, mistakes: list[Mistake], **context: object) -> Model | None:
    """`raw` as a `model`, or None after adding everything that is wrong with it to `mistakes`."""
    try:
        return model.model_validate(raw, context=context)
    except ValidationError as failure:
        for error in failure.errors():
            # A list whose only item is wrong also counts as too short.
            if error["type"] != "too_short" or len(error["input"]) < error["ctx"]["min_length"]:
                location = tuple(step for step in error["loc"] if step != "[key]")
                mistakes.append(Mistake((*at, *location), _explain(error, model)))
        return None


def _explain(error: Mapping[str, Any], model: type[BaseModel]) -> str:
    value = error["input"]
    given = f"{value if isinstance(value, int | float) else repr(value)!s:.60}"  # a number as it was spelt
    match error["type"]:
        case kind if value is None and kind.endswith("_type"):
            return "has no value."
        case "int_type" | "float_type" if isinstance(value, str) and value.replace(".", "", 1).isdecimal():
            return f"should be a number, so write {given} without quotes."
        case "extra_forbidden":
            return f"unknown key. {nearest(error['loc'][-1], _keys(model, error['loc'][:-1]))}"
        case "missing":
            return "is required."
        case "value_error":
            return str(error["ctx"]["error"])
        case "model_type" | "dict_type":
            return f"should be a mapping of keys to values, not {given}."
        case "tuple_type" | "list_type":
            return f"should be a list such as [a, b], not {given}."
        case "int_type":
            return f"should be a whole number, not {given}."
        case "too_short" | "string_too_short" if not value:
            return "should not be empty."
        case "string_type" if isinstance(value, bool):
            return f"should be text. Put {str(value).lower()} in quotes."
    return f"{error['msg'].removeprefix('Input ')}, not {given}."


def _keys(model: type[BaseModel], at: Location) -> list[str]:
    """The keys of the block at `at`, which may be nested in `model`."""
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    waiting: list[Any] = [fields[str(at[0])].annotation] if at and at[0] in fields else []
    while waiting:
        if isinstance(kind := waiting.pop(), type) and issubclass(kind, BaseModel):
            return _keys(kind, at[1:])
        waiting += get_args(kind)
    return _keys(model, at[1:]) if at else list(fields)
