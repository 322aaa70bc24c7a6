"""--to coco: images/<split>/ and annotations/instances_<split>.json."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson

from synthgen.export.samples import BOXES, INSTANCES, Labelled
from synthgen.export.writer import Writer
from synthgen.sample import Instances


class Coco(Writer):
    needs, also_keeps, attributes = (BOXES,), (INSTANCES,), ("crowd", "score")
    _images = _annotations = 0  # ids are unique across splits, so that their files can be merged

    def write(self, split: str, samples: Iterator[Labelled]) -> None:
        self.draft.stream(f"annotations/instances_{split}.json", self._document(split, samples))

    def finish(self) -> None:
        self.notes.append("A category's id is its class id plus 1, since trainers keep 0 for the background.")
        if self.has(INSTANCES):
            self.notes.append("Instance masks are run-length encoded, not polygons, and do not overlap.")

    def _document(self, split: str, samples: Iterator[Labelled]) -> Iterator[bytes]:
        """The file in pieces, so that no split's annotations are in memory at once."""
        categories = [{"id": id_, "name": name, "supercategory": ""} for id_, name in enumerate(self.classes, 1)]
        head = {"info": {"description": self.name}, "licenses": [], "categories": categories}
        # json escapes to ASCII, as orjson does not: pycocotools reads in the locale's encoding.
        yield json.dumps(head).encode()[:-1] + b',\n"annotations": ['
        images, separator = [], b"\n"
        for sample in samples:
            self._images += 1
            self.draft.write(f"images/{split}/{sample.file}", sample.image)
            width, height = sample.size
            images.append(json.dumps({"id": self._images, "file_name": sample.file, "width": width, "height": height}))
            for annotation in self._annotate(sample, INSTANCES in self.splits[split].kinds):
                yield separator + orjson.dumps(annotation)
                separator = b",\n"
        yield b'],\n"images": [\n' + ",\n".join(images).encode() + b"]}\n"

    def _annotate(self, sample: Labelled, has_masks: bool) -> Iterator[dict[str, Any]]:
        objects = sample.objects
        labels, crowds, scores = objects.labels.tolist(), objects.attribute("crowd"), objects.attributes.get("score")
        masks = run_lengths(sample.instances(), len(labels)) if labels and has_masks else []
        for row, (x0, y0, x1, y1) in enumerate(sample.boxes):
            self._annotations += 1
            box = [x0, y0, round(x1 - x0, 6), round(y1 - y0, 6)]
            segmentation, area = masks[row] if masks else ([], 0)
            yield {
                "id": self._annotations,
                "image_id": self._images,
                "category_id": labels[row] + 1,
                "bbox": box,
                "area": area or round(box[2] * box[3], 6),
                "iscrowd": int(bool(crowds[row])),
                "segmentation": segmentation,
            } | ({"score": scores[row]} if scores else {})


def run_lengths(instances: Instances, count: int) -> list[tuple[dict[str, Any], int]]:
    """Each instance's compressed RLE and area, from one pass over the pixels however many instances there are."""
    import cv2
    from pycocotools.mask import frPyObjects

    height, width = instances.shape
    pixels = cv2.transpose(instances).ravel()
    edges = np.concatenate([[0], np.flatnonzero(pixels[1:] != pixels[:-1]) + 1, [pixels.size]])
    owners, runs = pixels[edges[:-1]], np.stack([edges[:-1], edges[1:]], 1)
    order, masks = np.argsort(owners, kind="stable"), []
    for own in np.split(runs[order], np.searchsorted(owners[order], np.arange(1, count + 2)))[1:-1]:
        counts = np.diff(np.concatenate([[0], own.ravel(), [pixels.size]]))
        plain = {"size": [height, width], "counts": (counts if counts[-1] else counts[:-1]).tolist()}
        compressed = frPyObjects([plain], height, width)[0]["counts"].decode()
        masks.append((plain | {"counts": compressed}, int(counts[1::2].sum())))
    return masks
