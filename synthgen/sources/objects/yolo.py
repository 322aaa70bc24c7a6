"""Reading YOLO labels, in Darknet's and Ultralytics' layouts."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson

from synthgen.errors import InputError
from synthgen.files import read_text
from synthgen.sources.label_files import lines_of
from synthgen.sources.layout import plain, split_name, split_of
from synthgen.sources.objects.layout import inside, listed_names, shallowest, tails
from synthgen.sources.objects.reader import BACKGROUND, UNLISTED, Reader
from synthgen.sources.objects.records import Box, Corners, Record, Size, extent, number
from synthgen.sources.objects.shapes import ClassIds, Painted, paint_instances
from synthgen.yaml_file import read_yaml

MAX_CLASS_ID = 99_999
_ROW = re.compile(r"(?=.*[.,])\d[\d.e+]*( -?[\d.,][\d.,e+-]*){4,}", re.I)
_SPLIT_LISTS = r"(?i)(train|val|valid|test)(20\d\d)?\.txt"
_NO_SPLITS = {"path", "names", "nc", "download", "backup", "kpt_shape", "flip_idx", "classes", "eval", "results"}
_FARTHEST = 2  # a share of the image; beyond it, the numbers are pixels or per cent


class YoloReader(Reader):
    suffixes = frozenset({".txt", ".names", ".labels", ".data", ".yaml", ".yml"})
    expected = "images, and for each a text file of its name beside it or under labels/"

    def is_recognised(self) -> bool:
        texts = [file for file in self.others if file.lower().endswith(".txt")]
        paths = {file: self.root / file for file in texts[:2000]}  # most may be empty, as true negatives
        filled = [file for file, path in paths.items() if path.exists() and path.stat().st_size]
        return bool(self.images) and self.has_first_line(filled, _ROW)

    def _index(self) -> None:
        config_file, config = self._config()
        self.has_keypoints = "kpt_shape" in config
        self.names = self._names(config_file, config)
        texts = [file for file in self.others if file.lower().endswith(".txt")]
        pairs = self.pair(self.images, texts)
        paired = set(pairs.values())
        strays = [file for file in texts if file not in paired]
        self.refuse_orphans([file for file in strays if self.has_first_line([file], _ROW)], pairs)
        sides = self.sides(self._listed(config_file, config, strays))
        # Pictures outside images/, such as a preview, are not part of the dataset unless they have labels.
        photos = set(inside(self.images, "images") or self.images)
        for image in self.images:
            split = sides.get(image, UNLISTED) if sides else split_of(image)
            if image in pairs:
                self.add_rows(Record(image, split, pairs[image]), self._box)
            elif image in photos:
                self.unlabelled[image] = split
        if not self.names:
            self.names = [str(label) for label in range(max(map(int, self.seen_names), default=-1) + 1)]
            self.notes.append("no file names its classes, so their ids are their names. class_map can rename them.")
        if self.shaped[True]:
            self.has = ("instances",)
        if "masks" in self.options.read and BACKGROUND not in self.names:
            self.names.append(BACKGROUND)

    def _config(self) -> tuple[str, dict[str, Any]]:
        """Ultralytics' data.yaml or Darknet's obj.data. Only names and paths are taken from it."""
        for file in shallowest(self.others, r"(?i).*\.ya?ml"):
            if re.search(r"(?m)^[^\w\n]*names\W*:", read_text(self.root / file)):
                (document := read_yaml(self.root / file)).refuse_mistakes()
                if isinstance(document.data, dict) and "names" in document.data:
                    return file, document.data
        for file in shallowest(self.others, r"(?i).*\.data"):
            entries = (line.partition("=") for _, line in lines_of(self.root / file))
            return file, {key.strip(): value.strip() for key, _, value in entries if key.strip() != "names"}
        return "", {}

    def _names(self, config_file: str, config: dict[str, Any]) -> list[str]:
        names = config.get("names")
        if isinstance(names, dict) and all(key.isdecimal() and len(key) <= len(str(MAX_CLASS_ID)) for key in names):
            by_id = {int(key): name for key, name in names.items()}
            names = [by_id.get(label, label) for label in range(max(by_id, default=-1) + 1)]
        if names is None:
            return listed_names(self.root, self.others)
        if not isinstance(names, list) or any(name is None or isinstance(name, list | dict) for name in names):
            raise InputError(f"{self.root / config_file}: names should be a list of names, or map ids to names.")
        return [str(name) for name in names]

    def _listed(self, config_file: str, config: dict[str, Any], texts: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Each image with the split that the config, or else train.txt and its like, puts it in."""
        by_path = {plain(file): file for file in (*self.images, *texts)}
        folders = {folder for file in self.images for folder in _parents(plain(file))}
        base = posixpath.dirname(config_file)
        places = [
            (split_name(key), str(place))
            for key, value in config.items()
            for place in (value if isinstance(value, list) else [value])
            if key not in _NO_SPLITS and isinstance(place, str)
        ]
        found = [(split, _find(place, base, by_path) or _find(place, base, folders)) for split, place in places]
        lists = [(split_name(posixpath.basename(file)[:-4]), plain(file)) for file in shallowest(texts, _SPLIT_LISTS)]
        for split, place in [(split, place) for split, place in found if place] or lists:
            if place in folders:
                yield from ((image, split) for image in self.images if plain(image).startswith(f"{place}/"))
            elif place.lower().endswith(".txt"):
                for line, text in lines_of(path := self.root / by_path[place]):
                    nearby = posixpath.dirname(place)
                    if image := _find(text, nearby, by_path) or _find(text, posixpath.join(nearby, "images"), by_path):
                        yield by_path[image], split
                    else:
                        self.bad.add(f"{place}:{line}", f"{path}:{line}: the image {text} is missing.")

    def _box(self, path: Path, line: int, row: list[str]) -> Box:
        where = f"{path}:{line}"
        label, *values = (number(cell, "each value", where) for cell in row)
        values = values[:4] if self.has_keypoints else values
        if len(values) < 4 or (len(values) > 5 and len(values) % 2):
            raise InputError(
                f"{where}: has {len(values) + 1} values. Expected a class id, then the centre's x and y, the width and "
                "the height, or a polygon's points."
            )
        last = len(self.names) - 1 if self.names else MAX_CLASS_ID
        if not label.is_integer() or not 0 <= label <= last:
            raise InputError(f"{where}: the class id is {label:g}, but should be a whole number from 0 to {last}.")
        if max(map(abs, values)) > _FARTHEST:
            raise InputError(f"{where}: {max(values, key=abs):g} should be a share of the image's size, from 0 to 1.")
        name = self.names[int(label)] if self.names else str(int(label))
        self.shaped[len(values) > 5] += 1
        if len(values) > 5:
            return Box(name, extent(values), f":{line}", shape=orjson.dumps(values) if self.wants_shapes else b"")
        x, y, width, height, *score = values
        corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        return Box(name, corners, f":{line}", {"score": score[0]} if score else {})

    def in_pixels(self, record: Record, boxes: Sequence[Box], size: Size) -> list[Corners]:
        """To a hundredth of a pixel, which takes out the rounding of the six decimals that tools write."""
        return [extent([round(value, 2) for value in _scaled(box.corners, size)]) for box in boxes]

    def paint(self, record: Record, boxes: Sequence[Box], size: Size, ids: ClassIds) -> Painted:
        shapes = [[_scaled(orjson.loads(box.shape), size)] if box.shape else None for box in boxes]
        instances = paint_instances(boxes, shapes, size, f"{self.root}/{record.label_file}")
        return self.with_classes(instances, record, boxes, size, ids)


def _scaled(points: Sequence[float], size: Size) -> list[float]:
    return [value * size[position % 2] for position, value in enumerate(points)]


def _parents(file: str) -> Iterator[str]:
    while file := posixpath.dirname(file):
        yield file


def _find(path: str, base: str, known: dict[str, str] | set[str]) -> str | None:
    """Paths in these files start from the folder that the trainer ran in, which may be anywhere."""
    choices = (choice for tail in tails(path) for choice in (posixpath.join(plain(base), tail), tail))
    return next((choice for choice in choices if choice in known), None)
