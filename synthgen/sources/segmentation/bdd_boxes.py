"""BDD100K's boxes, in the JSON of its 2018 and 2020 releases."""

import posixpath
from collections.abc import Sequence

import msgspec
import numpy as np

from synthgen.errors import InputError
from synthgen.files import IMAGE_SUFFIXES, files_under
from synthgen.sample import Objects
from synthgen.sources.base import SourceOptions
from synthgen.sources.boxed import BoxedFiles, Boxes
from synthgen.sources.finder import ImageFinder
from synthgen.sources.layout import several, split_in
from synthgen.sources.segmentation.layouts import folders_of
from synthgen.sources.stream import FileStream
from synthgen.sources.typed_json import Real, read_typed
from synthgen.wording import counted

_CLASSES = ("pedestrian", "rider", "car", "truck", "bus", "train", "motorcycle", "bicycle")
_SIGNS = ("traffic light", "traffic sign")
_RENAMED = {"person": "pedestrian", "motor": "motorcycle", "bike": "bicycle"}  # 2018's names


class _Box(msgspec.Struct, gc=False):
    x1: Real
    y1: Real
    x2: Real
    y2: Real


class _Flags(msgspec.Struct, gc=False):
    crowd: bool = False
    occluded: bool = False
    truncated: bool = False


class _Label(msgspec.Struct, gc=False):
    category: str
    box2d: _Box | None = None  # lanes and drivable areas have none
    attributes: _Flags | None = None


class _Moment(msgspec.Struct, gc=False):
    objects: list[_Label]


class _Frame(msgspec.Struct, gc=False):
    name: str
    labels: list[_Label] | None = None
    frames: list[_Moment] = []  # in a file of one image


def open_boxes(options: SourceOptions, label_files: Sequence[str]) -> FileStream:
    root, bad = options.path, options.bad_files()
    if not label_files:
        raise InputError(f"{root}: no boxes found. Expected labels/det_20/det_train.json.")
    # The 10k set repeats some of these names.
    top = next(iter(folders_of(root, ["images/100k", "100k"])), "")
    images = [posixpath.join(top, file) for file in files_under(root / top, IMAGE_SUFFIXES)]
    find, excluded = ImageFinder(images), options.excluded(images)
    ids = {name: number for number, name in enumerate((*_CLASSES, *_SIGNS))}
    boxes: dict[str, Boxes] = {}
    splits: dict[str, str | None] = {}
    for file in label_files:
        with bad.trying(file):
            frames = read_typed(root / file, list[_Frame] | _Frame, "BDD100K's labels")
            for frame in frames if isinstance(frames, list) else [frames]:
                try:
                    image = find(frame.name, split_in(file), f"{root}/{file}")
                except InputError as error:
                    bad.add(frame.name, str(error))
                    continue
                if image in boxes:
                    raise InputError(f"{root / file}: {frame.name} has labels in {boxes[image].where} already.")
                boxes[image], splits[image] = Boxes(str(root / file), _objects(frame, ids)), split_in(file)
    stream = BoxedFiles(options, list(ids), {f: boxes[f] for f in images if f in boxes and f not in excluded}, bad)
    stream.own_splits = several(splits[file] for file in stream.files)
    if unlisted := [file for file in images if file not in boxes and file not in excluded]:
        stream.notes = [f"left out {counted(len(unlisted), 'image')} without labels, such as {unlisted[0]}."]
    return stream


def _objects(frame: _Frame, ids: dict[str, int]) -> Objects:
    """A category beyond the benchmark's ten is added to `ids`."""
    labels = [label for label in frame.labels or (frame.frames[0].objects if frame.frames else ()) if label.box2d]
    # x2 and y2 are the last pixel inside the box.
    corners = [(box.x1, box.y1, box.x2 + 1, box.y2 + 1) for label in labels if (box := label.box2d)]
    numbers = [ids.setdefault(_RENAMED.get(label.category, label.category), len(ids)) for label in labels]
    flags = [label.attributes or _Flags() for label in labels]
    attributes = {name: [getattr(flag, name) for flag in flags] for name in _Flags.__struct_fields__}
    return Objects(np.array(corners, np.float32).reshape(-1, 4), np.array(numbers, np.int64), attributes)
