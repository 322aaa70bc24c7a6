"""Writers of small datasets with boxes, and a build of one source."""

import json
import zlib
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image


def save(path, content):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def image(path, size=(40, 20), orientation=None, white=None):
    """Dark noise that differs from file to file, with a `white` x0, y0, x1, y1 on the stored pixels."""
    pixels = np.random.default_rng(zlib.crc32(str(path).encode())).integers(90, size=(*size[::-1], 3), dtype=np.uint8)
    if white:
        pixels[white[1] : white[3], white[0] : white[2]] = 255
    exif = Image.Exif()
    if orientation:
        exif[ExifTags.Base.Orientation] = orientation
    save(path, b"")
    Image.fromarray(pixels).save(path, exif=exif, quality=95)


def white_box(pixels):
    rows, columns = np.nonzero(pixels.min(axis=2) > 170)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def coco(path, annotations, files=("a.jpg",), categories=None, size=(40, 20)):
    """Annotations are of the first image and category unless they say otherwise."""
    categories = categories or {1: "car"}
    document = {
        "images": [{"id": n, "file_name": f, "width": size[0], "height": size[1]} for n, f in enumerate(files)],
        "categories": [{"id": number, "name": name} for number, name in categories.items()],
        "annotations": [
            {"id": number, "image_id": 0, "category_id": next(iter(categories)), **annotation}
            for number, annotation in enumerate(annotations, 1)
        ],
    }
    save(path, json.dumps(document, indent=1))


def voc(path, objects, size=(40, 20), head=""):
    """Objects are (name, corners), and perhaps further XML."""
    lines = ["<annotation>", f"{head}<size><width>{size[0]}</width><height>{size[1]}</height></size>"]
    for name, corners, *more in objects:
        bounds = "".join(f"<{k}>{v}</{k}>" for k, v in zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True))
        lines.append(f"<object><name>{name}</name>{''.join(more)}<bndbox>{bounds}</bndbox></object>")
    save(path, "\n".join([*lines, "</annotation>"]))


def recipe(kind, splits=("train",), path="data", **options):
    sources = {"source": {"format": kind, "path": str(path), **options}}
    entries = {split: [{"from": "source"}] for split in splits}
    save("r.yaml", json.dumps({"name": "set", "sources": sources, "splits": entries}))
    return "r.yaml"


class Builds:
    def __init__(self, cli, read_samples, read_index):
        self._cli, self._read_samples, self._read_index = cli, read_samples, read_index

    def __call__(self, *arguments, **options):
        """Each sample by its file, with its JSON merged in and its boxes' class `names`."""
        self._cli("build", recipe(*arguments, **options), "--out", "out")
        self.index = self._read_index("out")
        found = {}
        for sample in self._read_samples("out"):
            names = [self.index["classes"][label] for label in sample["json"].get("labels", ())]
            split = sample["__key__"].rpartition("-")[0]
            found[sample["json"]["source"]] = {**sample, **sample["json"], "names": names, "split": split}
        return found

    def error(self, *arguments, **options):
        return " ".join(self._cli("build", recipe(*arguments, **options), "--out", "out", code=2).err.split())
