"""Pictures as the files of each source format."""

import io
import json
import tarfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from benchmarks.pictures import CLASSES, THINGS, Picture, encoded
from synthgen.sample import Pixels

Pictures = Sequence[Picture]
Files = Iterator[tuple[str, bytes | str]]

# What each format calls CLASSES, and last void.
LABEL_IDS = (23, 11, 17, 7, 8, 21, 20, 13, 26, 24, 25, 0)
TRAIN_IDS = (10, 2, 5, 0, 1, 8, 7, 4, 13, 11, 12, 255)
SYNTHIA_IDS = (1, 2, 7, 3, 4, 6, 9, 5, 8, 10, 17, 0)
CAMVID_COLOURS = (
    *[(128, 128, 128), (128, 0, 0), (192, 192, 128), (128, 64, 128), (0, 0, 192), (128, 128, 0)],
    *[(192, 128, 128), (64, 64, 128), (64, 0, 128), (64, 64, 0), (0, 128, 192), (0, 0, 0)],
)


class Layout(NamedTuple):
    files: Callable[[Pictures], Files]
    options: dict[str, Any] = {}  # noqa: RUF012
    has_scenes: bool = True  # or else a class an image


def _as(values: Sequence[object], mask: Pixels) -> Pixels:
    return np.array(values, np.uint8).take(mask, axis=0, mode="clip")


def _folders(pictures: Pictures) -> Files:
    return ((f"{picture.label}/{picture.name}.jpg", picture.jpeg) for picture in pictures)


def _csv(pictures: Pictures) -> Files:
    yield from ((f"images/{picture.name}.jpg", picture.jpeg) for picture in pictures)
    yield "labels.csv", "file,label\n" + "".join(f"images/{p.name}.jpg,{p.label}\n" for p in pictures)


def _tracks(top: str, pictures: Pictures) -> Files:
    for label in {picture.label for picture in pictures}:
        rows = ["Filename;Width;Height;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2;ClassId"]
        for picture in (picture for picture in pictures if picture.label == label):
            name, (width, height) = f"{picture.name[1:]}_00000.ppm", picture.size
            rows.append(f"{name};{width};{height};5;5;{width - 6};{height - 6};{label}")
            yield f"{top}/{label:05d}/{name}", encoded(picture.image, ".ppm")
        yield f"{top}/{label:05d}/GT-{label:05d}.csv", "\n".join(rows)


def _tsrd(pictures: Pictures) -> Files:
    rows = []
    for picture in pictures:
        name, (width, height) = f"{picture.label:03d}_{picture.name[2:]}.png", picture.size
        rows.append(f"{name};{width};{height};5;5;{width - 6};{height - 6};{picture.label};")
        yield f"tsrd-train/{name}", encoded(picture.image)
    yield "TsignRecgTrain4170Annotation.txt", "\n".join(rows)


def _webdataset(pictures: Pictures) -> Files:
    with tarfile.open(fileobj=(shard := io.BytesIO()), mode="w") as tar:
        for picture in pictures:
            for extension, content in (("jpg", picture.jpeg), ("cls", b"%d" % picture.label)):
                (member := tarfile.TarInfo(f"{picture.name}.{extension}")).size = len(content)
                tar.addfile(member, io.BytesIO(content))
    yield "train-000000.tar", shard.getvalue()


def _pairs(image: str, mask: str, stored: Callable[[Pixels], bytes]) -> Callable[[Pictures], Files]:
    def files(pictures: Pictures) -> Files:
        for picture in pictures:
            yield image.format(picture.name), picture.jpeg if image.endswith(".jpg") else encoded(picture.image)
            yield mask.format(picture.name), stored(picture.mask)

    return files


def _grey_or_colour(values: Sequence[object]) -> Callable[[Pixels], bytes]:
    return lambda mask: encoded(_as(values, mask))


def _gta5_mask(mask: Pixels) -> bytes:
    from synthgen.sources.segmentation.known import ALL_LABEL_IDS

    image, file = Image.fromarray(_as(LABEL_IDS, mask)), io.BytesIO()
    image.putpalette([channel for number in range(34) for channel in ALL_LABEL_IDS.shared_colours[number]])
    image.save(file, "PNG")
    return file.getvalue()


def _synthia_mask(mask: Pixels) -> bytes:
    return encoded(np.dstack([_as(SYNTHIA_IDS, mask), np.zeros((*mask.shape, 2))]).astype(np.uint16))


def _coco(pictures: Pictures) -> Files:
    images: list[object] = []
    annotations: list[object] = []
    for number, picture in enumerate(pictures, 1):
        name, (width, height) = f"{picture.name}.jpg", picture.size
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        for label, (x0, y0, x1, y1), polygon in picture.things:
            ids = {"id": len(annotations) + 1, "image_id": number, "category_id": label + 1, "iscrowd": 0}
            shape = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0), "segmentation": [polygon]}
            annotations.append(ids | shape)
        yield f"images/train/{name}", picture.jpeg
    categories = [{"id": number, "name": name} for number, name in enumerate(THINGS, 1)]
    document = {"info": {}, "licenses": [], "categories": categories, "images": images, "annotations": annotations}
    yield "annotations/instances_train.json", json.dumps(document)


def _voc(pictures: Pictures) -> Files:
    corners = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    for picture in pictures:
        head = f"<filename>{picture.name}.jpg</filename>"
        head += "<size><width>{}</width><height>{}</height><depth>3</depth></size>".format(*picture.size)
        things = [f"<object><name>{THINGS[t.label]}</name>{corners.format(*t.box)}</object>" for t in picture.things]
        yield f"Annotations/{picture.name}.xml", f"<annotation>{head}{''.join(things)}</annotation>"
        yield f"JPEGImages/{picture.name}.jpg", picture.jpeg
    yield "ImageSets/Main/train.txt", "".join(f"{picture.name}\n" for picture in pictures)
    yield "labelmap.txt", "".join(f"{name}:::\n" for name in THINGS)


def _yolo(pictures: Pictures) -> Files:
    for picture in pictures:
        width, height = picture.size
        rows = [
            f"{label} {(x0 + x1) / 2 / width} {(y0 + y1) / 2 / height} {(x1 - x0) / width} {(y1 - y0) / height}\n"
            for label, (x0, y0, x1, y1), _ in picture.things
        ]
        yield f"labels/{picture.name}.txt", "".join(rows)
        yield f"images/{picture.name}.jpg", picture.jpeg
    yield "classes.txt", "\n".join(THINGS)


def _kitti(pictures: Pictures) -> Files:
    row = "{} 0 0 0 {} {} {} {} 1.5 1.6 3.9 1 1.5 20 0\n"
    for picture in pictures:
        rows = [row.format(THINGS[thing.label].title(), *thing.box) for thing in picture.things]
        yield f"training/label_2/{picture.name}.txt", "".join(rows)
        yield f"training/image_2/{picture.name}.png", encoded(picture.image)


_CITY = "train/city/city_000000_{}"
_label_ids, _train_ids = _grey_or_colour(LABEL_IDS), _grey_or_colour(TRAIN_IDS)
LAYOUTS = {
    "folders": Layout(_folders, has_scenes=False),
    "images": Layout(_folders, has_scenes=False),
    "csv": Layout(_csv, has_scenes=False),
    "gtsrb": Layout(partial(_tracks, "Final_Training/Images"), has_scenes=False),
    "belgiumts": Layout(partial(_tracks, "Training"), has_scenes=False),
    "tsrd": Layout(_tsrd, has_scenes=False),
    "webdataset": Layout(_webdataset, has_scenes=False),
    "masks": Layout(_pairs("images/{}.jpg", "masks/{}.png", encoded), {"classes": CLASSES}),
    "cityscapes": Layout(
        _pairs(f"leftImg8bit/{_CITY}_leftImg8bit.png", f"gtFine/{_CITY}_gtFine_labelTrainIds.png", _train_ids)
    ),
    "kitti_masks": Layout(_pairs("training/image_2/{}_10.png", "training/semantic/{}_10.png", _label_ids)),
    "gta5": Layout(_pairs("images/{}.png", "labels/{}.png", _gta5_mask)),
    "bdd100k": Layout(_pairs("images/10k/train/{}.jpg", "labels/sem_seg/masks/train/{}.png", _train_ids)),
    "camvid": Layout(_pairs("train/{}.png", "train_labels/{}_L.png", _grey_or_colour(CAMVID_COLOURS))),
    "synthia": Layout(_pairs("RGB/{}.png", "GT/LABELS/{}.png", _synthia_mask)),
    "coco": Layout(_coco, {"read": ["instances"]}),
    "voc": Layout(_voc),
    "yolo": Layout(_yolo),
    "kitti": Layout(_kitti),
}
