"""Reading KITTI's object labels, scans and calibration."""

import posixpath
import re
from pathlib import Path

import numpy as np

from synthgen.errors import InputError
from synthgen.files import natural, read_text, suffix
from synthgen.lidar import parse_calibration
from synthgen.sample import Lidar
from synthgen.sources.base import ONLY_BOXES
from synthgen.sources.label_files import read_bytes
from synthgen.sources.layout import split_in, split_name
from synthgen.sources.objects.layout import inside, listed_names, pair
from synthgen.sources.objects.reader import UNLISTED, Reader
from synthgen.sources.objects.records import Box, Record, number

_OFFICIAL = ("Car", "Van", "Truck", "Pedestrian", "Person_sitting", "Cyclist", "Tram", "Misc")
_DONT_CARE = "dontcare"
_ROW = re.compile(r"(?!\d+ 0?[.,]\d+ 0?[.,]\d)\S+( -?[\d.,][\d.,e+-]*){14,15}", re.I)  # no YOLO polygon
_COLUMNS = "truncated occluded alpha left top right bottom height width length x y z rotation_y score".split()  # noqa: SIM905


class KittiReader(Reader):
    suffixes = frozenset({".txt", ".bin"})
    expected = "image_2/<name>.png and label_2/<name>.txt"

    def _label_files(self) -> list[str]:
        texts = [file for file in self.others if suffix(file) == ".txt"]
        return inside(texts, "label_0?2") or inside(texts, "labels?")

    def is_recognised(self) -> bool:
        return bool(self.images) and self.has_first_line(self._label_files(), _ROW)

    def _index(self) -> None:
        images, labels = inside(self.images, "image_0?2") or self.images, self._label_files()
        pairs = self.pair(images, labels)
        self.refuse_orphans(labels, pairs)
        sides = self._listed(images)
        for image in images:
            split = sides.get(image, UNLISTED) if sides else _folder_split(image)
            if image in pairs:
                self.add_rows(Record(image, split, pairs[image]), parse_row)
            else:
                self.unlabelled[image] = split
        listed = listed_names(self.root, self.others)
        self.names = listed + sorted(self.seen_names - set(listed), key=_official_order)
        self._find_lidar(images)

    def _listed(self, images: list[str]) -> dict[str, str]:
        """ImageSets divide training/. The ids of testing/ start from 0 again, so test.txt is not about those."""
        testing = dict.fromkeys(inside(images, "testing"), "test")
        lists = [file for file in inside(self.others, "imagesets") if not (testing and split_in(file) == "test")]
        sides = self.image_sets(lists, images, under="training/")
        return sides and sides | testing

    def _find_lidar(self, images: list[str]) -> None:
        scans = self._beside(images, "velodyne", ".bin") or self._beside(images, "velodyne_reduced", ".bin")
        calibrations = self._beside(images, "calib", ".txt")
        whole = {image: (scans[image], calibrations[image]) for image in scans if image in calibrations}
        if self.records and self.records.keys() <= whole.keys():
            self.has = ("boxes", "lidar")
        if "lidar" not in self.options.labels:
            self.notes += [f"{ONLY_BOXES} For its LiDAR too, give 'read: [boxes, lidar]'."] * ("lidar" in self.has)
            return
        if not whole:
            raise InputError(
                f"{self.root}: no LiDAR found. Expected velodyne/<name>.bin and calib/<name>.txt beside image_2/."
            )
        self.lidar_files = whole
        is_read = self.options.unlabelled in ("only", "negative")
        for image in images:
            if image not in whole and (is_read or image in self.records):
                lacking = "calibration in calib/" if image in scans else "scan in velodyne/"
                self.bad.add(image, f"{self.root / image}: no {lacking} has this name.")

    def _beside(self, images: list[str], folder: str, ending: str) -> dict[str, str]:
        """Image -> its one file in such a folder, which pairs as a folder of labels does."""
        files = [file for file in inside(self.others, folder) if suffix(file) == ending]
        as_labels = {re.sub(f"(?i)(^|/){folder}/", r"\1labels/", file): file for file in files}
        pairs, doubts = pair(images, list(as_labels))
        return {image: as_labels[file] for image, file in pairs.items() if image not in doubts}

    def lidar(self, record: Record) -> Lidar | None:
        if not self.lidar_files:
            return None
        scan, calibration = (self.root / file for file in self.lidar_files[record.file])
        content = read_bytes(scan)
        points = np.frombuffer(content, "<f4", len(content) // 16 * 4).reshape(-1, 4)
        if not content or len(content) % 16 or not np.isfinite(points).all():
            raise InputError(f"{scan}: cut short, or not four finite float32 numbers a point. Replace it.")
        return Lidar(points, parse_calibration(read_text(calibration), calibration))


def parse_row(path: Path | str, line: int, row: list[str]) -> Box:
    where = f"{path}:{line}"
    name, *cells = row
    if len(cells) not in (14, 15):
        raise InputError(f"{where}: has {len(cells) + 1} columns. Expected 15, or 16 with a score.")
    values = [number(cell, column, where) for cell, column in zip(cells, _COLUMNS, strict=False)]
    attributes = {
        "crowd": name.lower() == _DONT_CARE,
        "truncation": values[0],
        "occlusion": int(values[1]),
        "alpha": values[2],
        "dimensions": values[7:10],
        "location": values[10:13],
        "rotation_y": values[13],
    }
    score = {"score": values[14]} if values[14:] else {}
    return Box(name, (values[3], values[4], values[5], values[6]), f":{line}", attributes | score)


def _folder_split(image: str) -> str | None:
    folder = posixpath.dirname(image)
    above = re.search(r"([^/]+)/image_0?2(/|$)", folder, re.I)
    return split_name(above[1]) if above else split_in(folder)


def _official_order(name: str) -> tuple[bool, int, object]:
    return name.lower() == _DONT_CARE, _OFFICIAL.index(name) if name in _OFFICIAL else len(_OFFICIAL), natural(name)
