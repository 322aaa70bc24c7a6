"""Detection after CenterNet: a heat map of centres for each class and a box at each cell."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from synthgen.learning.dense import STRIDE, at_height, window
from synthgen.learning.pool import Ids, Pool
from synthgen.learning.tasks import DETECTION
from synthgen.learning.tensors import as_input
from synthgen.learning.trainer import Answers, Learner
from synthgen.sample import Floats, Objects, Pixels, Sample

MOST_FOUND, _LEAST_SCORE = 100, 0.01
_LEAST_CROP, _CROP_MARGIN = 96, 1.25
_CROPS_A_FRAME = 4
_BOX_WEIGHT = 2


class Detection(Learner):
    """An answer is a fixed number of rows as `boxes_in` gives them. Those to spare are zeros."""

    task = DETECTION

    @staticmethod
    def biases(classes: int) -> tuple[float, ...]:
        """Centres are rare, and a box starts at six cells."""
        return (-4.0,) * classes + (0.0, 0.0, math.log(6), math.log(6))

    def shrunk(self, sample: Sample) -> Sample:
        sample = at_height(sample, self.model.side)
        return replace(sample, objects=sample.objects and _with_dont_care_shared(sample.objects, self.model.classes))

    def most_pooled(self, steps: int) -> int:
        return super().most_pooled(steps) // _CROPS_A_FRAME

    def loss(self, network: nn.Module, pool: Pool, rng: np.random.Generator, device: str, rows: Ids) -> Tensor:
        images, objects = _crops(pool, rows, rng)
        outputs = network(as_input(images, device))
        logits, boxes = outputs[:, :-4], outputs[:, -4:]
        drawn = zip(*(_targets(own, *logits.shape[1:]) for own in objects), strict=True)
        heat, counts, true_boxes, weights = (torch.from_numpy(np.stack(maps)).to(device) for maps in drawn)
        chance, is_centre = logits.sigmoid(), heat == 1
        at_centres = (1 - chance).square() * nn.functional.softplus(-logits)
        elsewhere = counts * (1 - heat) ** 4 * chance.square() * nn.functional.softplus(logits)
        box_loss = (weights * (boxes - true_boxes).abs()).sum()
        return (torch.where(is_centre, at_centres, elsewhere).sum() + _BOX_WEIGHT * box_loss) / is_centre.sum().clamp(1)

    @torch.no_grad()
    def answers(self, network: nn.Module, test: Pool, device: str) -> Answers:
        answers = np.zeros((len(test), MOST_FOUND, 6), np.float32)
        for row in range(len(test)):
            found = boxes_in(network.eval()(as_input(np.stack([test.image(row)]), device))[0])
            answers[row, : len(found)] = found
        return answers


def _with_dont_care_shared(objects: Objects, classes: Sequence[str]) -> Objects:
    """A crowd excuses only its own class, but a DontCare region of KITTI may hold an object of any."""
    regions = [row for row, label in enumerate(objects.labels.tolist()) if classes[label].lower() == "dontcare"]
    regions = [row for row in regions if objects.attribute("crowd")[row]]
    shared = objects.select([*range(len(objects.labels)), *regions * len(classes)])
    return replace(shared, labels=np.append(objects.labels, np.arange(len(classes)).repeat(len(regions))))


def boxes_in(outputs: Tensor) -> Floats:
    """One frame's rows of x0, y0, x1, y1, score and label, best first."""
    heat = outputs[:-4].sigmoid()
    peaks = (heat * (heat == nn.functional.max_pool2d(heat, 3, 1, 1))).flatten()
    scores, places = peaks.topk(min(MOST_FOUND, int((peaks > _LEAST_SCORE).sum())))
    labels, down, across = torch.unravel_index(places, heat.shape)
    centres = torch.stack([across, down]) + 0.5 + outputs[-4:-2, down, across]
    halves = outputs[-2:, down, across].clamp(max=8).exp() / 2
    corners = STRIDE * torch.cat([centres - halves, centres + halves])
    return torch.cat([corners, scores[None], labels[None]]).T.cpu().numpy()


def _crops(pool: Pool, rows: Ids, rng: np.random.Generator) -> tuple[Pixels, list[Objects]]:
    """Every other crop is around a box, since small objects cover almost nothing of a frame."""
    anchors: dict[int, Floats] = {}
    for place, row in enumerate(rows.tolist()):
        own = pool.objects[row]
        if 2 * len(anchors) <= place and len(boxes := own.boxes[~np.array(own.attribute("crowd"), bool)]):
            anchors[place] = boxes[rng.integers(len(boxes))]
    lengths = [(box[2:] - box[:2]).max() for box in anchors.values()] or [0]
    height = pool.spans[rows[0], 1]
    side = 16 * math.ceil(min(max(_LEAST_CROP, _CROP_MARGIN * np.quantile(lengths, 0.75)), height) / 16)
    images, objects = [], []
    for place, row in enumerate(rows.tolist()):
        image, own = pool.image(row), pool.objects[row]
        room = np.maximum(np.array(image.shape[1::-1]) - side, 0)
        start = rng.uniform(0, room + 1)
        if (box := anchors.get(place)) is not None:
            start = box[:2] + rng.uniform(size=2) * (box[2:] - side - box[:2])
        left, top = np.clip(start, 0, room).astype(int).tolist()
        images.append(window(image, top, left, side, side))
        objects.append(replace(own, boxes=own.boxes - np.array([left, top] * 2, np.float32)))
    return np.stack(images), objects


def _targets(objects: Objects, classes: int, height: int, width: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Heat, where its absence counts, each cell's box as an offset and a log size in cells, and that box's weight."""
    heat, counts = np.zeros((classes, height, width), np.float32), np.ones((classes, height, width), np.float32)
    boxes, weights = np.zeros((2, 4, height, width), np.float32)
    cells = np.stack(np.meshgrid(np.arange(width), np.arange(height))) + 0.5
    corners, crowd = objects.boxes[..., None, None] / STRIDE, objects.attribute("crowd")
    sizes = np.maximum(corners[:, 2:] - corners[:, :2], 0.25)
    for row in np.argsort(-sizes.prod(1).ravel()).tolist():  # a small box takes its cells from a large one
        label, size, centre = objects.labels[row], sizes[row], (corners[row, :2] + corners[row, 2:]) / 2
        if crowd[row]:
            counts[label, (np.abs(cells - centre) <= size / 2 + 0.5).all(0)] = 0
            continue
        bell = np.exp(-np.square((cells - np.floor(centre) - 0.5) / np.maximum(size / 6, 0.6)).sum(0) / 2)
        np.maximum(heat[label], bell, out=heat[label])
        if bell.max() == 1:
            near = bell > 0.2
            boxes[:, near] = np.concatenate([centre - cells, np.log(size) + 0 * cells])[:, near]
            # An offset matters to IoU as a share of the size.
            scales = np.concatenate([np.minimum(2 / size, 1), np.ones_like(size)])
            weights[:, near] = (scales * bell / bell[near].sum())[:, near]
    return heat, counts, boxes, weights
