"""The kinds of value that an argument takes: how each is checked, brought into one form, and described to editors."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from synthgen.augment.pipeline import Value
from synthgen.errors import nearest
from synthgen.options import Location, Mistake

Schema = dict[str, Any]


class Kind(Protocol):
    def read(self, raw: object, at: Location, mistakes: list[Mistake]) -> Value:
        """`raw` in its one form, or None after adding what is wrong with it."""

    def schema(self) -> Schema: ...


def wrong(expected: str, raw: object, at: Location) -> Mistake:
    return Mistake(at, f"should be {expected}, not {raw!r:.60}.")


@dataclass(frozen=True)
class Number:
    low: float = -1e6
    high: float = 1e6
    whole: bool = False
    odd: bool = False
    above_low: bool = False

    def read(self, raw: object, at: Location, mistakes: list[Mistake]) -> float | None:
        if isinstance(raw, int | float) and not isinstance(raw, bool) and self._allows(raw):
            return int(raw) if self.whole else float(raw)
        mistakes.append(wrong(self._description(), raw, at))
        return None

    def schema(self) -> Schema:
        lower_bound = "exclusiveMinimum" if self.above_low else "minimum"
        bounded = {"type": "integer" if self.whole else "number", lower_bound: self.low, "maximum": self.high}
        return bounded | ({"not": {"multipleOf": 2}} if self.odd else {})

    def _allows(self, value: float) -> bool:
        if not self.low <= value <= self.high or (self.above_low and value == self.low):
            return False
        return value % 2 == 1 if self.odd else not self.whole or value == math.floor(value)

    def _description(self) -> str:
        noun = "an odd number" if self.odd else "a whole number" if self.whole else "a number"
        bounds = "above {:.10g}, up to {:.10g}" if self.above_low else "from {:.10g} to {:.10g}"
        return f"{noun} {bounds.format(self.low, self.high)}"


@dataclass(frozen=True)
class Lone:
    """What one number means where a list may also stand."""

    number: Number
    expand: Callable[[float], Value]


@dataclass(frozen=True)
class Numbers:
    """A list of one of `lengths`. With `ranges`, each two numbers are a low and a high."""

    item: Number
    shape: str
    lengths: tuple[int, ...] = (2,)
    lone: Lone | None = None
    ranges: bool = False
    distinct: bool = False

    def read(self, raw: object, at: Location, mistakes: list[Mistake]) -> Value:
        if self.lone and isinstance(raw, int | float):
            number = self.lone.number.read(raw, at, mistakes)
            return None if number is None else self.lone.expand(number)
        if not isinstance(raw, list | tuple) or len(raw) not in self.lengths:
            mistakes.append(wrong(f"a number or {self.shape}" if self.lone else self.shape, raw, at))
            return None
        items = [self.item.read(item, (*at, position), mistakes) for position, item in enumerate(raw)]
        numbers = tuple(item for item in items if item is not None)
        if len(numbers) < len(items):
            return None
        if self.ranges and any(low > high for low, high in zip(numbers[::2], numbers[1::2], strict=True)):
            mistakes.append(wrong(f"{self.shape} with the low end first", raw, at))
        elif self.distinct and len(set(numbers)) < len(numbers):
            mistakes.append(wrong(f"{self.shape} without repeats", raw, at))
        return numbers

    def schema(self) -> Schema:
        lengths = {"minItems": min(self.lengths), "maxItems": max(self.lengths)}
        listed = {"type": "array", "items": self.item.schema(), "description": self.shape} | lengths
        return {"anyOf": [self.lone.number.schema(), listed]} if self.lone else listed


@dataclass(frozen=True)
class Choice:
    """A name in any case. kornia's enumerations are `numbered`: they also take a position."""

    names: tuple[str, ...]
    numbered: bool = False

    def read(self, raw: object, at: Location, mistakes: list[Mistake]) -> Value:
        if isinstance(raw, str) and raw.lower() in self.names:
            return raw.lower()
        if self.numbered and type(raw) is int and 0 <= raw < len(self.names):
            return self.names[raw]
        mistakes.append(Mistake(at, f"{raw!r:.60} is not a choice. {nearest(raw, self.names)}"))
        return None

    def schema(self) -> Schema:
        named = {"type": "string", "enum": [*self.names, *(name.upper() for name in self.names)]}
        return {"anyOf": [named, Number(0, len(self.names) - 1, whole=True).schema()]} if self.numbered else named


@dataclass(frozen=True)
class Flag:
    def read(self, raw: object, at: Location, mistakes: list[Mistake]) -> Value:
        if isinstance(raw, bool):
            return raw
        mistakes.append(wrong("true or false", raw, at))
        return None

    def schema(self) -> Schema:
        return {"type": "boolean"}


@dataclass(frozen=True)
class Fixed:
    """A kornia argument of which only one value makes sense in a dataset."""

    value: Value
    reason: str

    def read(self, raw: object, at: Location, mistakes: list[Mistake]) -> Value:
        if raw != self.value:
            mistakes.append(Mistake(at, f"can only be {json.dumps(self.value)}: {self.reason}."))
        return self.value

    def schema(self) -> Schema:
        return {"const": self.value}


def span(item: Number, lone: Lone | None = None) -> Numbers:
    return Numbers(item, "[low, high]", lone=lone, ranges=True)


def twice(item: Number) -> Lone:
    return Lone(item, lambda number: (number, number))


def around(centre: float, item: Number) -> Lone:
    """kornia reads a lone number as a distance to either side of a centre, and cuts the low end off at its bound."""
    return Lone(Number(0, item.high - centre), lambda reach: (max(centre - reach, float(item.low)), centre + reach))


def spread(centre: float, item: Number) -> Numbers:
    return span(item, around(centre, item))
