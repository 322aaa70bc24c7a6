"""The stream of any format with boxes: a reader's records, laid on their images."""

import hashlib
import os
from pathlib import Path

import numpy as np

from synthgen.errors import InputError
from synthgen.images import turned_like
from synthgen.sample import ATTRIBUTES, Objects, Pixels, Sample
from synthgen.seeds import digest
from synthgen.sources.bad_files import file_checksum
from synthgen.sources.boxed import clipped
from synthgen.sources.layout import several
from synthgen.sources.objects.reader import Reader
from synthgen.sources.objects.records import Corners, Record, Size
from synthgen.sources.stream import FileStream
from synthgen.store.members import FURTHER
from synthgen.wording import counted, first_few, some

VERSION = 2


class ObjectFiles(FileStream):
    def __init__(self, reader: Reader) -> None:
        options, self._reader, self._labels = reader.options, reader, reader.options.labels - FURTHER.keys()
        self.records = _chosen(reader)
        self._drop_unreadable()
        super().__init__(options.path, [record.file for record in self.records])
        names = reader.names if self._labels else []
        self.classes, self._ids = options.map_classes(names, "mask" in self._labels) if names else ((), [])
        self._attributes = [name for name in ATTRIBUTES if name in reader.attributes]
        self.own_splits = several(record.split for record in self.records)
        self.only_split = self.records[0].split or self.only_split
        self.notes = reader.notes if self._labels else []
        if self._labels:
            self.symmetry = options.symmetry(self.classes, self.root)
        self._reading = digest(VERSION, sorted(self._labels), [*reader.positions], self._ids, self._attributes)

    def _drop_unreadable(self) -> None:
        bad, root = self._reader.bad, self._reader.root
        for record in self.records:
            for file in (record.file, *record.mask_files, *self._reader.lidar_files.get(record.file, ())):
                if file and not os.access(f"{root}/{file}", os.R_OK):
                    with bad.trying(record.file):
                        file_checksum(root, file)  # says why
        self.skipped = bad.settle()
        self.records = [record for record in self.records if record.file not in bad]
        if not self.records:
            reasons = first_few(list(self.skipped.values()))
            raise InputError(
                f"{root}: no images are left to read. Expected {self._reader.expected}.\n"
                + (reasons or "`synthgen inspect PATH` names a folder's format.")
            )

    def annotation(self, index: int) -> object:
        record = self.records[index]
        files = (*record.mask_files, *self._reader.lidar_files.get(record.file, ()))
        checksums = [file_checksum(self.root, file) if file else None for file in files]
        facts = repr((self._reading, record.stated_size, checksums, self._reader.convention(record)))
        return hashlib.blake2b(record.packed + facts.encode(), digest_size=12).hexdigest()

    def labelled(self, index: int, image: Pixels) -> Sample:
        record, reader = self.records[index], self._reader
        sample = Sample(image, provenance={"source": record.file}, lidar=reader.lidar(record))
        if not self._labels:
            return sample
        upright = image.shape[1], image.shape[0]
        size = self._labelled_size(record, upright)
        boxes, instances, mask = record.boxes(), None, None
        corners = reader.in_pixels(record, boxes, size)
        if reader.wants_shapes:
            instances, mask, further = reader.paint(record, boxes, size, self._ids)
            boxes, corners = [*boxes, *further], [*corners, *(box.corners for box in further)]
        if size != upright:
            turned = self.root / record.file
            corners = _turned_boxes(turned, corners, size)
            instances, mask = (None if layer is None else turned_like(turned, layer) for layer in (instances, mask))
        inside = clipped(
            corners, upright, record.file, lambda row: f"{self.root / record.label_file}{boxes[row].place}"
        )
        if "mask" in self._labels:
            sample.mask = mask
        if "objects" in self._labels:
            labels = np.array([reader.positions[box.name] for box in boxes], np.int64)
            attributes = {
                name: [box.attributes.get(name, ATTRIBUTES[name].unknown) for box in boxes] for name in self._attributes
            }
            objects = Objects(inside, labels, attributes, instances if "instances" in self._labels else None)
            is_renumbered = reader.options.class_map or len(self.classes) < len(reader.names)
            sample.objects = objects.relabelled(self._ids) if is_renumbered else objects
        return sample

    def _labelled_size(self, record: Record, upright: Size) -> Size:
        """The size of what the labels were drawn on. A tool that ignored EXIF states that of the stored pixels."""
        if (stated := record.stated_size) in (None, upright):
            return upright
        assert stated is not None
        if stated != upright[::-1] or turned_like(self.root / record.file, np.empty((1, 2))).shape == (1, 2):
            raise InputError(
                f"{self.root / record.label_file}: says that {record.file} is {stated[0]}x{stated[1]}, but it is "
                f"{upright[0]}x{upright[1]}. Was it resized or turned after it was labelled?"
            )
        return stated


def _turned_boxes(path: Path, corners: list[Corners], stored: Size) -> list[Corners]:
    """From the stored pixels of an image that EXIF gives a quarter turn."""
    now_top_left = turned_like(path, np.array([[(0, 0), (1, 0)], [(0, 1), (1, 1)]]))[0, 0]
    points = np.reshape(corners, (-1, 2, 2))
    mirrored = np.where(now_top_left, np.subtract(stored, points), points)
    return np.sort(mirrored, axis=1)[..., ::-1].reshape(-1, 4).tolist()


def _chosen(reader: Reader) -> list[Record]:
    """The images that the options ask for, in the order of their files."""
    options, records = reader.options, reader.records
    excluded = reader.excluded
    reader.bad.forget(excluded)
    unlabelled = {file: split for file, split in reader.unlabelled.items() if file not in excluded}
    if options.unlabelled == "only":
        own = unlabelled if reader.lidar_files else {}  # all other faults are the labelled source's
        reader.bad.forget([file for file in reader.bad if file not in own])
        return [Record(file, None) for file in unlabelled]
    if options.unlabelled == "negative":
        records |= {file: Record(file, split) for file, split in unlabelled.items()}
    elif unlabelled and records:
        _leave_out(reader, unlabelled)
    return [records[file] for file in reader.images if file in records and file not in excluded]


def _leave_out(reader: Reader, unlabelled: dict[str, str | None]) -> None:
    """Refused where the recipe has not chosen, since some tools write no file for an image that shows nothing."""
    options = reader.options
    labelled_splits = {record.split for record in reader.records.values()}
    doubtful = [file for file, split in unlabelled.items() if split in labelled_splits]
    if doubtful and options.unlabelled is None and not reader.lists_its_images:
        if not options.skip_bad_files:
            raise InputError(
                first_few([f"{reader.root / file}: no label file has this name." for file in doubtful])
                + "\nGive the source 'unlabelled: negative' if such images show no object, or 'unlabelled: leave' "
                "if they were never labelled. A second source with 'unlabelled: only' then reads them."
            )
        for file in doubtful:
            reader.bad.add(file, f"{reader.root / file}: no label file has this name.")
    reader.notes.append(
        f"left out {counted(len(unlabelled), 'image')} without labels, which a source with 'unlabelled: only' reads: "
        f"{some(list(unlabelled))}."
    )
