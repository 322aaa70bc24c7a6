"""The Python API: an epoch of `synthgen.load`, opening included, and `synthgen.attack`."""

import math
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import synthgen
from benchmarks.inputs import Inputs, classifier
from benchmarks.pictures import LARGE, SIGNS, SMALL, Size, pictures
from benchmarks.rows import SIZES, Row
from benchmarks.timing import OURS, Sides

_COUNTS = {SIGNS: 2000, SMALL: 320, LARGE: 24}
_BATCHES = {SIGNS: 64, SMALL: 16, LARGE: 4}
_STEPS = 3


@cache
def _dataset(format_name: str, size: Size, inputs: Inputs) -> Path:
    output = {"shard_size": math.ceil(_COUNTS[size] / 4)}  # webdataset deals whole shards to its workers
    return inputs.built(inputs.recipe(inputs.source(format_name, size, _COUNTS[size]), output=output))


def _load(format_name: str, size: Size, workers: int, threads: int, inputs: Inputs) -> Sides:
    """webdataset has no threads, so it gets as many workers in their place."""
    import torch

    from benchmarks.peers.loading import stock_loader

    folder, batch = _dataset(format_name, size, inputs), _BATCHES[size]

    def epoch(loader: Callable[[], Iterable[Any]], own_threads: int) -> int:
        torch.set_num_threads(own_threads)
        return len({key for batch in loader() for key in batch["key"]})

    def ours() -> Iterable[Any]:
        return synthgen.load(folder).loader(batch, shuffle=True, num_workers=workers)

    stock = partial(stock_loader, folder, batch, workers or threads)
    return {OURS: partial(epoch, ours, threads or 1), "webdataset": partial(epoch, stock, 1)}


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


_LOADS = {  # the source's format and small size, workers and threads
    "load classes": ("folders", SIGNS, 0, 0),
    "load masks": ("masks", SMALL, 0, 0),
    "load instances": ("coco", SMALL, 0, 0),
    "load classes, 2 workers": ("folders", SIGNS, 2, 0),
    "load masks, 2 workers": ("masks", SMALL, 2, 0),
    "load masks, 2 threads": ("masks", SMALL, 0, 2),
}
ROWS = [
    Row(title, partial(_load, format_name, size, workers, threads), column)
    for title, (format_name, small, workers, threads) in _LOADS.items()
    for column, size in zip(SIZES, (small, LARGE), strict=True)
]
ROWS += [Row("attack", partial(_attack, size), column) for column, size in zip(SIZES, (SIGNS, SMALL), strict=True)]
