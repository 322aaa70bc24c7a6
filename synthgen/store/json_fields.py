"""The types in the samples' JSON, as the index lists them and as Hugging Face spells them.

A field's path is its key. `a[]` is an item of the list `a`, and `a[].b` a key of the records in that list.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import orjson

from synthgen.sample import ATTRIBUTES

_SCALARS = {bool: "bool", int: "int64", float: "float64", str: "string", type(None): "null"}
_MIXED = "json"
# Lists that synthgen itself writes have a type even where all are empty.
_LISTS_OF = {bool: "flags", int: "ids", float: "numbers", str: "strings", tuple: "boxes"}
_OWN_LISTS = {"augmentations": "strings", "boxes": "boxes", "labels": "ids"}
_OWN_LISTS |= {name: _LISTS_OF[type(attribute.unknown)] for name, attribute in ATTRIBUTES.items()}
_ITEMS = {"strings": "string", "ids": "int64", "flags": "bool", "numbers": "float64", "boxes": {"list": "float64"}}


class JsonFields:
    """Collects the types of many samples' facts."""

    def __init__(self) -> None:
        self.types: dict[str, str] = {}
        self._settled: set[tuple[object, ...]] = set()  # keys with classes that leave nothing to find out

    def add(self, facts: Mapping[str, Any]) -> None:
        if (outline := (*facts, *map(type, facts.values()))) in self._settled:
            return
        plain = orjson.loads(orjson.dumps(facts, option=orjson.OPT_SERIALIZE_NUMPY))
        found = [field for key, value in plain.items() for field in _fields(key, value)]
        self.types = merged([*self.types.items(), *found])
        if not any(kind in ("list", "record") for _, kind in found):
            self._settled.add(outline)


def _fields(path: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        yield path, "record"
        for key, item in value.items():
            yield from _fields(f"{path}.{key}", item)
    elif not isinstance(value, list):
        yield path, _SCALARS[type(value)]
    elif path in _OWN_LISTS:
        yield path, _OWN_LISTS[path]
    else:
        yield path, "list"
        for item in value:
            yield from _fields(f"{path}[]", item)


def merged(fields: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each path, the narrowest type that holds all of its values."""
    types: dict[str, str] = {}
    for path, kind in fields:
        if (known := types.get(path, "null")) == "null":
            types[path] = kind
        elif kind not in (known, "null"):
            types[path] = "float64" if {known, kind} == {"int64", "float64"} else _MIXED
    return types


def features(types: Mapping[str, str], prefix: str = "") -> list[dict[str, Any]]:
    """Those of the whole JSON, or of the record whose keys' paths start with `prefix`."""
    keys = [path.removeprefix(prefix) for path in types if path.startswith(prefix)]
    return [{"name": key, **_feature(types, prefix + key)} for key in keys if "." not in key and "[" not in key]


def _feature(types: Mapping[str, str], path: str) -> dict[str, Any]:
    match kind := types.get(path, "null"):
        case "record":
            return {"struct": features(types, f"{path}.")}
        case "list":
            item = _feature(types, f"{path}[]")
            return {"list": item.get("dtype", item.get("struct", item))}
    return {"list": _ITEMS[kind]} if kind in _ITEMS else {"dtype": kind}
