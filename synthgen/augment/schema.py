"""The JSON Schema of a list of augmentations, for completion in editors."""

from synthgen.augment.catalogue import BATCH_ARGUMENTS, NON_NEGATIVE, OPERATIONS, REQUIRED, UNIT, Argument, Signature
from synthgen.augment.kinds import Schema

STEP = "AugmentationStep"


def pipeline_schema() -> Schema:
    """`one_of` nests, so steps are a definition: whoever embeds this schema moves its `$defs` to their own root."""
    steps = {"type": "array", "items": {"$ref": f"#/$defs/{STEP}"}}
    branches = steps | {"minItems": 1}
    weights = {"type": "array", "items": NON_NEGATIVE.schema()}
    choice = _mapping({"steps": branches, "p": UNIT.schema(), "weights": weights}, required=["steps"])
    bodies = {name: _arguments(signature) for name, signature in OPERATIONS.items()}
    named = _mapping(bodies | {"one_of": {"anyOf": [branches, choice]}}, required=[])
    bare = {"enum": [name for name, signature in OPERATIONS.items() if not _required(signature)]}
    return steps | {"$defs": {STEP: {"anyOf": [bare, named | {"minProperties": 1, "maxProperties": 1}]}}}


def _arguments(signature: Signature) -> Schema:
    required = _required(signature)
    properties = {key: _argument(argument) for key, argument in (signature | BATCH_ARGUMENTS).items()}
    return _mapping(properties, required) | ({} if required else {"type": ["object", "null"]})


def _argument(argument: Argument) -> Schema:
    kind, default = argument
    if default is REQUIRED:
        return kind.schema()
    if default is None:
        return {"anyOf": [kind.schema(), {"type": "null"}]}
    return kind.schema() | {"default": list(default) if isinstance(default, tuple) else default}


def _required(signature: Signature) -> list[str]:
    return [key for key, (_, default) in signature.items() if default is REQUIRED]


def _mapping(properties: dict[str, Schema], required: list[str]) -> Schema:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
