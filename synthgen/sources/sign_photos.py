"""Reading GTSRB, BelgiumTS and TSRD in their original layouts."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from synthgen.errors import InputError
from synthgen.files import IMAGE_SUFFIXES, files_under, suffix
from synthgen.images import read_image
from synthgen.sample import Pixels, Sample
from synthgen.sources.base import SourceOptions
from synthgen.sources.stream import FileStream
from synthgen.sources.table import Row, read_table

_BORDER, _LEAST_BORDER = 0.1, 5  # around the sign in GTSRB's and BelgiumTS's files: a share of its size, and pixels


class _Photo(NamedTuple):
    row: Row
    file: str
    label: int
    own_split: str


def _split_named(path: str) -> str | None:
    """The last of the words train and test in a path."""
    return ([None, *re.findall("train|test", path.lower())])[-1]


class _SignPhotos(FileStream):
    class_count: ClassVar[int]
    tables: ClassVar[str] = r"GT-(\d+|final_test)\.csv"
    expected: ClassVar[str] = "class folders that each hold a table such as GT-00014.csv"
    # GTSRB's and BelgiumTS's files are framed already. Their sizes and corners, which BelgiumTS swaps, go unread.
    columns: ClassVar[tuple[str, ...]] = ("Filename", "ClassId")
    has_header: ClassVar[bool] = True

    def __init__(self, options: SourceOptions) -> None:
        self.root, self.notes, self._bad = options.path, [], options.bad_files()
        self.classes, self._ids = options.map_classes([str(number) for number in range(self.class_count)])
        photos = [photo for photo in self._listed(options) if self._ids[photo.label] is not None]
        checksums = self._bad.checksums(photo.file for photo in photos)
        self.skipped = self._bad.settle()
        if not (photos := [photo for photo in photos if photo.file not in self.skipped]):
            raise InputError(f"{self.root}: no images are left after class_map and exclude.")
        self.photos = self._distinct(photos, checksums)
        files = [photo.file for photo in self.photos]
        super().__init__(self.root, files, [checksums[file] for file in files])
        if len({photo.own_split for photo in photos}) > 1:
            self.own_splits = [photo.own_split for photo in self.photos]
        self.symmetry = options.symmetry(self.classes, self.root)

    def labelled(self, index: int, image: Pixels) -> Sample:
        return Sample(image, self._ids[self.photos[index].label], provenance={"source": self.files[index]})

    def annotation(self, index: int) -> object:
        return self.class_of(index)

    def class_of(self, index: int) -> str:
        label = self._ids[self.photos[index].label]
        assert label is not None
        return self.classes[label]

    def _distinct(self, photos: list[_Photo], checksums: dict[str, str]) -> list[_Photo]:
        return photos

    def _listed(self, options: SourceOptions) -> list[_Photo]:
        """Every image with its row, in the order of the files."""
        found = files_under(self.root, IMAGE_SUFFIXES | {".csv", ".txt"})
        tables = [file for file in found if re.fullmatch(self.tables, posixpath.basename(file), re.I)]
        images = [file for file in found if suffix(file) in IMAGE_SUFFIXES]
        if not tables:
            raise InputError(f"{self.root}: no labels found. Expected {self.expected}.")
        by_name: dict[str, list[str]] = defaultdict(list)
        for file in images:
            by_name[posixpath.basename(file).lower()].append(file)
        photos: dict[str, _Photo] = {}
        for table in tables:
            own_split = _split_named(table) or "train"
            for row in read_table(self.root / table, self.columns, header=self.has_header):
                with self._bad.trying(f"{table}:{row.line}"), self._bad.trying(file := _image_of(row, table, by_name)):
                    photo = _Photo(row, file, self._label(row, table), own_split)
                    if (first := photos.setdefault(file, photo)).label != photo.label:
                        where = f"{first.row.path.name}:{first.row.line}"
                        raise row.error(f"{file} has the class {photo.label} here, but {first.label} at {where}.")
        self._bad.forget(excluded := options.excluded(images))
        self._explain([file for file in images if file not in photos and file not in excluded], tables)
        return [photos[file] for file in images if file in photos and file not in excluded]

    def _label(self, row: Row, table: str) -> int:
        label = row.whole("ClassId")
        if not 0 <= label < self.class_count:
            raise row.error(f"ClassId is {label}, but this dataset's classes are 0 to {self.class_count - 1}.")
        if (folder_class := _class_of_table(table)) not in (None, label):
            raise row.error(f"ClassId is {label}, but this is the table of class {folder_class}.")
        return label

    def _explain(self, unlisted: Sequence[str], tables: Sequence[str]) -> None:
        """The test images' labels are a download of their own. Any other image without a row is a mistake."""
        if not unlisted:
            return
        in_test = all(_split_named(posixpath.dirname(file)) == "test" for file in unlisted)
        if not in_test or "test" in map(_split_named, tables):
            for file in unlisted:
                self._bad.add(file, f"{self.root / file}: no table lists this image.")
            return
        folder = posixpath.commonpath([posixpath.dirname(file) for file in unlisted])
        self.notes = [*self.notes, f"{folder} is not read, because the table of its labels is missing."]


def _class_of_table(table: str) -> int | None:
    number = re.search(r"GT-(\d+)\.csv$", table, re.I)
    return int(number[1]) if number else None


def _image_of(row: Row, table: str, by_name: dict[str, list[str]]) -> str:
    """Names repeat between classes and splits. A class's table lies beside its images, a whole split's anywhere."""
    name = posixpath.basename(row.file("Filename"))
    namesakes = by_name.get(name.lower(), [])
    files = [file for file in namesakes if posixpath.dirname(file) == posixpath.dirname(table)]
    if not files and _class_of_table(table) is None:
        splits = {file: _split_named(posixpath.dirname(file)) for file in namesakes}
        files = [file for file in namesakes if splits[file] == _split_named(table)]
        files = files or [file for file in namesakes if splits[file] is None]
    if not files:
        raise row.error(f"the image {name} is missing.")
    if len(files) > 1:
        raise row.error(f"{name} could be {files[0]} or {files[1]}. Remove one.")
    return files[0]


class GtsrbPhotos(_SignPhotos):
    class_count = 43


class BelgiumTsPhotos(_SignPhotos):
    class_count = 62

    def drive(self, index: int) -> str | None:
        """Unlike GTSRB's tracks, poles are numbered across classes, and one may carry signs of several."""
        pole = re.fullmatch(r"(\d+)_\d+\.\w+", posixpath.basename(self.files[index]))
        return f"pole {pole[1]}" if pole else None


class TsrdPhotos(_SignPhotos):
    class_count = 58
    tables = r"TsignRecg.*Annotation\.(txt|csv)"
    expected = "TsignRecgTrain4170Annotation.txt and the folder of its images"
    columns = ("Filename", "Width", "Height", "X1", "Y1", "X2", "Y2", "ClassId")
    has_header = False
    is_one_shoot = True

    def _distinct(self, photos: list[_Photo], checksums: dict[str, str]) -> list[_Photo]:
        """Half of its files repeat another. A test image stays rather than its copy among the training images."""
        photos = sorted(photos, key=_shooting_order)
        kept: dict[tuple[str, int], str] = {}
        for photo in sorted(photos, key=lambda photo: photo.own_split != "test"):
            kept.setdefault((checksums[photo.file], photo.label), photo.file)
        if len(kept) < len(photos):
            self.notes = [*self.notes, f"{len(photos):,} files hold {len(kept):,} distinct images, each read once."]
        return [photo for photo in photos if kept[checksums[photo.file], photo.label] == photo.file]

    def annotation(self, index: int) -> object:
        return self.class_of(index), _size_and_corners(self.photos[index].row)

    def labelled(self, index: int, image: Pixels) -> Sample:
        return self.read(index)

    def read(self, index: int) -> Sample:
        """Cut to GTSRB's framing: TSRD's own borders are two to three times as wide."""
        row, image = self.photos[index].row, read_image(self.root / self.files[index])
        width, height, x1, y1, x2, y2 = _size_and_corners(row)
        if image.shape[:2] != (height, width):
            raise row.error(f"{self.files[index]} is {image.shape[1]}x{image.shape[0]}, not {width}x{height}.")
        return super().labelled(index, image[_with_border(y1, y2), _with_border(x1, x2)].copy())


def _size_and_corners(row: Row) -> list[int]:
    width, height, x1, y1, x2, y2 = numbers = [row.whole(column) for column in TsrdPhotos.columns[1:-1]]
    if max(x1, 0) >= min(x2, width) or max(y1, 0) >= min(y2, height):
        raise row.error(f"the box from ({x1}, {y1}) to ({x2}, {y2}) holds none of a {width}x{height} image.")
    return numbers


def _shooting_order(photo: _Photo) -> tuple[str, int, list[str], int]:
    """004_0030_j.png is the 30th photo of class 4, and 004_1_0030_1_j.png its copy."""
    return photo.own_split, photo.label, re.findall(r"_(\d{4})", posixpath.basename(photo.file)), len(photo.file)


def _with_border(start: int, stop: int) -> slice:
    border = max(_LEAST_BORDER, round((stop - start) * _BORDER))
    return slice(max(0, start - border), stop + border)
