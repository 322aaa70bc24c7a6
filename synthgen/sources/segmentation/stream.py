"""Images with semantic masks, instance masks, or both."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from synthgen.errors import InputError
from synthgen.sample import IGNORE, Objects, Pixels, Sample
from synthgen.seeds import digest
from synthgen.sources.bad_files import BadFiles
from synthgen.sources.base import SourceOptions
from synthgen.sources.layout import several
from synthgen.sources.segmentation.known import FIRST_THING
from synthgen.sources.segmentation.layouts import Layout, Named
from synthgen.sources.segmentation.pixels import MaskFile, MaskReader, fitted, read_mask_file
from synthgen.sources.segmentation.runs import Regions, unpacked
from synthgen.sources.stream import FileStream
from synthgen.wording import counted

_MASK_ENDING = r"[_.-](mask|L|label|labels|seg|gt|train_id|train_color|instances?)$"


class MaskedFiles(FileStream):
    def __init__(self, options: SourceOptions, layout: Layout) -> None:
        self.root, self._labels = options.path, options.labels
        self.classes, ids = options.map_classes(layout.legend.names, for_masks=True)
        self._reader = MaskReader(layout.legend, dict(zip(layout.legend.names, ids, strict=True)))
        self._stride, self._void = layout.stride, layout.void

        bad = options.bad_files()
        layers = {"mask": layout.masks, "instance mask": layout.instances}
        frames = self._pair(options, layout.images, {name: files for name, files in layers.items() if files}, bad)
        checksums = bad.checksums(file for files in frames.values() for file in files)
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
            unlabelled = Counter[str]()
            for key, frame in list(frames.items()):
                if key in masks:
                    frame.append(masks[key])
                    continue
                del frames[key]
                if (split := key.partition("/")[0]) and split not in labelled_splits:
                    unlabelled[split] += 1
                else:
                    bad.add(frame[0], f"{self.root / frame[0]}: no {kind} of the same name.")
            for split, count in unlabelled.items():
                self.notes = [*self.notes, f"left out {counted(count, f'{split} image')} without labels."]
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

    def labelled(self, index: int, image: Pixels) -> Sample:
        def layer(file: str) -> MaskFile:
            return fitted(read_mask_file(self.root / file), self.root / self.files[index], image.shape)

        mask = self._reader(layer(self._masks[index])) if self._masks else None
        objects = None
        if self._instances:
            objects, mask = self._with_instances(layer(self._instances[index]), mask)
        mask = mask if "mask" in self._labels else None
        return Sample(image, mask=mask, objects=objects, provenance={"source": self.files[index]})

    def _with_instances(self, file: MaskFile, mask: Pixels | None) -> tuple[Objects | None, Pixels | None]:
        """A box for each instance that is not void. Codes with a stride give the class mask too, if there is none."""
        regions = Regions(file.values, mask, file.path)
        codes = regions.codes
        if stride := self._stride:
            # Cityscapes leaves a plain labelId where there is no instance, and KITTI gives such pixels the number 0.
            label_ids = np.where(codes < stride, codes, codes // stride)
            labels = self._reader(MaskFile(file.path, label_ids[None], None, False))[0]
            mask = regions.spread(labels) if mask is None else mask
            is_object, is_crowd = label_ids >= FIRST_THING, (codes < stride) | ((stride == 256) & (codes % 256 == 0))
        else:
            labels = regions.votes().argmax(axis=1)
            spelt = map(unpacked, codes.tolist()) if file.values.ndim == 3 else codes.tolist()
            is_object, is_crowd = (codes != 0) & [code != self._void for code in spelt], np.zeros(len(codes), bool)
        if "objects" not in self._labels:
            return None, mask
        rows = np.flatnonzero(is_object & (labels != IGNORE))
        boxes, crowd = regions.boxes()[rows].astype(np.float32), is_crowd[rows].tolist()
        instances = regions.numbered(rows) if "instances" in self._labels else None
        return Objects(boxes, labels[rows].astype(np.int64), {"crowd": crowd}, instances), mask
