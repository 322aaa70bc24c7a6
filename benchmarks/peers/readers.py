"""Readers of each source format. They give RGB pixels and class ids, as synthgen does, and check nothing."""

import contextlib
import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
import webdataset
from PIL import Image
from pycocotools.coco import COCO
from torchvision.datasets import ImageFolder

from benchmarks.layouts import CAMVID_COLOURS, LABEL_IDS, SYNTHIA_IDS
from benchmarks.pictures import THINGS
from synthgen.sample import Pixels

Samples = Iterator[object]
Reader = Callable[[Path], Iterable[object]]


def read(file: Path) -> Pixels:
    return cv2.imread(str(file), cv2.IMREAD_COLOR_RGB)


def decode(content: bytes) -> Pixels:
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB)


def _folders(root: Path) -> Samples:
    return ((read(file), int(file.parent.name)) for file in sorted(root.glob("*/*")))


def _image_folder(root: Path) -> Samples:
    return ((np.asarray(image), label) for image, label in ImageFolder(root))


def _tables(pattern: str, delimiter: str, root: Path) -> Samples:
    for table in sorted(root.rglob(pattern)):
        rows = list(csv.reader(table.read_text().splitlines(), delimiter=delimiter))
        yield from ((read(table.parent / row[0]), int(row[-1])) for row in rows[1:])


def _tsrd(root: Path) -> Samples:
    for name, *numbers, _ in csv.reader(next(root.glob("*.txt")).read_text().splitlines(), delimiter=";"):
        _, _, x0, y0, x1, y1, label = map(int, numbers)
        yield read(root / "tsrd-train" / name)[y0 - 5 : y1 + 5, x0 - 5 : x1 + 5], label


def _shards(root: Path) -> Samples:
    shards = webdataset.WebDataset(list(map(str, root.glob("*.tar"))), shardshuffle=False)
    return iter(shards.decode(webdataset.handle_extension("jpg", decode)))


def _pairs(images: str, masks: str, ids: Callable[[Path], Pixels], root: Path) -> Samples:
    pairs = zip(sorted(root.glob(images)), sorted(root.glob(masks)), strict=True)
    return ((read(image), ids(mask)) for image, mask in pairs)


def _table(stored: Sequence[int], length: int = 256) -> Pixels:
    table = np.full(length, 255, np.uint8)
    table[list(stored[:-1])] = range(len(stored) - 1)
    return table


def _grey(file: Path) -> Pixels:
    return np.asarray(Image.open(file))


def _label_ids(file: Path) -> Pixels:
    return cv2.LUT(_grey(file), _table(LABEL_IDS))


_BY_COLOUR = _table([red << 16 | green << 8 | blue for red, green, blue in CAMVID_COLOURS], 1 << 24)


def _colours(file: Path) -> Pixels:
    packed = cv2.cvtColor(cv2.imread(str(file)), cv2.COLOR_BGR2BGRA).view(np.uint32)[..., 0]
    return _BY_COLOUR.take(packed & 0xFFFFFF)


def _sixteen_bits(file: Path) -> Pixels:
    return cv2.LUT(cv2.imread(str(file), cv2.IMREAD_UNCHANGED)[..., 2].astype(np.uint8), _table(SYNTHIA_IDS))


def _coco(root: Path) -> Samples:
    with contextlib.redirect_stdout(None):
        coco = COCO(root / "annotations/instances_train.json")
    for number, image in coco.imgs.items():
        things: list[dict[str, Any]] = coco.imgToAnns[number]
        instances = np.zeros((image["height"], image["width"]), np.uint16, "F")
        for row, thing in enumerate(things, 1):
            np.copyto(instances, row, where=coco.annToMask(thing).view(bool))
        boxes = np.array([(*thing["bbox"], thing["category_id"]) for thing in things])
        yield read(root / "images/train" / image["file_name"]), boxes, cv2.transpose(instances.T)


def _voc(root: Path) -> Samples:
    for file in sorted(root.glob("Annotations/*")):
        things = [
            (THINGS.index(thing.findtext("name")), *(float(corner.text or 0) for corner in thing.iterfind("bndbox/*")))
            for thing in ElementTree.parse(file).iterfind("object")
        ]
        yield read(root / f"JPEGImages/{file.stem}.jpg"), np.array(things)


def _rows(images: str, labels: str, root: Path) -> Samples:
    for image, file in zip(sorted(root.glob(images)), sorted(root.glob(labels)), strict=True):
        rows = [line.split() for line in file.read_text().splitlines()]
        yield read(image), [row[0] for row in rows], np.array([row[1:] for row in rows], np.float32)


SCRIPT = "script"
READERS: dict[str, dict[str, Reader]] = {
    "folders": {SCRIPT: _folders, "torchvision": _image_folder},
    "images": {SCRIPT: _folders},
    "csv": {SCRIPT: partial(_tables, "labels.csv", ",")},
    "gtsrb": {SCRIPT: partial(_tables, "GT-*.csv", ";")},
    "belgiumts": {SCRIPT: partial(_tables, "GT-*.csv", ";")},
    "tsrd": {SCRIPT: _tsrd},
    "webdataset": {"webdataset": _shards},
    "masks": {SCRIPT: partial(_pairs, "images/*", "masks/*", _grey)},
    "cityscapes": {SCRIPT: partial(_pairs, "leftImg8bit/*/*/*", "gtFine/*/*/*", _grey)},
    "kitti_masks": {SCRIPT: partial(_pairs, "training/image_2/*", "training/semantic/*", _label_ids)},
    "gta5": {SCRIPT: partial(_pairs, "images/*", "labels/*", _label_ids)},
    "bdd100k": {SCRIPT: partial(_pairs, "images/10k/*/*", "labels/sem_seg/masks/*/*", _grey)},
    "camvid": {SCRIPT: partial(_pairs, "train/*", "train_labels/*", _colours)},
    "synthia": {SCRIPT: partial(_pairs, "RGB/*", "GT/LABELS/*", _sixteen_bits)},
    "coco": {"pycocotools": _coco},
    "voc": {SCRIPT: _voc},
    "yolo": {SCRIPT: partial(_rows, "images/*", "labels/*")},
    "kitti": {SCRIPT: partial(_rows, "training/image_2/*", "training/label_2/*")},
}
