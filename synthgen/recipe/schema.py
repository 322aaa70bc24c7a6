"""The JSON Schema of a recipe, for completion in editors."""

from typing import Any

from pydantic import BaseModel

from synthgen.augment.steps import pipeline_schema
from synthgen.recipe.model import Entry, Layout, Output
from synthgen.registry import SECTIONS

_VARIABLE = {"$ref": "#/$defs/variable"}


def recipe_schema() -> dict[str, Any]:
    definitions: dict[str, Any] = {}

    def mount(schema: dict[str, Any]) -> dict[str, Any]:
        definitions.update(schema.pop("$defs", {}))
        return schema

    def of(model: type[BaseModel]) -> dict[str, Any]:
        return mount(model.model_json_schema())

    def named(value: dict[str, Any]) -> dict[str, Any]:
        return {"type": ["object", "null"], "additionalProperties": value}

    schema = of(Layout)
    for section, (picker, kinds) in SECTIONS.items():
        choices = []
        for name, kind in kinds.items():
            choice = of(kind)
            choice["properties"][picker] = {"anyOf": [{"const": name}, _VARIABLE]}
            choice["required"] = [picker, *choice.get("required", [])]
            choice["additionalProperties"] = _VARIABLE  # while its var is unset, the key is left out
            choices.append(choice)
        schema["properties"][section] = named({"anyOf": choices})
    schema["properties"] |= {
        "augmentations": named(mount(pipeline_schema())),
        "splits": named({"type": "array", "minItems": 1, "items": of(Entry)}),
        "arms": named({"type": "array", "minItems": 1, "items": {"type": "string"}}),
        "output": of(Output),
    }
    schema = _allow_variables({**schema, "$defs": definitions})
    schema["$defs"]["variable"] = {"type": "string", "pattern": r"\$\{[^{}]+\}"}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "synthgen recipe"}


def _allow_variables(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_allow_variables(child) for child in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: _allow_variables(child) for key, child in schema.items() if key != "title"}
    if isinstance(kind := result.get("type"), str) and kind != "null" and "properties" not in result:
        notes = {key: result.pop(key) for key in ("description", "default") if key in result}
        if result == {"type": "string"} or result == {"type": "string", "minLength": 1}:
            return {**notes, "type": ["string", "number"]}  # a name may be a number
        return {**notes, "anyOf": [result, _VARIABLE]}
    return result
