"""Reading Pascal VOC: its XML files, ImageSets and class list."""

import itertools
import posixpath
import re
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString

import numpy as np

from synthgen.errors import InputError
from synthgen.files import natural
from synthgen.sample import IGNORE, relabelled_mask
from synthgen.sources.label_files import lines_of, read_bytes
from synthgen.sources.layout import split_of
from synthgen.sources.objects.formats import Voc
from synthgen.sources.objects.layout import inside, listed_names, shallowest
from synthgen.sources.objects.reader import BACKGROUND, UNLISTED, Reader
from synthgen.sources.objects.records import Box, Corners, Record, Size, number
from synthgen.sources.objects.shapes import ClassIds, Painted, mask_file
from synthgen.sources.objects.voc_rules import IN_ORDER, VOID_COLOUR

_OFFICIAL = (
    *("aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow", "diningtable", "dog"),
    *("horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor"),
)
_CORNERS = [(corner, f"<{corner}>") for corner in ("xmin", "ymin", "xmax", "ymax")]
_FLAGS = {"0": False, "1": True, "false": False, "true": True, "": False, "unspecified": False}
_CLASS_ROW = re.compile(r".+ (-?1|0)")
_MASK_FOLDERS = {"masks": "SegmentationClass", "instances": "SegmentationObject"}


class VocReader(Reader):
    suffixes = frozenset({".xml", ".txt", ".names"})
    expected = "JPEGImages/<name>.jpg and Annotations/<name>.xml, or both side by side"
    lists_every_box = False

    def __init__(self, options: Voc) -> None:
        super().__init__(options)
        self._first_pixel = options.first_pixel
        self._declared: dict[str, int] = {}  # XML file -> the first pixel of whatever made it
        self._undeclared = 1
        self._in_order: set[str] = set()  # XML files
        self._colours: dict[tuple[int, int, int], int] = {}

    def _xml_files(self) -> list[str]:
        files = [file for file in self.others if file.lower().endswith(".xml")]
        return inside(files, "annotations") or files

    def is_recognised(self) -> bool:
        starts = (read_bytes(self.root / file, 4096) for file in self._xml_files()[:20])
        is_voc = re.compile(rb"<annotation[\s>].*<(bndbox|size|segmented)>", re.S).search
        return any(map(is_voc, starts)) or bool(inside(self.images, "SegmentationClass"))

    def _index(self) -> None:
        not_photos = set(inside(self.images, "Segmentation[^/]*"))
        images = inside(self.images, "JPEGImages") or [file for file in self.images if file not in not_photos]
        files = {"boxes": self._xml_files()} | {k: inside(self.images, f) for k, f in _MASK_FOLDERS.items()}
        pairs = {kind: self.pair(images, found) for kind, found in files.items()}
        labelled = pairs["boxes"] or pairs["masks"]
        self.has = tuple(kind for kind in pairs if pairs[kind] and pairs[kind].keys() >= labelled.keys()) or self.has
        for kind in self.options.read if self.options.labels else ():
            if not files[kind] and (kind != "boxes" or "instances" not in self.options.read):
                raise InputError(f"{self.root}: no {_MASK_FOLDERS.get(kind, 'XML')} files found, to read {kind} from.")
            self.refuse_orphans(files[kind], pairs[kind])
        if not self.wants_shapes and pairs["masks"] and "masks" not in self.has:
            self.notes.append(f"{len(pairs['masks']):,} of its images have masks too, which 'read: [masks]' reads.")
        needed = [pairs[kind] for kind in self.options.read if pairs[kind]] or [labelled]
        sides = self.image_sets(self._lists(), images)
        for image in images:
            split = sides.get(image, UNLISTED) if sides else split_of(image)
            if not all(image in found for found in needed):
                self.unlabelled[image] = split
                continue
            masks = tuple(pairs[kind].get(image, "") for kind in _MASK_FOLDERS) if self.wants_shapes else ()
            record = Record(image, split, pairs["boxes"].get(image, ""), mask_files=masks)
            with self.bad.trying(image):
                self.add(record, self._parse(record) if record.label_file else [])
        self._name_classes(has_class_masks=self.wants_shapes and bool(pairs["masks"]))

    def _lists(self) -> list[str]:
        """The lists of splits for the task that is read, without each class's own, such as cat_train.txt."""
        lists = [file for file in inside(self.others, "ImageSets") if read_bytes(self.root / file, 1)]
        tasks = ("Segmentation", "Main") if self.wants_shapes else ("Main", "Segmentation")
        lists = next(filter(None, (inside(lists, f"ImageSets/{task}") for task in tasks)), lists)
        return [f for f in lists if "_" not in posixpath.basename(f) or not self.has_first_line([f], _CLASS_ROW)]

    def _name_classes(self, has_class_masks: bool) -> None:
        listed = self._label_map() or listed_names(self.root, self.others)
        if has_class_masks:
            from synthgen.sources.objects import voc_masks

            if not listed and (own := sorted(self.seen_names - {BACKGROUND, *_OFFICIAL})):
                raise InputError(
                    f"{self.root}: '{own[0]}' is not one of VOC's classes, so the masks' ids have no names. "
                    "Add a classes.txt with one name a line, from id 0."
                )
            listed = listed or [BACKGROUND, *_OFFICIAL]
            if len(listed) > IGNORE:
                raise InputError(f"{self.root}: it lists {len(listed)} classes, but a mask holds at most {IGNORE}.")
            self._class_reader = voc_masks.class_reader(len(listed), self._colours)
        self.names = listed + sorted(self.seen_names - set(listed), key=natural)

    def _label_map(self) -> list[str]:
        """CVAT's and Datumaro's list of name:red,green,blue:parts:actions."""
        names: list[str] = []
        for file in shallowest(self.others, r"(?i)label_?map\.txt")[:1]:
            if not any(":" in text for _, text in lines_of(self.root / file)):
                return listed_names(self.root, [file], ".*")
            for line, text in lines_of(self.root / file):
                name, _, rest = text.rpartition(":")[0].rpartition(":")[0].rpartition(":")
                if not name or not (rgb := re.fullmatch(r"(\d{1,3}), ?(\d{1,3}), ?(\d{1,3})|", rest)):
                    raise InputError(f"{self.root / file}:{line}: expected name:red,green,blue:parts:actions.")
                colour = (int(rgb[1]), int(rgb[2]), int(rgb[3])) if rest else None
                if colour != VOID_COLOUR:
                    self._colours |= {colour: len(names)} if colour else {}
                    names.append(name)
        return names

    def _parse(self, record: Record) -> list[Box]:
        content = read_bytes(path := f"{self.root}/{record.label_file}")
        root = _xml(path, content)
        size = [_text(root, "size", side) for side in ("width", "height")]
        width, height = (round(number(text or "0", "the size", path)) for text in size)
        record.stated_size = (width, height) if width and height else None  # labelImg sometimes writes 0
        objects = root.findall("object")
        lines = list(itertools.accumulate(part.count(b"\n") for part in content.split(b"<object>")))[:-1]
        places = [f":{line + 1}" for line in lines]
        if len(places) != len(objects):
            places = [f": object {position}" for position in range(1, len(objects) + 1)]
        boxes = [_box(element, path, place) for element, place in zip(objects, places, strict=True)]
        database = _text(root, "source", "database").lower()
        if database == IN_ORDER.lower():
            self._in_order.add(record.label_file)
        if "voc" in database:
            self._declared[record.label_file] = 1
        elif database == "unknown" or root.find("path") is not None:  # labelImg, CVAT and their like
            self._declared[record.label_file] = 0
        elif any(min(box.corners[:2]) < 0 for box in boxes):
            self._undeclared = 0
        return boxes

    def convention(self, record: Record) -> int:
        """The number of the first pixel."""
        return (
            self._declared.get(record.label_file, self._undeclared) if self._first_pixel is None else self._first_pixel
        )

    def in_pixels(self, record: Record, boxes: Sequence[Box], size: Size) -> list[Corners]:
        corners = [box.corners for box in boxes]
        if self.convention(record) == 1:
            return corners
        # Equal corners are one pixel, whichever way they count.
        return [(x0 + 1, y0 + 1, x1 + (x1 == x0 + 1), y1 + (y1 == y0 + 1)) for x0, y0, x1, y1 in corners]

    def paint(self, record: Record, boxes: Sequence[Box], size: Size, ids: ClassIds) -> Painted:
        from synthgen.sources.objects import voc_masks  # needs OpenCV, as boxes do not

        if not record.mask_files:  # a negative
            return Painted(np.zeros(size[::-1], np.uint16), relabelled_mask(np.zeros(size[::-1], np.uint8), ids[:1]))
        has_classes, has_objects = record.mask_files
        classes = self._class_reader(mask_file(self.root, record, 0, size)) if has_classes else None
        mask = relabelled_mask(classes, ids[:IGNORE]) if classes is not None and "masks" in self.options.read else None
        if not has_objects or "instances" not in self.options.read:
            return Painted(None, mask)
        file, corners = mask_file(self.root, record, 1, size), self.in_pixels(record, boxes, size)
        placed = [Box(box.name, own, box.place) for box, own in zip(boxes, corners, strict=True)]
        instances, further = voc_masks.read_instances(
            file, placed, classes, self.names, record.label_file in self._in_order
        )
        return Painted(instances, mask, further)


def _xml(path: str, content: bytes) -> ElementTree.Element:
    if b"<!ENTITY" in content:
        raise InputError(f"{path}: declares XML entities, which a label file has no use for.")
    try:
        root = ElementTree.fromstring(content.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{path}:{error.position[0]}: not valid XML: {ErrorString(error.code)}.") from None
    except (ValueError, LookupError) as error:
        raise InputError(f"{path}:1: {error}. Save the file as UTF-8.") from None
    if root.tag != "annotation":
        raise InputError(f"{path}:1: expected <annotation>, not <{root.tag}>.")
    return root


def _text(root: ElementTree.Element, parent: str, child: str) -> str:
    """A path with a slash would leave ElementTree's compiled code."""
    return "" if (element := root.find(parent)) is None else element.findtext(child, "").strip()


def _box(element: ElementTree.Element, path: str, place: str) -> Box:
    """With its corners read as one-based, until all files have had their say."""
    where = path + place
    name, bounds = element.findtext("name", "").strip(), element.find("bndbox")
    if not name or bounds is None:
        raise InputError(f"{where}: the object has no <{'bndbox' if name else 'name'}>.")
    x0, y0, x1, y1 = [number(bounds.findtext(corner), tag, where) for corner, tag in _CORNERS]
    attributes: dict[str, Any] = {}
    for flag in ("difficult", "truncated", "occluded", "iscrowd"):
        if (text := element.findtext(flag)) is not None:
            known = _FLAGS.get(text.strip().lower())
            attributes[flag.removeprefix("is")] = number(text, f"<{flag}>", where) > 0 if known is None else known
    if pose := element.findtext("pose", "").strip():
        attributes["pose"] = pose
    return Box(name, (x0 - 1, y0 - 1, x1, y1), place, attributes)
