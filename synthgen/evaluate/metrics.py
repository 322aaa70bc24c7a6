"""How one trained model's answers are scored: by accuracy, mIoU or COCO's AP."""

import io
import math
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from synthgen.evaluate.significance import Flags, Scores, pseudo_values
from synthgen.learning.detection import MOST_FOUND
from synthgen.learning.pool import Ids, Pool
from synthgen.learning.tasks import CLASSIFICATION, DETECTION, SEGMENTATION, Task
from synthgen.learning.trainer import Answers

_CONFUSIONS = 3


@dataclass(frozen=True)
class Measured:
    """One trained model on some test images."""

    by_image: Scores
    by_class: dict[int, tuple[int, float]]  # how many images show it, and its score
    also: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Metric(ABC):
    most_groups: ClassVar[int] = 20  # the jackknife scores the test set once for each
    classes: Sequence[str]
    test: Pool

    @abstractmethod
    def measure(self, answers: Answers, rows: Ids, groups: Ids) -> Measured:
        """`answers` and `groups` are those of `rows`."""

    def mistaken_for(self, by_seed: Answers, rows: Ids, label: int) -> dict[str, float]:
        return {}


def _mean_of_present(by_class: NDArray[np.float64]) -> float:
    """NaN stands for a class that no test image shows."""
    present = by_class[~np.isnan(by_class)]
    return float(present.mean()) if len(present) else np.nan


class Accuracy(Metric):
    most_groups = sys.maxsize

    def measure(self, answers: Answers, rows: Ids, groups: Ids) -> Measured:
        truth = self.test.labels[rows]
        is_right = answers == truth
        own = {label: is_right[truth == label] for label in np.unique(truth).tolist()}
        return Measured(is_right, {label: (len(hits), hits.mean()) for label, hits in own.items()})

    def mistaken_for(self, by_seed: Answers, rows: Ids, label: int) -> dict[str, float]:
        answers = by_seed[:, self.test.labels[rows] == label]
        wrong = Counter(answers[answers != label].tolist()).most_common(_CONFUSIONS)
        return {self.classes[other]: count / answers.size for other, count in wrong}


class MeanIou(Metric):
    def measure(self, answers: Answers, rows: Ids, groups: Ids) -> Measured:
        def by_class(kept: Flags) -> NDArray[np.float64]:
            both, true, answered = answers[kept].sum(0)
            return both / np.where(true > 0, true + answered - both, np.nan)

        images, scores = (answers[:, 1] > 0).sum(0).tolist(), by_class(np.ones(len(rows), bool))
        by_image = pseudo_values(lambda kept: _mean_of_present(by_class(kept)), groups)
        return Measured(by_image, {label: (count, scores[label]) for label, count in enumerate(images) if count})


class AveragePrecision(Metric):
    def measure(self, answers: Answers, rows: Ids, groups: Ids) -> Measured:
        truth = [self.test.objects[row] for row in rows.tolist()]
        true = [
            zip(o.boxes.tolist(), o.labels.tolist(), o.attribute("crowd"), [1] * len(o.labels), strict=True)
            for o in truth
        ]
        found = [[(row[:4], int(row[5]), False, row[4]) for row in own.tolist() if row[4]] for own in answers]
        with redirect_stdout(io.StringIO()):
            coco = COCOeval(self._as_coco(true), self._as_coco(found), "bbox")
            coco.params.areaRng, coco.params.maxDets = coco.params.areaRng[:1], [MOST_FOUND]
            coco.evaluate()
            matches = coco.evalImgs

            def precision(kept: Flags) -> NDArray[np.float64]:
                """By IoU threshold and class."""
                coco.evalImgs = [match if match and kept[match["image_id"]] else None for match in matches]
                coco.accumulate()
                means = coco.eval["precision"][..., 0, 0].mean(1)
                return np.where(means < 0, np.nan, means)

            whole = precision(np.ones(len(rows), bool))
            by_image = pseudo_values(lambda kept: _mean_of_present(precision(kept).mean(0)), groups)
        scores = {label: score for label, score in enumerate(whole.mean(0).tolist()) if not math.isnan(score)}
        images = Counter(label for own in truth for label in {*own.labels[np.logical_not(own.attribute("crowd"))]})
        by_class = {label: (images[label], score) for label, score in scores.items()}
        return Measured(by_image, by_class, {"AP50": _mean_of_present(whole[0])})

    def _as_coco(self, by_image: Sequence[Iterable[tuple[list[float], int, bool, float]]]) -> COCO:
        """Each image's rows are corners, label, crowd and score."""
        boxes = [(image, row) for image, own in enumerate(by_image) for row in own]
        coco = COCO()
        coco.dataset = {
            "images": [{"id": image} for image in range(len(by_image))],
            "categories": [{"id": label} for label in range(len(self.classes))],
            "annotations": [
                {"id": number, "image_id": image, "category_id": label, "iscrowd": crowd, "score": score}
                | {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0)}
                for number, (image, ((x0, y0, x1, y1), label, crowd, score)) in enumerate(boxes, 1)
            ],
        }
        coco.createIndex()
        return coco


METRICS: dict[Task, type[Metric]] = {CLASSIFICATION: Accuracy, SEGMENTATION: MeanIou, DETECTION: AveragePrecision}
