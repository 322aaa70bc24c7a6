"""Reads a recipe's list of augmentations. Nothing here imports torch, kornia or OpenCV."""

from synthgen.augment.catalogue import BATCH_ARGUMENTS, NON_NEGATIVE, OPERATIONS, REFUSED, REQUIRED, UNIT, Signature
from synthgen.augment.kinds import wrong
from synthgen.augment.label_rules import label_mistakes
from synthgen.augment.pipeline import OneOf, Operation, Pipeline, Step, Value
from synthgen.augment.schema import pipeline_schema
from synthgen.errors import nearest
from synthgen.options import Location, Mistake

__all__ = ["Pipeline", "label_mistakes", "parse_pipeline", "pipeline_schema"]

ONE_OF_KEYS = ("steps", "p", "weights")


def parse_pipeline(raw: object, at: Location, mistakes: list[Mistake]) -> Pipeline:
    """The steps of `raw` that are right, after adding everything that is wrong with the others to `mistakes`."""
    if not isinstance(raw, list):
        mistakes.append(wrong("a list of steps, such as '- RandomRotation: {degrees: 10}'", raw, at))
        return ()
    steps = (_parse_step(step, (*at, position), mistakes) for position, step in enumerate(raw))
    return tuple(step for step in steps if step)


def _parse_step(raw: object, at: Location, mistakes: list[Mistake]) -> Step | None:
    if isinstance(raw, str):
        name, body = raw, None
    elif isinstance(raw, dict) and len(raw) == 1:
        [(key, body)] = raw.items()
        name = str(key)
        at = (*at, name)
    else:
        mistakes.append(wrong("one operation, with its arguments indented under its name", raw, at))
        return None
    known_before = len(mistakes)
    step = _parse_one_of(body, at, mistakes) if name == "one_of" else _parse_operation(name, body, at, mistakes)
    return step if len(mistakes) == known_before else None


def _parse_operation(name: str, body: object, at: Location, mistakes: list[Mistake]) -> Operation | None:
    if name not in OPERATIONS:
        mistakes.append(Mistake(at, _why_not(name)))
        return None
    if not isinstance(body, dict | None):
        mistakes.append(wrong(f"a mapping of arguments ({', '.join(OPERATIONS[name])})", body, at))
        return None
    given = {str(key): value for key, value in (body or {}).items()}
    signature = OPERATIONS[name] | BATCH_ARGUMENTS
    for key in given:
        if key not in signature:
            mistakes.append(Mistake((*at, key), f"unknown argument of {name}. {nearest(key, OPERATIONS[name])}"))
    values = _read_arguments(signature, given, at, mistakes)
    arguments = tuple((key, values[key]) for key in OPERATIONS[name] if key != "p")
    return Operation(name, arguments, p) if isinstance(p := values["p"], float) else None


def _read_arguments(
    signature: Signature, given: dict[str, object], at: Location, mistakes: list[Mistake]
) -> dict[str, Value]:
    values: dict[str, Value] = dict.fromkeys(signature)
    for key, (kind, default) in signature.items():
        raw = given.get(key, default)
        if raw is REQUIRED:
            mistakes.append(Mistake((*at, key), "is required."))
        elif raw is not None or default is not None:
            values[key] = kind.read(raw, (*at, key), mistakes)
    return values


def _why_not(name: str) -> str:
    if name in REFUSED:
        return f"{name} is refused: {REFUSED[name]}."
    if name.endswith("3D"):
        return f"{name} is refused: it works on volumes, not on images."
    return f"unknown operation '{name}'. {nearest(name, [*OPERATIONS, 'one_of'])}"


def _parse_one_of(body: object, at: Location, mistakes: list[Mistake]) -> OneOf | None:
    options, steps_at = (body, (*at, "steps")) if isinstance(body, dict) else ({"steps": body}, at)
    for key in options:
        if key not in ONE_OF_KEYS:
            mistakes.append(Mistake((*at, str(key)), f"unknown key of one_of. {nearest(key, ONE_OF_KEYS)}"))
    p = UNIT.read(options.get("p", 1), (*at, "p"), mistakes)
    listed = options.get("steps")
    if not isinstance(listed, list) or not listed:
        mistakes.append(wrong("a list of at least one step to choose from", listed, steps_at))
        return None
    steps = parse_pipeline(listed, steps_at, mistakes)
    weights = _read_weights(options.get("weights", [1] * len(listed)), len(listed), (*at, "weights"), mistakes)
    return None if p is None else OneOf(steps, weights, p)


def _read_weights(raw: object, count: int, at: Location, mistakes: list[Mistake]) -> tuple[float, ...]:
    if not isinstance(raw, list) or len(raw) != count:
        mistakes.append(wrong(f"a list with one weight for each of the {count} steps", raw, at))
        return ()
    read = [NON_NEGATIVE.read(weight, (*at, position), mistakes) for position, weight in enumerate(raw)]
    if all(weight == 0 for weight in read):
        mistakes.append(Mistake(at, "needs at least one weight above 0."))
    weights = [weight or 0.0 for weight in read]
    return tuple(weight / (sum(weights) or 1) for weight in weights)
