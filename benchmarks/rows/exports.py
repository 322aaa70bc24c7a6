"""`synthgen export` against `datum convert`, as whole processes. Both are told the source's format."""

from functools import partial

from benchmarks.inputs import Inputs
from benchmarks.pictures import LARGE, SIGNS, SMALL, Size
from benchmarks.rows import Row
from benchmarks.timing import OURS, Command, Sides

# Datumaro has no plain folder of masks, and CamVid's layout is the nearest.
_DATUMARO = {
    "coco": "coco_instances",
    "voc": "voc_detection",
    "yolo": "yolo",
    "kitti": "kitti_detection",
    "folders": "imagenet",
    "masks": "camvid",
    "cityscapes": "cityscapes",
}


def _sides(to: str, format_name: str, size: Size, count: int, inputs: Inputs, is_built: bool = False) -> Sides:
    folder, makes = inputs.folder(format_name, size, count), "out/**/*.[jp][pn]g"
    ours: list[object] = [folder, "--format", format_name, *["--read=boxes"] * (format_name in ("coco", "voc"))]
    if is_built:
        ours = [inputs.built(inputs.recipe({"format": format_name, "path": str(folder)}))]
    theirs = [inputs.datum, "convert", "-i", folder, "-if", _DATUMARO[format_name], "-f", _DATUMARO[to], "-o", "out"]
    return {
        OURS: Command([["synthgen", "export", *ours, "--to", to, "--out=out"]], makes=makes),
        "Datumaro": Command([[*theirs, "--", "--save-media"]], makes=makes),
    }


_BOXES = {SMALL: 1000, LARGE: 100}
_CASES = [
    ("coco", "voc", _BOXES),
    ("yolo", "coco", _BOXES),
    ("yolo", "coco", {SMALL: 40}),
    ("voc", "coco", _BOXES),
    ("kitti", "coco", _BOXES),
    ("folders", "folders", {SIGNS: 2000, LARGE: 100}),
    ("masks", "cityscapes", {SMALL: 96, LARGE: 4}),
]
ROWS = [
    Row(f"{to} from {source}, {count:,} of {size}", partial(_sides, to, source, size, count))
    for to, source, counts in _CASES
    for size, count in counts.items()
]
ROWS.append(Row(f"yolo from shards, 1,000 of {SMALL}", partial(_sides, "yolo", "coco", SMALL, 1000, is_built=True)))
