"""A built dataset as the writers see it. Its images are never decoded."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import orjson

from synthgen.export.samples import BOXES, CLASS, INSTANCES, MASK, Contents, Labelled, Split
from synthgen.sample import Instances, Lidar, Pixels
from synthgen.store.dataset import Record, StoredSplit, find_dataset
from synthgen.store.further import CODECS
from synthgen.store.members import FURTHER
from synthgen.store.pixels import decode_ids
from synthgen.store.shard import objects_from

_KINDS = {"cls": CLASS, "instances.png": INSTANCES, "mask.png": MASK}
_KINDS |= {
    name.format(image): kind.words for kind in FURTHER.values() for name in kind.extensions for image in ("jpg", "png")
}


def open_built(dataset: str, asked: Sequence[str]) -> Contents:
    folder, index = find_dataset(dataset)
    stored = {split: StoredSplit(folder, index, split) for split in asked or index.splits}
    splits = {name: Split(len(own), _Stored(own[0]).kinds, partial(_samples, own)) for name, own in stored.items()}
    return Contents(index.name, folder, index.classes, splits, index.json_fields)


def _samples(records: StoredSplit) -> Iterator[Labelled]:
    return map(_Stored, records.verified())  # images are copied unread, so nothing else would notice a damaged one


class _Stored(Labelled):
    def __init__(self, record: Record) -> None:
        self.key, self._members, self.image_format = record.key, record.members, record.image_format
        try:
            if not re.fullmatch(r"\w+-\d+", self.key, re.ASCII):
                raise ValueError("its name is not a split and a number")
            self.image, facts = self._members[self.image_format], orjson.loads(self._members["json"])
            if "cls" in self._members:
                self.label = int(self._members["cls"])
            if "boxes" in facts:
                self.size = facts["width"], facts["height"]
                self.objects, self.boxes = objects_from(facts), facts["boxes"]
        except (KeyError, ValueError) as error:
            raise record.damaged(error) from None
        others = [name for name in self._members if name not in ("json", self.image_format)]
        self.kinds = [BOXES] * ("boxes" in facts) + [*{_KINDS.get(name, f"{name} members"): None for name in others}]
        self.facts = facts

    def instances(self) -> Instances:
        return decode_ids(self._members["instances.png"])

    def mask(self) -> Pixels:
        return decode_ids(self.mask_png())

    def mask_png(self) -> bytes:
        return self._members["mask.png"]

    def lidar(self) -> Lidar:
        return CODECS["lidar"].decode(*map(self._members.get, FURTHER["lidar"].extensions))
