"""Boxes to a sample's JSON, and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from synthgen.sample import ATTRIBUTES, Instances, Objects


def object_facts(objects: Objects) -> dict[str, Any]:
    """The per-box lists of a sample's JSON: always boxes, labels and crowd, then the source's other attributes."""
    boxes = np.ascontiguousarray(objects.boxes)  # as float32, 473.07 is not written as 473.07000732421875
    labels = objects.labels.tolist()
    return {"boxes": boxes, "labels": labels, "crowd": objects.attribute("crowd"), **objects.attributes}


@np.errstate(over="ignore")  # readers refuse infinite boxes
def objects_from(facts: Mapping[str, Any], instances: Instances | None = None) -> Objects:
    """The inverse of `object_facts`."""
    boxes, labels = np.array(facts["boxes"], np.float32).reshape(-1, 4), np.array(facts["labels"], np.int64)
    attributes = {name: facts[name] for name in ATTRIBUTES if isinstance(facts.get(name), list)}
    return Objects(boxes, labels, attributes, instances)
