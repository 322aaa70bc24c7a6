"""--to kitti: Kitti/raw/<split>/image_2 and label_2, as torchvision reads it, and with LiDAR velodyne and calib."""

import csv
import io
from collections.abc import Iterator
from functools import cached_property

from synthgen.export.names import words
from synthgen.export.samples import BOXES, LIDAR, Labelled
from synthgen.export.writer import Writer, lines, number
from synthgen.lidar import calibration_text

_ROOT, _IGNORED = "Kitti/raw", "DontCare"
# Each split has a folder of its own: readers take everything in training/ as training data.
_FOLDERS = {"train": "training", "test": "testing"}
_COLUMNS = ("truncation", "occlusion", "alpha", "dimensions", "location", "rotation_y")
_VARIANT_FACTS = ("source", "fault", "fault_variant")


class Kitti(Writer):
    needs, attributes = (BOXES,), ("crowd", "score", *_COLUMNS)
    also_keeps = (LIDAR,)

    @cached_property
    def _names(self) -> list[str]:
        return words(self.classes)

    def write(self, split: str, samples: Iterator[Labelled]) -> None:
        usual = _FOLDERS.get(split, split)
        folder = f"{_ROOT}/{split if usual in self.splits else usual}"
        variants = []
        for frame, sample in enumerate(samples):  # KITTI's tools expect six digits
            self.draft.write(f"{folder}/image_2/{frame:06d}.{sample.image_format}", sample.image)
            self.draft.write(f"{folder}/label_2/{frame:06d}.txt", lines(list(self._rows(sample))))
            if LIDAR in self.splits[split].kinds:
                lidar = sample.lidar()
                self.draft.write(f"{folder}/velodyne/{frame:06d}.bin", lidar.points.astype("<f4").tobytes())
                self.draft.write(f"{folder}/calib/{frame:06d}.txt", calibration_text(lidar.calibration))
            if "fault_variant" in sample.facts:
                variants.append((f"{frame:06d}", *map(sample.facts.get, _VARIANT_FACTS)))
        if variants:
            csv.writer(table := io.StringIO(), lineterminator="\n").writerows([("frame", *_VARIANT_FACTS), *variants])
            self.draft.write(f"{folder}/variants.csv", table.getvalue())
            self.notes.append(f"{folder}/variants.csv names each frame's source and sensor fault.")

    def finish(self) -> None:
        self.draft.write(f"{_ROOT}/classes.txt", lines(self._names))
        self.note_renamed(self._names)
        self.notes.append(
            f"Class ids are in {_ROOT}/classes.txt.{'' if self.has(LIDAR) else ' There is no calibration.'}"
        )

    def _rows(self, sample: Labelled) -> Iterator[str]:
        objects = sample.objects
        crowds, scores = objects.attribute("crowd"), objects.attributes.get("score")
        columns = zip(*map(objects.attribute, _COLUMNS), strict=True)
        for row, (truncation, occlusion, alpha, dimensions, location, rotation) in enumerate(columns):
            name = self._names[objects.labels[row]]
            if crowds[row] and name != _IGNORED:
                self.counts[f"Crowd regions written as {_IGNORED}, without their class"] += 1
                name = _IGNORED
            values = [truncation, occlusion, alpha, *sample.boxes[row], *dimensions, *location, rotation]
            score = [str(scores[row])] if scores else []
            yield " ".join([name, *map(number, values), *score])
