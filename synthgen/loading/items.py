"""Stored samples to tensors, and tensors to batches."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict, cast

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import default_collate
from torch.utils.data._utils.collate import default_collate_fn_map

from synthgen.lidar import boxes_3d
from synthgen.sample import Pixels
from synthgen.store.dataset import Record
from synthgen.store.decoding import decoded
from synthgen.store.members import further_in

_USUAL = ("json", "cls", "mask.png", "instances.png")  # members
_RAGGED = ("boxes", "labels", "crowd", "boxes_3d", "points")


class Facts(dict[str, Any]):
    """A sample's own data. Its keys and lengths vary, so every collate function leaves it as it is."""


default_collate_fn_map[Facts] = lambda batch, collate_fn_map=None: list(batch)


class Item(TypedDict):
    """A sample. All items of a split have the same keys."""

    key: str
    json: Facts
    image: Tensor  # uint8 (3, height, width), RGB
    label: NotRequired[int]
    mask: NotRequired[Tensor]  # uint8 (height, width): class ids, 255 for ignore
    boxes: NotRequired[Tensor]  # float32 (boxes, 4): pixel-edge x0, y0, x1, y1
    labels: NotRequired[Tensor]  # int64 (boxes,)
    crowd: NotRequired[Tensor]  # bool (boxes,): a region to ignore, not one object
    instances: NotRequired[Tensor]  # int32 (height, width): k marks the k-th box counted from 1, and 0 none
    soiling: NotRequired[Tensor]  # uint8 (height, width): 0 clean, 1 transparent, 2 opaque
    clean: NotRequired[Tensor]  # like the image, without its dirt
    depth: NotRequired[Tensor]  # float32 (height, width): metres, 0 for unknown
    points: NotRequired[Tensor]  # float32 (points, 4): metres ahead, to the left and up, and reflectance
    calibration: NotRequired[Facts]  # KITTI's matrices, as arrays
    boxes_3d: NotRequired[Tensor]  # float32 (boxes, 7): height, width, length, x, y, z, rotation_y
    extra: NotRequired[Facts]  # the bytes of any other member, by extension


class Batch(TypedDict):
    """Items side by side. Images and masks are stacked where their sizes agree, and listed where they do not."""

    key: list[str]
    json: list[Facts]
    image: Tensor | list[Tensor]
    label: NotRequired[Tensor]
    mask: NotRequired[Tensor | list[Tensor]]
    boxes: NotRequired[list[Tensor]]
    labels: NotRequired[list[Tensor]]
    crowd: NotRequired[list[Tensor]]
    instances: NotRequired[Tensor | list[Tensor]]
    soiling: NotRequired[Tensor | list[Tensor]]
    clean: NotRequired[Tensor | list[Tensor]]
    depth: NotRequired[Tensor | list[Tensor]]
    points: NotRequired[list[Tensor]]
    calibration: NotRequired[list[Facts]]
    boxes_3d: NotRequired[list[Tensor]]
    extra: NotRequired[list[Facts]]


def decode(record: Record, classes: Sequence[str]) -> Item:
    sample = decoded(record, classes)
    item: Item = {"key": record.key, "json": Facts(sample.provenance), "image": _channels_first(sample.image)}
    if sample.label is not None:
        item["label"] = sample.label
    if sample.mask is not None:
        item["mask"] = torch.from_numpy(sample.mask)
    if objects := sample.objects:
        item["boxes"], item["labels"] = torch.from_numpy(objects.boxes), torch.from_numpy(objects.labels)
        item["crowd"] = torch.from_numpy(np.array(objects.attribute("crowd"), bool))
        if objects.instances is not None:  # few of torch's operations take uint16
            item["instances"] = torch.from_numpy(objects.instances.astype(np.int32))
    if sample.soiling is not None:
        item["soiling"] = torch.from_numpy(sample.soiling)
    if sample.clean is not None:
        item["clean"] = _channels_first(sample.clean)
    if sample.depth is not None:
        item["depth"] = torch.from_numpy(sample.depth)
    if sample.lidar:
        item["points"], item["calibration"] = torch.from_numpy(sample.lidar.points), Facts(sample.lidar.calibration)
        if objects:
            item["boxes_3d"] = torch.from_numpy(boxes_3d(objects)).float()
    if others := record.members.keys() - {record.image_format, *_USUAL}:
        others.difference_update(*further_in(others).values())
    if others:
        item["extra"] = Facts({name: content for name, content in record.members.items() if name in others})
    return item


def _channels_first(pixels: Pixels) -> Tensor:
    """In memory too: torch takes longer to rearrange them when it stacks a batch."""
    return torch.from_numpy(cv2.transpose(pixels.reshape(-1, 3)).reshape(3, *pixels.shape[:2]))


def collate(items: Sequence[Item]) -> Batch:
    """A DataLoader's collate_fn for images of any sizes, with any numbers of boxes."""
    rows = cast(Sequence[dict[str, Any]], items)
    return cast(Batch, {name: _column(name, [row[name] for row in rows]) for name in rows[0]})


def _column(name: str, values: list[Any]) -> object:
    if not isinstance(values[0], Tensor):
        return torch.tensor(values) if isinstance(values[0], int | float) else values
    if name in _RAGGED:
        # Views of one tensor leave a worker through one file descriptor, not one each.
        return list(torch.cat(values).split([len(value) for value in values]))
    return default_collate(values) if len({value.shape for value in values}) == 1 else values
