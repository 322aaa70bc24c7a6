"""Each generator's sampling, from decoded frames, after a short fit that is not timed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2

from benchmarks.inputs import SIDE, Inputs, Options, classifier, open_streams
from benchmarks.pictures import LARGE, SIGNS, SMALL, Size
from benchmarks.rows import SIZES, Row
from benchmarks.timing import OURS, Sides, count
from synthgen.recipe.load import load_recipe
from synthgen.sample import Sample, Stream

_FRAMES = {SIGNS: 32, SMALL: 48, LARGE: 8}  # to fit on
_TIMED = {SIGNS: 32, SMALL: 20, LARGE: 2}
_BLOCK, _PGD_STEPS = 64, 2
Peer = Callable[[Sequence[Sample]], int]


class _Decoded(Stream):
    def __init__(self, source: Stream) -> None:
        self.classes, self.size, self.frames = source.classes, source.size, list(source.take(range(source.size or 0)))

    def take(self, indices: Iterable[int]) -> Iterator[Sample]:
        return (self.frames[index % len(self.frames)] for index in indices)


def _opened(inputs: Inputs, source: Options, timed: Options, **others: Options) -> Any:
    entry, generators = {"from": "timed", "count": 1}, others | {"timed": timed}
    return open_streams(load_recipe(inputs.recipe(source, entry, generators=generators, output={"image": "png"})))


def _changing(stream: Any, timed: int, peers: dict[str, Peer]) -> Sides:
    """Each call goes on to further samples, so that the rounds see many draws."""
    stream.source = _Decoded(stream.source)
    frames, starts = stream.source.frames[:timed], iter(range(0, 10**9, timed))

    def ours() -> int:
        return count(stream.take(range(start := next(starts), start + timed)))

    return {OURS: ours} | {name: partial(peer, frames) for name, peer in peers.items()}


def _against_albumentations(options: Options, steps: Options, size: Size, inputs: Inputs) -> Sides:
    from benchmarks.peers.transforms import in_albumentations

    stream = _opened(inputs, inputs.source("masks", size, _FRAMES[size]), {"from": "source"} | options)["timed"]
    # The slowest of these transforms take seconds for a large frame.
    return _changing(stream, 1 if size == LARGE else 10, {"Albumentations": in_albumentations(*steps.items())})


def _hallucinate(preset: Options, size: Size, inputs: Inputs) -> Sides:
    from benchmarks.peers.transforms import in_albumentations

    options = {"type": "hallucinate", "from": "source", "target": "source", "domains": 1} | preset
    source = inputs.source("masks", size, _FRAMES[size])
    streams = _opened(inputs, source, options | {"features": str(inputs.network())})
    targets = [next(streams["source"].take([_FRAMES[size] - 1])).image]
    matching = in_albumentations(("HistogramMatching", {}), hm_metadata=targets)
    return _changing(streams["timed"], _TIMED[size], {"histogram matching": matching})


def _place(size: Size, inputs: Inputs) -> Sides:
    from benchmarks.peers.generators import PastedPeople

    options = {"type": "place", "from": "source", "objects": ["pedestrian"], "count": 4}
    streams = _opened(inputs, inputs.source("masks", size, _FRAMES[size]), options)
    pasting = PastedPeople(_Decoded(streams["source"]).frames)
    return _changing(streams["timed"], _TIMED[size], {"copy and paste": pasting})


def _translate(size: Size, inputs: Inputs) -> Sides:
    from benchmarks.peers.generators import PlainUNet

    dirty = {"type": "soil", "from": "source", "kinds": ["dust"], "twin": True}
    options = {"type": "translate", "from": "source", "train_on": "dirty", "steps": 1}
    stream = _opened(inputs, inputs.source("masks", size, _TIMED[size]), options, dirty=dirty)["timed"]
    return _changing(stream, _TIMED[size], {"plain U-Net": PlainUNet()})


def _sensor_faults(inputs: Inputs) -> Sides:
    from benchmarks.peers.generators import noisy_sensors

    source = {"format": "kitti", "path": str(inputs.data / "scenes/kitti"), "read": ["boxes", "lidar"]}
    options = {"type": "sensor_faults", "from": "source", "faults": ["gaussian"], "variants": ["asn"]}
    return _changing(_opened(inputs, source, options)["timed"], 2, {"NumPy": noisy_sensors})


def _adversarial(size: Size, inputs: Inputs) -> Sides:
    from benchmarks.peers.generators import attacked

    options = {"type": "adversarial", "from": "source", "model": str(inputs.network()), "steps": _PGD_STEPS}
    stream = _opened(inputs, inputs.source("folders", size, _TIMED[size]), options)["timed"]
    return _changing(stream, _TIMED[size], {"textbook PGD": partial(attacked, classifier(), _PGD_STEPS, SIDE)})


def _crop(size: Size, inputs: Inputs) -> Sides:
    from benchmarks.peers.generators import crops

    source = inputs.source("yolo", size, _FRAMES[size])
    stream = _opened(inputs, source, {"type": "crop", "from": "source"})["timed"]
    return {OURS: lambda: count(stream.take(range(stream.size))), "script": lambda: count(crops(Path(source["path"])))}


def _discover(size: Size, inputs: Inputs) -> Sides:
    """All of its work is the fit."""
    from benchmarks.peers.scripts import clustered

    source, network = inputs.source("images", size, _FRAMES[size]), inputs.network()
    options = {"type": "discover", "from": "source", "domains": 3, "features": str(network)}
    return {
        OURS: lambda: _opened(inputs, source, options)["timed"].size,
        "timm, k-means": lambda: len(clustered(Path(source["path"]), network)),
    }


def _blocks(stream: Stream) -> Callable[[], int]:
    starts = iter(range(0, 10**9, _BLOCK))
    return lambda: count(stream.take(range(start := next(starts), start + _BLOCK)))


def _render_signs(side: int, inputs: Inputs) -> Sides:
    from benchmarks.peers.generators import PastedSigns

    options = {"type": "render_signs", "artwork": str(artwork := inputs.data / "signs/germany/artwork"), "size": side}
    stream = _opened(inputs, inputs.source("folders", SIGNS, _FRAMES[SIGNS]), options)["timed"]
    plates = [cv2.imread(str(file), cv2.IMREAD_UNCHANGED) for file in sorted(artwork.glob("*/*.png"))]
    return {OURS: _blocks(stream), "Albumentations": partial(PastedSigns(plates, side), _BLOCK)}


def _dcgan(side: int, inputs: Inputs) -> Sides:
    from benchmarks.peers.generators import TextbookGenerator

    rendered = {"type": "render_signs", "artwork": str(inputs.artwork()), "size": side}
    options = {"type": "dcgan", "train_on": ["rendered"], "size": side, "steps": 2}
    stream = _opened(inputs, inputs.source("folders", SIGNS, _FRAMES[SIGNS]), options, rendered=rendered)["timed"]
    return {OURS: _blocks(stream), "textbook DCGAN": partial(TextbookGenerator(side), _BLOCK)}


def _rows(title: str, sides: Callable[..., Sides], sizes: Sequence[object] = (SMALL, LARGE)) -> list[Row]:
    return [Row(title, partial(sides, size), column) for column, size in zip(SIZES, sizes, strict=True)]


def _effect(generator: str, kind: str, **steps: Options) -> list[Row]:
    return _rows(f"{generator} {kind}", partial(_against_albumentations, {"type": generator, "kinds": [kind]}, steps))


_DARKER = {"brightness_limit": (-0.5, -0.2)}
ROWS = [
    *_rows("render_signs", _render_signs, (64, 256)),
    *_rows("dcgan", _dcgan, (64, 128)),
    *_rows("crop", _crop),
    *_rows("discover", _discover),
    *_rows("hallucinate fast", partial(_hallucinate, {"preset": "fast"})),
    *_rows("hallucinate standard", partial(_hallucinate, {"steps": 1})),
    *_rows("place", _place),
    *_effect("soil", "mud", Spatter={"mode": "mud"}),
    *_effect("soil", "droplets", Spatter={"mode": "rain"}),
    *_effect("weather", "fog", RandomFog={}),
    *_effect("weather", "glare", RandomSunFlare={}),
    *_effect(
        "weather", "night", RandomBrightnessContrast=_DARKER, PlanckianJitter={}, GaussNoise={"std_range": (0.01, 0.02)}
    ),
    *_rows("translate", _translate),
    Row("sensor_faults", _sensor_faults, "large"),
    *_rows("adversarial", _adversarial, (SIGNS, LARGE)),
]
