"""The small copies of both domains' images that a fit holds in memory."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from synthgen.component import Context
from synthgen.errors import InputError
from synthgen.generators.canvas import Shape, averaged, canvas_shape
from synthgen.generators.translate.options import Translate
from synthgen.sample import Pixels, Sample, Stream
from synthgen.sources.stream import FileStream
from synthgen.wording import counted

_UNIT = 16  # of the network's sides, which keeps its halvings in line
UNKNOWN = 85
_GUIDE_LEVELS = np.array([0, 170, 255], np.uint8)  # clean, transparent and opaque
_SHOWINGS = 16  # how often, on average, a fit sees each image of a stream that has enough
_MOST_PIXELS = 150_000_000  # of one domain

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Examples:
    before: Pixels
    after: Pixels  # for pix2pix, in the same order
    guides: Pixels  # of `before`


def network_shape(shape: Shape, size: int) -> tuple[int, int]:
    height, width = (max(3, round(side / _UNIT)) * _UNIT for side in canvas_shape(shape, size * size))
    return height, width


def guide(sample: Sample, shape: Shape, is_guided: bool) -> Pixels:
    """The soiling map as a channel for the network, or one that says nothing."""
    if not is_guided or sample.soiling is None:
        return np.full((*shape, 1), UNKNOWN, np.uint8)
    return averaged(_GUIDE_LEVELS[sample.soiling], shape)[..., None]


def gather(options: Translate, context: Context, rng: np.random.Generator) -> Examples:
    training, first = options.training(), context.training[options.train_on]
    second = None if options.target is None else context.training[options.target]
    wanted = min(_MOST_PIXELS // training.size**2, max(8, training.steps * training.batch // _SHOWINGS))
    if second is not None and training.paired:
        pairs = rng.permutation(_pairs(first, second, f"generators.{context.name}"))[:wanted]
        indices, others = pairs.T.tolist()
    else:
        indices, others = _some(first, wanted, rng), [] if second is None else _some(second, wanted, rng)
    shape = network_shape(next(first.take(indices[:1])).image.shape, training.size)
    before, after, guides = [], [], []
    with context.progress(f"Reading images for {context.name}", len(indices) + len(others)) as advance:
        for sample in first.take(indices):
            before.append(averaged(sample.image, shape))
            guides.append(guide(sample, shape, training.guided))
            if second is None and sample.clean is not None:
                after.append(averaged(sample.clean, shape))
            advance(1)
        for sample in () if second is None else second.take(others):
            after.append(averaged(sample.image, shape))
            advance(1)
    return Examples(np.stack(before), np.stack(after), np.stack(guides))


def _some(stream: Stream, wanted: int, rng: np.random.Generator) -> Sequence[int]:
    if stream.size is None or (stream.redraws and stream.size < wanted):
        return range(wanted)
    return rng.permutation(stream.size)[:wanted].tolist()


def _pairs(first: Stream, second: Stream, owner: str) -> list[tuple[int, int]]:
    """The indices of files whose paths agree but for the suffix."""
    if not (isinstance(first, FileStream) and isinstance(second, FileStream)):
        raise InputError(f"{owner}: pix2pix pairs files by name, so train_on and target should both be sources.")
    left, right = ({PurePosixPath(file).with_suffix(""): n for n, file in enumerate(s.files)} for s in (first, second))
    pairs = [(index, right[name]) for name, index in left.items() if name in right]
    if not pairs:
        raise InputError(
            f"{owner}: pix2pix pairs files by name, and none agree: train_on has {first.files[0]} and target has "
            f"{second.files[0]}. Rename them, or use 'method: cyclegan', which needs no pairs."
        )
    if unpaired := len(first.files) + len(second.files) - 2 * len(pairs):
        _log.warning(f"{owner}: left out {counted(unpaired, 'file')} with no partner of the same name.")
    return pairs
