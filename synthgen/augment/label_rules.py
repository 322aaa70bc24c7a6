"""Which pipelines can keep which kinds of label right."""

import math
from collections.abc import Iterator

from synthgen.augment.catalogue import BENDING
from synthgen.augment.pipeline import (
    Arguments,
    OneOf,
    Operation,
    Pipeline,
    Step,
    possible_branches,
    possible_operations,
)

# "Ahead only" and "keep right" are the same arrow at different angles.
MAX_TURN_DEGREES = 30
# A mirrored border that is wider than this share of the image starts to show the sign's mirror image.
MAX_MIRRORED_SHARE = 0.25

_REPEATING_BORDERS = {"reflection": "border", "reflect": "replicate", "circular": "replicate"}  # and what to use
_PLAIN_BORDERS = {"reflection": "zeros", "border": "zeros"} | dict.fromkeys(
    ("reflect", "replicate", "circular"), "constant"
)
_BY_HISTOGRAM = ("RandomAutoContrast", "RandomEqualize", "RandomClahe")


def label_mistakes(pipeline: Pipeline, labels: frozenset[str]) -> list[str]:
    """Why `pipeline` cannot keep right a stream's `labels`."""
    reasons: list[str] = []
    if labels & {"objects", "lidar"}:
        reasons += _against_boxes(pipeline)
    for label, against in (("soiling", _against_soiling), ("clean", _against_twins), ("lidar", _against_lidar)):
        if label in labels:
            reasons += filter(None, map(against, possible_operations(pipeline)))
    if "label" in labels:
        reasons += _against_classes(pipeline)
    return list(dict.fromkeys(reasons))


def _against_boxes(pipeline: Pipeline) -> Iterator[str]:
    for operation in possible_operations(pipeline):
        border = _border(operation)
        if operation.name in BENDING:
            yield f"{operation.name} bends or tears the image, and boxes cannot follow it."
        elif border in _REPEATING_BORDERS:
            yield (
                f"{operation.name} pads with '{border}', which shows objects again without their boxes. "
                f"Use '{_REPEATING_BORDERS[border]}'."
            )


def _border(operation: Operation) -> str:
    arguments = dict(operation.arguments)
    return str(arguments.get("padding_mode", arguments.get("pad_mode")))


def _against_soiling(operation: Operation) -> str | None:
    if plain := _PLAIN_BORDERS.get(border := _border(operation)):
        return f"{operation.name} pads with '{border}', which shows dirt where the lens has none. Use '{plain}'."
    return None


def _against_twins(operation: Operation) -> str | None:
    if operation.name in _BY_HISTOGRAM:
        return f"{operation.name} goes by each image's histogram, so a clean twin would get other colours. Remove it."
    return None


def _against_lidar(operation: Operation) -> str | None:
    if operation.name == "RandomErasing":
        return "RandomErasing drops the boxes of objects that the LiDAR still sees. Remove it."
    if operation.name in ("RandomVerticalFlip", "RandomPerspective") or _turn(operation):
        return (
            f"{operation.name} tilts the image, and LiDAR with 3D boxes needs an upright camera. "
            "Only mirror it left to right, resize, crop or shift it."
        )
    return None


def _against_classes(pipeline: Pipeline) -> Iterator[str]:
    for operation in possible_operations(pipeline):
        name, arguments = operation.name, dict(operation.arguments)
        if name == "RandomJigsaw":
            yield "RandomJigsaw shuffles the pieces of an image, which then no longer shows its class."
        if (tilt := _edge_tilt(name, arguments)) > MAX_TURN_DEGREES:
            yield _turns_too_far(name, tilt)
        if arguments.get("padding_mode") == "reflection" and _exposed_share(name, arguments) > MAX_MIRRORED_SHARE:
            yield f"{name} moves the image so far that its 'reflection' padding shows a mirrored sign. Use 'border'."
    if (total := sum(map(_turn, pipeline))) > MAX_TURN_DEGREES:
        names = dict.fromkeys(operation.name for operation in possible_operations(pipeline) if _turn(operation))
        yield _turns_too_far(" with ".join(names), total)


def _turns_too_far(culprit: str, degrees: float) -> str:
    return (
        f"{culprit} can turn or shear an image by {degrees:.4g} degrees, which can change what a sign means. "
        f"A sample with a class allows {MAX_TURN_DEGREES} in total."
    )


def _turn(step: Step) -> float:
    """The most degrees by which a step turns and shears."""
    if step.p == 0:
        return 0
    if isinstance(step, OneOf):
        return max(map(_turn, possible_branches(step)))
    arguments = dict(step.arguments)
    return 90 * _largest(arguments, "times") + _largest(arguments, "degrees") + _largest(arguments, "shear")


def _largest(arguments: Arguments, *keys: str) -> float:
    return max((abs(end) for key in keys for end in arguments.get(key) or ()), default=0)


def _edge_tilt(name: str, arguments: Arguments) -> float:
    """The turn when all four corners move the same way round. That is rare, so it is not added to the total."""
    if name == "RandomPerspective":
        shift = arguments["distortion_scale"] / 2
    elif name == "RandomThinPlateSpline":
        shift = arguments["scale"] / 2
    else:
        return 0
    return math.degrees(math.atan2(shift, 1 - shift))


def _exposed_share(name: str, arguments: Arguments) -> float:
    """The widest strip that shifting and shrinking leave to the padding."""
    least_scale = min(arguments["scale"] or [1]) if name == "RandomAffine" else 1
    return _largest(arguments, "translate", "translate_x", "translate_y") + max(1 - least_scale, 0) / 2
