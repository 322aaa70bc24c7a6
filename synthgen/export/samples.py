"""A stored sample as the writers see it. Its image is never decoded."""

from functools import cached_property
from typing import Any

import orjson
from numpy.typing import NDArray

from synthgen.sample import Objects
from synthgen.store.dataset import Record
from synthgen.store.pixels import decode_ids
from synthgen.store.shard import objects_from

CLASS, BOXES, INSTANCES, MASK = "image classes", "boxes", "instance masks", "semantic masks"
_KINDS = {"cls": CLASS, "instances.png": INSTANCES, "mask.png": MASK}


class Stored:
    def __init__(self, record: Record) -> None:
        self.key, self.members, self.image_format = record.key, record.members, record.image_format
        self.image, self.file = self.members[self.image_format], f"{self.key}.{self.image_format}"

    @cached_property
    def facts(self) -> dict[str, Any]:
        return orjson.loads(self.members["json"])

    @cached_property
    def objects(self) -> Objects:
        return objects_from(self.facts)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, of a sample with boxes."""
        return self.facts["width"], self.facts["height"]

    def pixels(self, member: str) -> NDArray[Any]:
        return decode_ids(self.members[member])

    def kinds(self) -> list[str]:
        """What it holds beside its image and provenance."""
        others = [name for name in self.members if name not in ("json", self.image_format)]
        return [BOXES] * ("boxes" in self.facts) + [_KINDS.get(name, f"{name} members") for name in others]
