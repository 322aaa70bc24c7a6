"""A built dataset as the writers see it. Its images are never decoded."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import orjson
from numpy.typing import NDArray

from synthgen.errors import InputError
from synthgen.export.samples import BOXES, CLASS, INSTANCES, MASK, Contents, Labelled, Split
from synthgen.sample import Instances, Lidar, Pixels
from synthgen.store.dataset import Record, StoredSplit, find_dataset
from synthgen.store.further import CODECS
from synthgen.store.index import INDEX
from synthgen.store.members import FURTHER
from synthgen.store.objects import objects_from
from synthgen.store.pixels import decode_ids

_KINDS = {"cls": CLASS, "instances.png": INSTANCES, "mask.png": MASK}
_KINDS |= {
    name.format(image): kind.words for kind in FURTHER.values() for name in kind.extensions for image in ("jpg", "png")
}


def open_built(dataset: str, asked: Sequence[str]) -> Contents:
    folder, index = find_dataset(dataset)
    stored = {split: StoredSplit(folder, index, split) for split in asked or index.splits}
    if empty := [split for split, records in stored.items() if not records]:
        raise InputError(f"{folder / INDEX}: damaged, since it lists no shard of {empty[0]}. Build the dataset again.")
    read = partial(_Stored, len(index.classes))

    def samples(split: str) -> Iterator[Labelled]:
        return map(read, stored[split].verified())  # images are copied unread, so nothing else would notice damage

    splits = {name: Split(len(own), read(own[0]).kinds(), partial(samples, name)) for name, own in stored.items()}
    return Contents(index.name, folder, index.classes, splits, index.json_fields)


class _Stored(Labelled):
    def __init__(self, class_count: int, record: Record) -> None:
        self.key, self._record, self.image_format = record.key, record, record.image_format
        with self._undamaged() as members:
            if not re.fullmatch(r"\w+-\d+", self.key, re.ASCII):
                raise ValueError("its name is not a split and a number")
            self.image, self.facts, ids = members[self.image_format], dict(orjson.loads(members["json"])), []
            if "cls" in members:
                ids.append(label := int(members["cls"]))
                self.label = label
            if "boxes" in self.facts:
                self.size = self.facts["width"], self.facts["height"]
                self.objects, self.boxes = objects_from(self.facts), self.facts["boxes"]
                ids += self.objects.labels.tolist()
            if ids and not 0 <= min(ids) <= max(ids) < class_count:
                raise ValueError("it has a class id that the index does not list")

    def kinds(self) -> list[str]:
        others = [name for name in self._record.members if name not in ("json", self.image_format)]
        return [BOXES] * ("boxes" in self.facts) + [*{_KINDS.get(name, f"{name} members"): None for name in others}]

    def instances(self) -> Instances:
        return self._ids("instances.png")

    def mask(self) -> Pixels:
        return self._ids("mask.png")

    def mask_png(self) -> bytes:
        with self._undamaged() as members:
            return members["mask.png"]

    def lidar(self) -> Lidar:
        with self._undamaged() as members:
            return CODECS["lidar"].decode(*(members[name] for name in FURTHER["lidar"].extensions))

    def _ids(self, name: str) -> NDArray[Any]:
        with self._undamaged() as members:
            if (ids := decode_ids(members[name])).ndim != 2:
                raise ValueError(f"its {name} is in colour")
            return ids

    @contextmanager
    def _undamaged(self) -> Iterator[dict[str, bytes]]:
        try:
            yield self._record.members
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise self._record.damaged(error) from None
