"""Whether a stored sample decodes, and its labels fit its image and the dataset's classes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import orjson

from synthgen.sample import Objects, Sample
from synthgen.store.dataset import Record
from synthgen.store.further import CODECS
from synthgen.store.objects import objects_from
from synthgen.store.pixels import decode_ids, decode_image

_SLACK = 0.01  # pixels, for boxes that were scaled in float32


def checked_sample(
    record: Record, classes: Sequence[str], further: Mapping[str, Sequence[str]]
) -> tuple[Sample, set[int]]:
    """With its whole JSON as provenance, and the classes that it shows. Raises a ValueError that says what is wrong."""
    members = record.members
    facts = orjson.loads(members["json"])
    if not isinstance(facts, dict) or not isinstance(facts.get("stream"), str):
        raise ValueError("its JSON names no stream")
    sample = Sample(decode_image(members[record.image_format]), provenance=facts)
    size = sample.image.shape[:2]

    def fitting(name: str, pixels: Any, channels: tuple[int, ...] = ()) -> Any:
        if pixels.shape != size + channels:
            raise ValueError(f"{name} has the shape {pixels.shape}, and its image {size}")
        return pixels

    if "cls" in members:
        if not members["cls"].isdigit() or (label := int(members["cls"])) >= len(classes):
            raise ValueError(f"cls is {members['cls'][:20].decode(errors='replace')!r}, which is no class id")
        if facts.get("class") != classes[label]:
            raise ValueError(f"cls says '{classes[label]}', and its JSON {facts.get('class')!r}")
        sample.label = label
    if "mask.png" in members:
        sample.mask = mask = fitting("mask.png", decode_ids(members["mask.png"]))
        if mask.dtype != np.uint8:
            raise ValueError("mask.png should have 8 bits a pixel")
    if "boxes" in facts:
        sample.objects = _objects(facts, size, len(classes))
    if "instances.png" in members:
        highest = fitting("instances.png", decode_ids(members["instances.png"])).max()
        if highest > len(facts.get("boxes", ())):
            raise ValueError(f"instances.png marks box {highest}, which its JSON lacks")
    for label_name, names in further.items():
        if isinstance(value := CODECS[label_name].decode(*(members[name] for name in names)), np.ndarray):
            fitting(names[0], value, value.shape[2:])
    if (highest := max(shown := sample.shown(), default=-1)) >= len(classes):  # the other labels have been checked
        raise ValueError(f"mask.png holds {highest}, which is no class id")
    return sample, shown


def _objects(facts: Mapping[str, Any], size: tuple[int, ...], classes: int) -> Objects:
    try:
        objects = objects_from(facts)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise ValueError("its JSON should have four numbers, a label and each attribute for every box") from None
    if (facts.get("height"), facts.get("width")) != size:
        raise ValueError(f"its JSON's width and height are not its image's, {size[1]}x{size[0]}")
    if unknown := [label for label in facts["labels"] if type(label) is not int or not 0 <= label < classes]:
        raise ValueError(f"a box has the label {unknown[0]!r}, which is no class id")
    starts, ends = objects.boxes[:, :2], objects.boxes[:, 2:]
    is_sound = ((starts >= -_SLACK) & (starts < ends) & (ends <= np.add(size[::-1], _SLACK))).all(axis=1)
    if not is_sound.all():
        raise ValueError(f"the box {objects.boxes[is_sound.argmin()].tolist()} is empty or leaves its image")
    return objects
