"""Datasets with chosen labels, written with synthgen's own shard code and without any source format."""

from collections import Counter
from pathlib import Path

import numpy as np

from synthgen.sample import Objects, Sample
from synthgen.store.index import INDEX, Index, Shard, Split
from synthgen.store.objects import object_facts
from synthgen.store.shard import encode, tar_record, write_shard

CLASSES = ["person", "unused", "car"]


def picture(seed, size=(24, 32)):
    return np.random.default_rng(seed).integers(256, size=(*size, 3), dtype=np.uint8)


def scene(seed, boxes=(), labels=(), size=(24, 32), instances=False, mask=False, **attributes):
    """Each instance fills its box but for one corner, and the later ones cover the earlier."""
    owners = np.zeros(size, np.uint16)
    for owner, (x0, y0, x1, y1) in enumerate(np.array(boxes, int).reshape(-1, 4), 1):
        owners[y0:y1, x0:x1] = owner
        owners[y0, x0] = 0
    corners = np.array(boxes, np.float32).reshape(-1, 4)
    objects = Objects(corners, np.array(labels, np.int64), attributes, owners if instances else None)
    ids = np.array([255, *labels], np.uint8)[owners] if mask else None
    return Sample(picture(seed, size), mask=ids, objects=objects)


def streets(**options):
    """Boxes at every edge, a fractional one, a negative, a crowd beside an object, and a crowd alone."""
    return {
        "train": [
            scene(0, [(0, 0, 8, 6), (20, 10, 32, 24)], [2, 0], **options),
            scene(1, [(3.25, 4.5, 17.75, 12.125)], [0], size=(30, 20), **options),
            scene(2, **options),
            scene(3, [(2, 2, 12, 12), (14, 3, 30, 20)], [2, 0], crowd=[False, True], **options),
            scene(4, [(5, 5, 25, 20)], [0], crowd=[True], **options),
        ],
        "val": [scene(5, [(4, 4, 9, 9)], [2], **options)],
    }


def store(splits, classes=CLASSES, folder="data", image="png", shard_size=2, extra=()):
    (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
    shards, described, fields = [], {}, {}
    for split, samples in splits.items():
        records = []
        for number, sample in enumerate(samples):
            facts = {"stream": "made", "number": number, "augmentations": ["flip"] * (number % 2)}
            if sample.objects is not None:
                facts |= {"width": sample.image.shape[1], "height": sample.image.shape[0]}
                facts |= object_facts(sample.objects)
            members = [*encode([sample], [facts], image, 95)[0], *extra]
            records.append(tar_record(f"{split}-{number:09d}".encode(), members))
            fields |= dict.fromkeys(facts, "string")
        for start in range(0, len(records), shard_size):
            path, own = folder / f"made-{split}-{start // shard_size:06d}.tar", records[start : start + shard_size]
            sha256 = write_shard(path, own)
            shards.append(Shard(file=path.name, split=split, count=len(own), bytes=path.stat().st_size, sha256=sha256))
        described[split] = Split(
            count=len(samples),
            members=[name.decode() for name, _ in members],
            streams={"made": len(samples)},
            classes=Counter(classes[label] for sample in samples for label in sample.shown()),
        )
    index = Index(
        name="made", fingerprint="", classes=classes, splits=described, shards=shards, json_fields=fields, recipe={}
    )
    (folder / INDEX).write_text(index.model_dump_json(), encoding="utf-8")
    return folder
