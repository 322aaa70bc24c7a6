"""Reading COCO: which JSON files to take, where their images lie, and what their annotations mean."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from synthgen.errors import InputError, nearest
from synthgen.sample import Instances
from synthgen.sources.finder import ImageFinder
from synthgen.sources.label_files import read_bytes
from synthgen.sources.layout import plain, split_in, split_name, split_of
from synthgen.sources.objects import coco_json
from synthgen.sources.objects.formats import Coco
from synthgen.sources.objects.layout import inside, tails
from synthgen.sources.objects.reader import BACKGROUND, Reader
from synthgen.sources.objects.records import Box, Record, Size, extent
from synthgen.sources.objects.shapes import ClassIds, Painted, corners_of, mask_file, paint_instances, run_lengths
from synthgen.sources.typed_json import read_typed
from synthgen.wording import some

if TYPE_CHECKING:
    from synthgen.sources.segmentation.pixels import MaskFile

_TASKS = ("instances", "", "panoptic", "stuff", "person_keypoints")  # the first that a source has is read
_FILE_NAME = re.compile(r"(instances|panoptic|stuff|person_keypoints|captions|image_info|labels)_(.+)\.json", re.I)
_START = re.compile(rb'"(images|annotations|categories)"\s*:\s*\[')
_DEEPEST = 3


class CocoReader(Reader):
    suffixes = frozenset({".json"})
    expected = "annotations/instances_<split>.json or <split>/_annotations.coco.json, and the images that they list"
    lists_its_images = True

    def __init__(self, options: Coco) -> None:
        super().__init__(options)
        self._pattern = options.annotations
        self._by_path = {plain(file): file for file in self.images}
        self._finder = ImageFinder(self.images)
        self._folder_splits = {split_of(file) for file in self.images}
        self._labels_every_pixel = False

    def is_recognised(self) -> bool:
        return any(_task(file) in _TASKS for file in self._candidates())

    def _candidates(self) -> Iterator[str]:
        for file in self.others:
            is_official = _FILE_NAME.fullmatch(posixpath.basename(file))
            if file.count("/") <= _DEEPEST and (is_official or _START.search(read_bytes(self.root / file, 1 << 16))):
                yield file

    def _chosen(self) -> list[str]:
        if self._pattern:
            if files := [file for file in self.others if file == self._pattern or fnmatchcase(file, self._pattern)]:
                return files
            raise InputError(f"{self.root}: no JSON file is '{self._pattern}'. {nearest(self._pattern, self.others)}")
        found = list(self._candidates())
        for task in _TASKS:
            if files := [file for file in found if _task(file) == task]:
                if others := [file for file in found if _task(file) != task and _task(file) in _TASKS]:
                    self.notes.append(f"not read, unless 'annotations' names them: {some(others)}.")
                return files
        raise InputError(f"{self.root}: no COCO file with boxes or masks found. Expected {self.expected}.")

    def _index(self) -> None:
        files = self._chosen()
        self._labels_every_pixel = all(_task(file) in ("panoptic", "stuff") for file in files)
        ranks: dict[str, tuple[bool, int]] = {}
        listed = [entry for file in files for entry in self._read(file, ranks)]
        self.names = sorted(ranks, key=ranks.__getitem__)
        sides = self.sides((record.file, record.split or "") for record in listed)
        self._keep_one_each([record for record in listed if sides[record.file] == record.split])
        masks = set(inside(self.images, r"annotations|panoptic_[^/]*|stuff_[^/]*_pixelmaps"))
        for image in self.images:
            if image not in self.records and image not in masks and image not in self.bad:
                self.unlabelled[image] = split_of(image)
        if self.shaped[True]:
            self.has = ("instances", "masks") if self._labels_every_pixel else ("instances",)
        if "masks" in self.options.read and not self._labels_every_pixel and BACKGROUND not in self.names:
            self.names.append(BACKGROUND)
        del self._by_path, self._finder  # a worker needs neither

    def _keep_one_each(self, records: Sequence[Record]) -> None:
        self.records = {}
        for record in records:
            if (first := self.records.setdefault(record.file, record)).packed != record.packed:
                reason = f"lists {record.file} with other labels than it has in {first.label_file}"
                self.bad.add(record.file, f"{self.root / record.label_file}: {reason}. Keep one entry.")

    def _read(self, file: str, ranks: dict[str, tuple[bool, int]]) -> Iterator[Record]:
        """Also notes in `ranks` how each class sorts: by its id."""
        path = f"{self.root}/{file}"
        document = read_typed(path, coco_json.Document, "a COCO file", strict=False)
        if document.annotations is None:
            return
        names = coco_json.category_names(document, path)
        for key, name in names.items():
            ranks.setdefault(name, (False, int(key)) if re.fullmatch(r"-?\d{1,18}", key) else (True, len(ranks)))
        by_image: dict[str, list[msgspec.Raw]] = defaultdict(list)
        for raw in document.annotations:
            try:
                by_image[coco_json.image_id(raw, path)].append(raw)
            except InputError as error:  # `trying` would take longer than the decoding
                self.bad.add(file, str(error))
        document.annotations = None
        split, folders, seen = _split(file), _image_folders(file), set()
        for image in document.images:
            key = coco_json.key(image.id)
            if key in seen:
                raise InputError(f"{path}: two images have the id {key}, so their annotations cannot be told apart.")
            seen.add(key)
            raws = by_image.pop(key, [])
            try:
                found = self._locate(image.file_name, file, folders)
            except InputError as error:
                self.bad.add(f"{file}: image {key}", str(error))
                continue
            with self.bad.trying(found):
                size = (round(image.width), round(image.height)) if image.width and image.height else None
                record = Record(found, split, file, stated_size=size)
                self.add(record, [box for raw in raws for box in self._boxes(raw, record, names)])
                yield record
        for key in by_image:
            self.bad.add(f"{file}: image {key}", f"{path}: annotations name the image id {key}, which no image has.")

    def _locate(self, name: str, file: str, folders: Sequence[str]) -> str:
        """Under the usual folders, or else anywhere if only one image can be meant."""
        for tail in tails(name):
            for folder in folders:
                if found := self._by_path.get(folder + tail):
                    return found
        found = self._finder(plain(name), split := _split(file), self.root / file)
        # Where this split has a folder of its own, a namesake in another split's is another photo.
        if split in self._folder_splits and split_of(found) not in (split, None):
            raise InputError(f"{self.root / file}: the image {name} is missing.")
        return found

    def _boxes(self, raw: msgspec.Raw, record: Record, names: dict[str, str]) -> Iterator[Box]:
        path = f"{self.root}/{record.label_file}"
        annotation = coco_json.annotation(raw, path)
        if (is_panoptic := annotation.segments_info is not None) and self.wants_shapes:
            mask = posixpath.normpath(plain(f"{record.label_file[:-5]}/{annotation.file_name}"))
            if mask not in self._by_path:
                raise InputError(f"{path}: the mask {mask} is missing.")
            record.mask_files = (self._by_path[mask],)
        for segment in annotation.segments_info or () if is_panoptic else [annotation]:
            place = f": annotation {segment.id}"
            if (name := names.get(coco_json.key(segment.category_id))) is None:
                raise InputError(f"{path}{place}: the category_id {segment.category_id} is not under categories.")
            shape = coco_json.key(segment.id).encode() if is_panoptic else segment.shape()
            self.has_keypoints |= len(segment.keypoints) > len("null")
            self.shaped[bool(shape)] += 1
            if segment.bbox and len(segment.bbox) == 4:
                x, y, width, height = segment.bbox
                corners = x, y, x + width, y + height
            elif not segment.bbox and not is_panoptic and (drawn := coco_json.shape(shape, path + place)):
                if isinstance(drawn, list):
                    corners = extent([value for polygon in drawn for value in polygon])
                else:
                    corners = corners_of(run_lengths(drawn, drawn["size"][::-1], path + place), drawn["size"][0])
            else:
                raise InputError(f"{path}{place}: bbox should be x, y, width and height, not {segment.bbox}.")
            yield Box(name, corners, place, segment.facts(), shape if self.wants_shapes else b"")

    def paint(self, record: Record, boxes: Sequence[Box], size: Size, ids: ClassIds) -> Painted:
        path = f"{self.root}/{record.label_file}"
        if record.mask_files:
            instances = _panoptic_instances(mask_file(self.root, record, 0, size), boxes)
        else:
            instances = paint_instances(boxes, [coco_json.shape(b.shape, path + b.place) for b in boxes], size, path)
        return self.with_classes(instances, record, boxes, size, ids, has_background=not self._labels_every_pixel)


def _panoptic_instances(mask: "MaskFile", boxes: Sequence[Box]) -> Instances:
    """A segment's id is its colour, with red as the lowest byte."""
    from synthgen.sources.segmentation.runs import Regions, unpacked

    values = np.dstack([mask.values] * 3) if mask.is_rgb and mask.values.ndim == 2 else mask.values
    regions = Regions(values, None, mask.path)
    segments = regions.codes.tolist()
    if mask.is_rgb:
        segments = [red + (green << 8) + (blue << 16) for red, green, blue in map(unpacked, segments)]
    numbers = {box.shape: number for number, box in enumerate(boxes, 1)}
    return regions.spread(np.array([numbers.get(b"%d" % segment, 0) for segment in segments], np.uint16))


def _task(file: str) -> str:
    name = _FILE_NAME.fullmatch(posixpath.basename(file))
    task = name[1].lower() if name else ""
    return "" if task == "labels" and "annotations/" not in file else task


def _split(file: str) -> str:
    folder, name = posixpath.split(file)
    official = _FILE_NAME.fullmatch(name)
    if official and official[2] != "default":
        return split_name(official[2])
    return split_in(name) or split_in(folder) or "train"


def _image_folders(file: str) -> list[str]:
    """Where the images of this JSON file usually lie, each ending in a slash or empty."""
    folder, name = posixpath.split(plain(file))
    official = _FILE_NAME.fullmatch(name)
    tag = official[2] if official else name[:-5]
    places = (f"images/{tag}", f"{tag}/images", tag, "images", "data", "")
    folders = (posixpath.join(base, place, "") for base in (folder, posixpath.dirname(folder)) for place in places)
    return list(dict.fromkeys(folders))
