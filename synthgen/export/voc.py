"""--to voc: VOCdevkit/VOC2012, as torchvision reads it."""

from collections.abc import Iterator
from functools import cached_property
from html import escape

import numpy as np

from synthgen.encoding import encode_image, encode_map
from synthgen.export.names import line_names
from synthgen.export.samples import BOXES, INSTANCES, MASK, Labelled
from synthgen.export.writer import Writer, lines, number
from synthgen.images import read_image
from synthgen.sample import IGNORE
from synthgen.sources.objects.voc_rules import IN_ORDER, PALETTE

_PALETTE = b"".join(map(bytes, PALETTE))
_FLAGS = ("truncated", "occluded", "difficult")
_CROWDS = "Crowd regions marked difficult, which VOC's scoring ignores and a trainer should skip"
_FRACTIONS = "Boxes with fractional corners, to be read with float() and not int()"
_THIN = "Boxes widened to one pixel, the least that VOC's corners can say"
_PNGS = "PNG images saved as JPEG of the highest quality, since VOC's readers take no other"
_TOO_MANY = f"Instance masks left out because they have more than {IGNORE - 1} objects"


class Voc(Writer):
    needs, also_keeps, attributes = (BOXES, MASK), (INSTANCES,), ("crowd", "pose", *_FLAGS)

    @cached_property
    def _year(self) -> int:
        return 2007 if "test" in self.splits else 2012  # torchvision reads a test set from 2007 only

    @cached_property
    def _root(self) -> str:
        return f"VOCdevkit/VOC{self._year}"

    @cached_property
    def _names(self) -> list[str]:
        return line_names(self.classes)

    def write(self, split: str, samples: Iterator[Labelled]) -> None:
        kinds, keys = self.splits[split].kinds, []
        for sample in samples:
            keys.append(key := sample.key)
            is_png = sample.image_format == "png"
            self.counts[_PNGS] += is_png
            image = encode_image(read_image(sample.file, content=sample.image), "jpg") if is_png else sample.image
            self.draft.write(f"{self._root}/JPEGImages/{key}.jpg", image)
            if BOXES in kinds:
                self.draft.write(f"{self._root}/Annotations/{key}.xml", self._annotation(sample, MASK in kinds))
            if MASK in kinds:
                self.draft.write(f"{self._root}/SegmentationClass/{key}.png", encode_map(sample.mask(), _PALETTE))
            if INSTANCES in kinds and len(sample.boxes) >= IGNORE:
                self.counts[_TOO_MANY] += 1
            elif INSTANCES in kinds:
                instances = sample.instances().astype(np.uint8)
                self.draft.write(f"{self._root}/SegmentationObject/{key}.png", encode_map(instances, _PALETTE))
        for kind, task in ((BOXES, "Main"), (MASK, "Segmentation")):
            if kind in kinds:
                self.draft.write(f"{self._root}/ImageSets/{task}/{split}.txt", lines(keys))

    def finish(self) -> None:
        self.draft.write(f"{self._root}/classes.txt", lines(self._names))
        self.note_renamed(self._names)
        self.notes.append(f"Give torchvision year='{self._year}'. Class ids are in {self._root}/classes.txt.")
        if self.has(MASK):
            self.notes.append(f"Masks keep the dataset's ids, so 0 is {self._names[0]!r}.")

    def _annotation(self, sample: Labelled, has_mask: bool) -> str:
        (width, height), objects = sample.size, sample.objects
        crowds, poses = objects.attribute("crowd"), objects.attribute("pose")
        flags = {name: objects.attribute(name) for name in _FLAGS}
        rows = [
            "<annotation>",
            f"  <folder>VOC{self._year}</folder>",
            f"  <filename>{sample.key}.jpg</filename>",
            f"  <source><database>{IN_ORDER}</database></source>",
            f"  <size><width>{width}</width><height>{height}</height><depth>3</depth></size>",
            f"  <segmented>{has_mask:d}</segmented>",
        ]
        for row, (x0, y0, x1, y1) in enumerate(sample.boxes):
            if min(x1 - x0, y1 - y0) < 1 - 1e-6:
                self.counts[_THIN] += 1
                x1, y1 = min(max(x1, x0 + 1), width), min(max(y1, y0 + 1), height)
                x0, y0 = min(x0, x1 - 1), min(y0, y1 - 1)
            corners = {"xmin": number(x0 + 1), "ymin": number(y0 + 1), "xmax": number(x1), "ymax": number(y1)}
            marks = {name: values[row] for name, values in flags.items()}
            if crowds[row]:
                marks |= {"difficult": True, "iscrowd": True}
            self.counts[_CROWDS] += crowds[row]
            self.counts[_FRACTIONS] += any("." in corner for corner in corners.values())
            rows += [
                "  <object>",
                f"    <name>{escape(self._names[objects.labels[row]], False)}</name>",
                f"    <pose>{escape(poses[row], False)}</pose>",
                *(f"    <{name}>{mark:d}</{name}>" for name, mark in marks.items()),
                f"    <bndbox>{''.join(f'<{name}>{text}</{name}>' for name, text in corners.items())}</bndbox>",
                "  </object>",
            ]
        return lines([*rows, "</annotation>"])
