"""Images with semantic masks, instance masks, or both."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from synthgen.errors import InputError
from synthgen.images import read_image
from synthgen.sample import IGNORE, MAX_INSTANCES, Objects, Pixels, Sample
from synthgen.seeds import digest
from synthgen.sources.bad_files import BadFiles, readable_checksums
from synthgen.sources.base import FileStream, SourceOptions
from synthgen.sources.layout import several
from synthgen.sources.segmentation.known import FIRST_THING
from synthgen.sources.segmentation.layouts import Layout, Named
from synthgen.sources.segmentation.pixels import Codes, MaskFile, MaskReader, fitted, present, read_mask_file, unpacked

_MASK_ENDING = r"[_.-](mask|L|label|labels|seg|gt|train_id|train_color|instances?)$"


class MaskedFiles(FileStream):
    def __init__(self, options: SourceOptions, layout: Layout) -> None:
        self.root, self._labels = options.path, options.labels
        self.classes, ids = options.map_classes(layout.legend.names)
        if len(self.classes) > IGNORE:
            raise InputError(f"{self.root}: {len(self.classes)} classes, but a mask holds at most {IGNORE}.")
        self._reader = MaskReader(layout.legend, dict(zip(layout.legend.names, ids, strict=True)))
        self._stride, self._void = layout.stride, layout.void

        bad = options.bad_files()
        layers = {"mask": layout.masks, "instance mask": layout.instances}
        frames = self._pair(options, layout.images, {name: files for name, files in layers.items() if files}, bad)
        checksums = readable_checksums(self.root, (file for files in frames.values() for file in files), bad)
        frames = {key: files for key, files in frames.items() if all(file in checksums for file in files)}
        self.skipped = bad.settle()
        if not frames:
            raise InputError(f"{self.root}: no images with masks are left.")
        images = [files[0] for files in frames.values()]
        super().__init__(self.root, images, [checksums[file] for file in images])
        self._masks = [files[1] for files in frames.values()] if layout.masks else None
        self._instances = [files[-1] for files in frames.values()] if layout.instances else None
        self._checksums = [[checksums[file] for file in files[1:]] for files in frames.values()]
        self.own_splits = several(key.partition("/")[0] for key in frames)
        self.symmetry = options.symmetry(self.classes, self.root)
        self._meaning = digest(repr(layout.legend), ids, sorted(self._labels), self._void)
        self.digest = self.content_digest()

    def _pair(
        self, options: SourceOptions, named: Named, layers: Mapping[str, Named], bad: BadFiles
    ) -> dict[str, list[str]]:
        """Each key's image, followed by its file of each layer."""
        excluded = options.excluded([file for _, file in named])
        frames = {key: [file] for key, file in self._unique((n for n in named if n[1] not in excluded), bad).items()}
        known = {key for key, _ in named}
        for kind, files in layers.items():
            masks = self._unique(((k if k in known else re.sub(_MASK_ENDING, "", k), f) for k, f in files), bad)
            labelled_splits = {key.partition("/")[0] for key, _ in files}
            unlabelled: dict[str, int] = {}
            for key, frame in list(frames.items()):
                if key in masks:
                    frame.append(masks[key])
                    continue
                del frames[key]
                if (split := key.partition("/")[0]) and split not in labelled_splits:
                    unlabelled[split] = unlabelled.get(split, 0) + 1
                else:
                    bad.add(frame[0], f"{self.root / frame[0]}: no {kind} of the same name.")
            for split, count in unlabelled.items():
                self.notes = [*self.notes, f"{count:,} {split} image(s) have no labels, and are not read."]
            for file in (file for key, file in masks.items() if key not in known):
                bad.add(file, f"{self.root / file}: no image of the same name.")
        return frames

    def _unique(self, named: Iterable[tuple[str, str]], bad: BadFiles) -> dict[str, str]:
        files: dict[str, str] = {}
        doubled = set()
        for key, file in named:
            if (first := files.setdefault(key, file)) != file:
                doubled.add(key)
                for one in (first, file):
                    bad.add(one, f"{self.root / file}: {first} has the same name, so their pairing is ambiguous.")
        return {key: file for key, file in files.items() if key not in doubled}

    def annotation(self, index: int) -> object:
        return self._meaning, self._checksums[index]

    def read(self, index: int) -> Sample:
        return self.labelled(index, read_image(self.root / self.files[index]))

    def labelled(self, index: int, image: Pixels) -> Sample:
        def layer(file: str) -> MaskFile:
            return fitted(read_mask_file(self.root / file), self.root / self.files[index], image.shape)

        mask = self._reader(layer(self._masks[index])) if self._masks else None
        objects = None
        if self._instances:
            instances = layer(self._instances[index])
            if self._stride:
                label_ids = self._label_ids(instances)
                classes = self._reader(label_ids)
                mask = classes if mask is None else mask
                if "objects" in self._labels:
                    objects = self._things(instances, label_ids.values, classes)
            else:
                objects = self._regions(instances, mask)
        if objects and "instances" not in self._labels:
            objects = replace(objects, instances=None)
        mask = mask if "mask" in self._labels else None
        return Sample(image, mask=mask, objects=objects, provenance={"source": self.files[index]})

    def _label_ids(self, instances: MaskFile) -> MaskFile:
        """Cityscapes leaves a plain labelId where there is no instance, and KITTI gives such pixels the number 0."""
        codes = instances.codes().astype(np.int64)
        assert self._stride
        return MaskFile(instances.path, np.where(codes < self._stride, codes, codes // self._stride), None, False)

    def _things(self, instances: MaskFile, label_ids: Codes, classes: Pixels) -> Objects:
        codes = np.where(label_ids >= FIRST_THING, instances.values, 0)
        found = [code for code in present(codes) if code]
        assert self._stride
        # Cityscapes counts a class's instances from 0, and KITTI from 1.
        crowd = [code < self._stride or (self._stride == 256 and code % 256 == 0) for code in found]
        return _objects(instances, codes, found, classes, crowd)

    def _regions(self, instances: MaskFile, mask: Pixels | None) -> Objects:
        codes, is_colour = instances.codes(), instances.values.ndim == 3
        found = [code for code in present(codes) if code and (unpacked(code) if is_colour else code) != self._void]
        classes = np.zeros(codes.shape, np.uint8) if mask is None else mask
        return _objects(instances, codes, found, classes, [False] * len(found))


def _objects(file: MaskFile, codes: Codes, found: list[int], classes: Pixels, crowd: list[bool]) -> Objects:
    """A box for each code that is `found`, of the class that most of its pixels have. Void ones get none."""
    from scipy.ndimage import find_objects

    if len(found) > MAX_INSTANCES:
        raise InputError(f"{file.path}: {len(found):,} instances, over the limit of {MAX_INSTANCES:,}.")
    known = np.array([*found, 1 << 62])
    places = np.searchsorted(known, codes)
    numbers = np.where(known[places] == codes, places + 1, 0).astype(np.uint16)
    regions = find_objects(numbers)
    boxes = np.array([(x.start, y.start, x.stop, y.stop) for y, x in regions], np.float32).reshape(-1, 4)
    labels = [np.bincount(classes[at][numbers[at] == number]).argmax() for number, at in enumerate(regions, 1)]
    objects = Objects(boxes, np.array(labels, np.int64), {"crowd": crowd}, numbers)
    return objects.select([row for row, label in enumerate(labels) if label != IGNORE])
