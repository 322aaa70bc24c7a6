"""The labels among one sample's members, as synthgen or another tool wrote them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from synthgen.errors import InputError
from synthgen.sample import ATTRIBUTES, Objects, Pixels
from synthgen.sources.boxed import FARTHEST
from synthgen.sources.shard_files import CLASS_FIELDS, CLASS_MEMBERS, Member
from synthgen.store.further import CODECS
from synthgen.store.members import FURTHER, further_in
from synthgen.store.objects import objects_from


def further_members(members: Mapping[str, Member], labels: frozenset[str], where: Path) -> dict[str, list[Member]]:
    if not (wanted := [label for label in FURTHER if label in labels]):
        return {}
    found = further_in(members)
    if missing := [FURTHER[label].extensions for label in wanted if label not in found]:
        raise InputError(f"{where}: this sample needs .{' and .'.join(missing[0]).format('png')}.")
    return {label: [members[name] for name in found[label]] for label in wanted}


def further_label(label: str, members: list[Member], image: Pixels, where: Path) -> object:
    try:
        value = CODECS[label].decode(*(member.content() for member in members))
    except ValueError as error:
        raise InputError(f"{where}: {error}.") from None
    if isinstance(value, np.ndarray) and value.shape[:2] != image.shape[:2]:
        raise InputError(f"{where}: its {label} is {value.shape[1]}x{value.shape[0]}, which is not its image's size.")
    return value


def class_label(members: Mapping[str, Member], facts: Mapping[str, Any], where: Path) -> int | str:
    if member := next((members[name] for name in CLASS_MEMBERS if name in members), None):
        if not (number := re.fullmatch(rb"\s*(-?\d{1,9})\s*", content := member.content())):
            raise InputError(f"{where}: its class should be a whole number, not {content[:40]!r}.")
        return int(number[1])
    for name in CLASS_FIELDS:
        if type(facts.get(name)) in (int, str):
            return facts[name]
    raise InputError(f"{where}: this sample has no .cls.")


def stored_objects(facts: Mapping[str, Any], where: Path) -> Objects:
    try:
        objects = objects_from(facts)
        is_plain = all(type(label) is int for label in facts["labels"]) and np.isfinite(objects.boxes).all()
        columns = {name: [_like(ATTRIBUTES[name].unknown, v) for v in vs] for name, vs in objects.attributes.items()}
    except (KeyError, TypeError, ValueError, OverflowError):
        is_plain = False
    if not is_plain:
        raise InputError(f"{where}: its JSON should have boxes of four numbers, and as many whole numbers as labels.")
    return Objects(objects.boxes, objects.labels, columns)


def _like(example: object, value: Any) -> Any:
    """Another tool may write a flag as 0 or 1."""
    if isinstance(example, tuple):
        return tuple(_like(part, given) for part, given in zip(example, value, strict=True))
    if type(example) in (int, float) and not abs(float(value)) < FARTHEST:
        raise ValueError(value)
    return type(example)(value)  # type: ignore[call-arg]
