"""The recipe reference, docs/reference.md, written from the options' own types and docstrings."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from synthgen.augment.catalogue import OPERATIONS, REFUSED, REQUIRED, Signature
from synthgen.augment.fused import FUSED
from synthgen.recipe.model import Entry, Layout, Output
from synthgen.registry import SECTIONS

Schema = dict[str, Any]

_INTRODUCTION = """\
# Recipe reference

Every key that a [recipe](recipes.md) can hold. `synthgen schema --markdown` writes this page from the code, so edit an
option's docstring and not this file."""
_ABOUT = {
    "sources": "[Sources](sources.md) says where data can lie, and [formats](formats.md) gives each layout in full.",
    "generators": "[Generators](generators.md) says what each one does to pictures and labels.",
    "augmentations": (
        "Each is kornia's operation of that name. Arguments in bold are required, and the others show their default. "
        "[Augmentations](augmentations.md) says how labels follow, and `synthgen check` names the range of a bad value."
    ),
}
_NOUNS = {"string": "text", "integer": "integer", "number": "number", "boolean": "boolean"}
_BOUNDS = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "up to"}


def recipe_reference() -> str:
    blocks = [_INTRODUCTION]
    for title, model in (("Top level", Layout), ("An entry of a split", Entry), ("Output", Output)):
        blocks += [f"## {title}", _options(_rows(model.model_json_schema()))]
    for section, (picker, kinds) in SECTIONS.items():
        blocks += [f"## {section.title()}", _ABOUT[section], *_kinds(picker, kinds)]
    blocks += ["## Augmentations", _ABOUT["augmentations"], *_augmentations()]
    return "\n\n".join(blocks)


def _kinds(picker: str, kinds: Mapping[str, type[BaseModel]]) -> Iterator[str]:
    schemas = {name: kind.model_json_schema() for name, kind in kinds.items()}
    rows = {name: _rows(schema) for name, schema in schemas.items()}
    yield f"`{picker}` is one of {', '.join(f'[`{name}`](#{name})' for name in kinds)}."
    first, *others = rows.values()
    if shared := [row for row in first if all(row in other for other in others)]:
        yield from ("All of them take these options.", _options(shared))
    nested = {name: part for schema in schemas.values() for name, part in schema.get("$defs", {}).items()}
    for name, schema in (nested | schemas).items():
        yield from (f"### {name}", _meaning(schema))
        if own := [row for row in _rows(schema) if row not in shared]:
            yield _options(own)


def _rows(schema: Schema) -> list[tuple[str, ...]]:
    required = schema.get("required", ())
    options = sorted(schema["properties"].items(), key=lambda option: option[0] not in required)
    return [
        (f"`{key}`", _values(option), "required" if key in required else _default(option), _meaning(option))
        for key, option in options
    ]


def _default(option: Schema) -> str:
    return "" if option.get("default") in (None, [], {}) else f"`{_yaml(option['default'])}`"


def _values(schema: Schema) -> str:
    match schema:
        case {"anyOf": choices}:
            return " or ".join(_values(choice) for choice in choices if choice != {"type": "null"})
        case {"$ref": address}:
            name = address.rpartition("/")[2]
            return f"[{name}](#{name.lower()})"
        case {"enum": choices}:
            return ", ".join(f"`{choice}`" for choice in choices)
        case {"const": value}:
            return f"`{value}`"
        case {"format": "path"}:
            return "path"
        case {"prefixItems": [item, *_] as items}:
            return f"list of {len(items)} ({_values(item)})"
        case {"items": item}:
            return f"list ({_values(item)})"
        case {"propertyNames": {"enum": _} as keys, "additionalProperties": item}:
            return f"mapping ({_values(keys)} to {_values(item)})"
        case {"additionalProperties": dict(item)}:
            return f"mapping (name to {_values(item)})"
        case {"type": kind} if kind in _NOUNS:
            bounds = [f"{word} {schema[key]:,.12g}" for key, word in _BOUNDS.items() if key in schema]
            return " ".join([_NOUNS[kind], *bounds])
    return "mapping" if schema.get("type") == "object" else "any"


def _augmentations() -> Iterator[str]:
    rows = [(f"`{name}`", "fused" if name in FUSED else "kornia", _arguments(OPERATIONS[name])) for name in OPERATIONS]
    yield _table(("Operation", "Runs", "Arguments"), rows)
    refused: dict[str, list[str]] = {}
    for name, reason in REFUSED.items():
        refused.setdefault(reason, []).append(f"`{name}`")
    yield _table(("Refused", "Because"), [(", ".join(names), f"{reason}.") for reason, names in refused.items()])


def _arguments(signature: Signature) -> str:
    return ", ".join(
        f"**`{key}`**" if default is REQUIRED else f"`{key}`" if default is None else f"`{key}: {_yaml(default)}`"
        for key, (_, default) in signature.items()
    )


def _yaml(value: object) -> str:
    return json.dumps(value).replace('"', "")


def _meaning(schema: Schema) -> str:
    """The docstring on one line. Outside backticks, Markdown would swallow <class>, * and ${name}."""
    text = " ".join(schema.get("description", "").split())
    return re.sub(r"`[^`]*`|[<*|$]", lambda found: found[0] if len(found[0]) > 1 else f"\\{found[0]}", text)


def _options(rows: Iterable[tuple[str, ...]]) -> str:
    return _table(("Key", "Values", "Default", "Meaning"), rows)


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ("---",) * len(header), *rows))
