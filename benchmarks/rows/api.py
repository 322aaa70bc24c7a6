"""The Python API: an epoch of `synthgen.load`, opening included, and `synthgen.attack`."""

import math
from functools import cache, partial
from pathlib import Path

import synthgen
from benchmarks.inputs import Inputs, classifier
from benchmarks.pictures import LARGE, SIGNS, SMALL, Size, pictures
from benchmarks.rows import SIZES, Row
from benchmarks.timing import OURS, Sides

_COUNTS = {SIGNS: 2000, SMALL: 192, LARGE: 16}
_BATCHES = {SIGNS: 64, SMALL: 16, LARGE: 2}
_STEPS = 3


@cache
def _dataset(format_name: str, size: Size, inputs: Inputs) -> Path:
    output = {"shard_size": math.ceil(_COUNTS[size] / 4)}  # webdataset deals whole shards to its workers
    return inputs.built(inputs.recipe(inputs.source(format_name, size, _COUNTS[size]), output=output))


def _load(format_name: str, size: Size, workers: int, inputs: Inputs) -> Sides:
    from benchmarks.peers.loading import stock_loader

    folder, batch = _dataset(format_name, size, inputs), _BATCHES[size]
    loaders = {
        OURS: lambda: synthgen.load(folder).loader(batch, shuffle=True, num_workers=workers),
        "webdataset": lambda: stock_loader(folder, batch, workers),
    }
    return {
        name: partial(lambda loader: len({key for batch in loader() for key in batch["key"]}), loader)
        for name, loader in loaders.items()
    }


def _attack(size: Size, inputs: Inputs) -> Sides:
    import numpy as np
    import torch

    from benchmarks.peers.generators import textbook_pgd

    chosen, network = pictures(inputs.data, size, 8 if size == SIGNS else 1), classifier()
    images = torch.from_numpy(np.stack([picture.image for picture in chosen])).permute(0, 3, 1, 2)
    labels = torch.tensor([picture.label for picture in chosen])
    steps = _STEPS if size == SIGNS else 1
    return {
        OURS: lambda: len(synthgen.attack(network, images, labels, epsilon=8, steps=steps)),
        "textbook PGD": lambda: len((textbook_pgd(network, images / 255, labels, steps) * 255).round().byte()),
    }


_LABELS = {"classes": ("folders", SIGNS), "masks": ("masks", SMALL), "instances": ("coco", SMALL)}
ROWS = [
    Row(f"load {labels}{f', {workers} workers' * bool(workers)}", partial(_load, format_name, size, workers), column)
    for labels, (format_name, small) in _LABELS.items()
    for workers in (0, 2)
    for column, size in zip(SIZES, (small, LARGE), strict=True)
]
ROWS += [Row("attack", partial(_attack, size), column) for column, size in zip(SIZES, (SIGNS, SMALL), strict=True)]
