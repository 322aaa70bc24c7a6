"""What the readers of all four formats share."""

import posixpath
import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from synthgen.errors import InputError
from synthgen.files import IMAGE_SUFFIXES, files_under, suffix
from synthgen.sample import IGNORE, MAX_INSTANCES, Instances, Lidar
from synthgen.sources.base import ONLY_BOXES, Proposal
from synthgen.sources.boxed import FARTHEST
from synthgen.sources.label_files import lines_of, rows_of
from synthgen.sources.layout import plain, split_name
from synthgen.sources.objects.formats import ObjectOptions
from synthgen.sources.objects.layout import pair, pairing_key, without_kinds
from synthgen.sources.objects.records import Box, Corners, Record, Size, pack
from synthgen.sources.objects.shapes import ClassIds, Painted, window
from synthgen.wording import counted, some

TRAIN = "train"
BACKGROUND = "background"
UNLISTED = "unlisted"  # the split of labelled images that a source's lists of splits leave out
_SNIFFED = 20  # label files that are enough to recognise a format


class Reader(ABC):
    """`index` fills the attributes from the label files alone. It opens no image."""

    suffixes: ClassVar[frozenset[str]]  # of the files that it needs besides images
    expected: ClassVar[str]
    lists_its_images: ClassVar[bool] = False  # then an image without labels is no part of the dataset
    lists_every_box: ClassVar[bool] = True  # otherwise its masks may add some

    def __init__(self, options: ObjectOptions) -> None:
        self.options, self.root, self.bad = options, options.path, options.bad_files()
        self.wants_shapes = bool({"instances", "masks"} & set(options.read))
        found = files_under(self.root, IMAGE_SUFFIXES | self.suffixes)
        self.images = [file for file in found if suffix(file) in IMAGE_SUFFIXES]
        self.others = [file for file in found if suffix(file) not in IMAGE_SUFFIXES]
        self.lidar_files: dict[str, tuple[str, str]] = {}  # image -> its scan and its calibration
        self.excluded = options.excluded(self.images)
        self.records: dict[str, Record] = {}  # by image
        self.unlabelled: dict[str, str | None] = {}  # image -> its split
        self.names: list[str] = []  # of the classes, in the source's order
        self.seen_names: set[str] = set()
        self.attributes: set[str] = set()
        self.has: tuple[str, ...] = ("boxes",)  # what `read` can ask for and still get every labelled image
        self.has_keypoints = False
        self.notes: list[str] = []
        self.shaped = Counter[bool]()  # boxes with and without a polygon or mask
        self._flat: list[str] = []

    @cached_property
    def positions(self) -> dict[str, int]:
        """Of each class in `names`, once the source is indexed. A list may give one name to several ids."""
        return {name: position for position, name in enumerate(self.names)}

    @abstractmethod
    def is_recognised(self) -> bool:
        """A quick look."""

    @abstractmethod
    def _index(self) -> None: ...

    def in_pixels(self, record: Record, boxes: Sequence[Box], size: Size) -> list[Corners]:
        return [box.corners for box in boxes]

    def convention(self, record: Record) -> int:
        """Changes whenever `in_pixels` would read the same numbers in another way."""
        return 0

    def with_classes(
        self,
        instances: Instances,
        record: Record,
        boxes: Sequence[Box],
        size: Size,
        ids: ClassIds,
        has_background: bool = True,
    ) -> Painted:
        """The instances, and the class mask that follows from them if it is asked for."""
        if "masks" not in self.options.read:
            return Painted(instances, None)
        labels = [
            ids[self.positions[BACKGROUND]] if has_background else None,
            *(ids[self.positions[b.name]] for b in boxes),
        ]
        mask = np.array([IGNORE if label is None else label for label in labels], np.uint8).take(instances)
        for box, corners in zip(boxes, self.in_pixels(record, boxes, size), strict=True):
            if not box.shape:  # it hides an object somewhere, so it is no background
                mask[window(corners)][instances[window(corners)] == 0] = IGNORE
        return Painted(instances, mask)

    def paint(self, record: Record, boxes: Sequence[Box], size: Size, ids: ClassIds) -> Painted:
        raise InputError(f"{self.root}: this format has no masks.")

    def lidar(self, record: Record) -> Lidar | None:
        return None

    def index(self) -> None:
        if not self.images:
            raise InputError(f"{self.root}: no images found. Expected {self.expected}.")
        self._index()
        if self._flat:
            flat = counted(len(self._flat), "box", "boxes")
            self.notes.append(f"left out {flat} without width or height: {some(self._flat)}.")
        if not self.wants_shapes and (unread := [kind for kind in self.has if kind not in ("boxes", "lidar")]):
            self.notes.append(f"{ONLY_BOXES} For its masks too, give 'read: [{', '.join(unread)}]'.")
        if self.wants_shapes and self.shaped[False]:
            if not self.shaped[True] and not any(self.bad):
                raise InputError(f"{self.root}: its boxes have no polygons or masks. Give 'read: [boxes]'.")
            bare = counted(self.shaped[False], "box", "boxes")
            self.notes.append(f"no pixel belongs to {bare} without a polygon or mask.")
        if self.has_keypoints:
            self.notes.append("its keypoints are not read.")
        self.others = []

    def proposal(self) -> Proposal | None:
        if not self.is_recognised():
            return None
        indexed = None
        with suppress(InputError):  # opening it says what is wrong
            self.index()
            indexed = self
        options: dict[str, Any] = {} if self.has == ("boxes",) else {"read": list(self.has)}
        options |= {"unlabelled": "leave"} if self.unlabelled else {}
        return Proposal(options, 3, {"unlabelled": "only"} if self.unlabelled else None, self.lists_every_box, indexed)

    def add(self, record: Record, boxes: Sequence[Box]) -> None:
        where, kept = f"{self.root}/{record.label_file}", []
        if len(boxes) > MAX_INSTANCES:
            raise InputError(f"{where}: {record.file} has more boxes than the limit of {MAX_INSTANCES:,}.")
        for box in boxes:
            x0, y0, x1, y1 = box.corners
            if not (-FARTHEST < x0 <= x1 < FARTHEST and -FARTHEST < y0 <= y1 < FARTHEST):
                raise InputError(f"{where}{box.place}: the box's width or height is negative, or beyond any image's.")
            if x0 == x1 or y0 == y1:
                self._flat.append(record.label_file + box.place)
            else:
                kept.append(box)
                self.seen_names.add(box.name)
                self.attributes.update(box.attributes)
        record.packed = pack(kept)
        self.records[record.file] = record

    def add_rows(self, record: Record, parse: Callable[[Path, int, list[str]], Box]) -> None:
        """From a text file with a box a row."""
        path = self.root / record.label_file
        with self.bad.trying(record.file):
            self.add(record, [parse(path, *row) for row in rows_of(path)])

    def has_first_line(self, files: Sequence[str], pattern: re.Pattern[str]) -> bool:
        """Whether one of a sample of these files starts like this."""
        for file in files[:: len(files) // _SNIFFED + 1]:
            with suppress(InputError):
                if any(pattern.fullmatch(" ".join(cells)) for _, cells in rows_of(self.root / file)[:1]):
                    return True
        return False

    def pair(self, images: Sequence[str], labels: Sequence[str]) -> dict[str, str]:
        """Image -> label file. Of two images that could have one, a recipe may exclude the wrong one."""
        pairs, doubts = pair(images, labels)
        for image, reason in (pair([i for i in images if i not in self.excluded], labels)[1] if doubts else {}).items():
            self.bad.add(image, f"{self.root}/{reason}")
        return pairs

    def refuse_orphans(self, labels: Iterable[str], pairs: Mapping[str, str]) -> None:
        paired = set(pairs.values())
        for label in labels:
            if label not in paired:
                self.bad.add(label, f"{self.root / label}: no image has this name.")

    def sides(self, listed: Iterable[tuple[str, str]]) -> dict[str, str]:
        """Image -> split, from (image, split). An image that is listed twice can be on one side only."""
        members: dict[str, set[str]] = defaultdict(set)
        for image, split in listed:
            members[split].add(image)
        sides: dict[str, str] = {}
        for split in sorted(members, key=lambda split: (split == TRAIN, split != "test", split)):
            if split != TRAIN and members[split] == members.get(TRAIN):
                self.notes.append(f"its split '{split}' is the training images again, so it holds nothing out.")
                continue
            if twice := sorted(members[split] & sides.keys()):
                self.notes.append(f"'{split}' loses the images that another split lists too: {some(twice)}.")
            sides = dict.fromkeys(members[split], split) | sides
        return sides

    def image_sets(self, lists: Sequence[str], images: Sequence[str], under: str = "") -> dict[str, str]:
        """Image -> split, from ImageSets/.../<split>.txt, which name images, perhaps `under` a folder."""
        by_key = {pairing_key(image): image for image in images}

        def listed(files: Iterable[str]) -> Iterator[tuple[str, str]]:
            for file in files:
                base = without_kinds(re.split("(?i)(?:^|/)imagesets/", file)[0])
                split = split_name(posixpath.basename(file)[:-4])
                for number, line in lines_of(self.root / file):
                    first = line.split()[0]
                    names = (plain(line), under + plain(line), plain(first), pairing_key(line), pairing_key(first))
                    if image := next((by_key[base + name] for name in names if base + name in by_key), None):
                        yield image, split
                    else:
                        self.bad.add(f"{file}:{number}", f"{self.root / file}:{number}: no image is named {line!r}.")

        unions = [file for file in lists if file.lower().endswith("/trainval.txt")]
        return dict(listed(unions)) | self.sides(listed(file for file in lists if file not in unions))
