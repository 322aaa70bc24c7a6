"""Time each kind of weather against the nearest Albumentations transform, on the same decoded frames, taking turns.

    python benchmarks/weather.py SCENES CLASSES [--ignore ID] [--frames N] [--size WIDTH HEIGHT]

SCENES holds images/ and masks/. The figures are CPU time on one thread. synthgen's include its estimate of distance and
its changes to the mask, and are the mean of the five severities. The transforms have their default settings.
"""

import argparse
import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from synthgen.augment.augmenter import Augmenter
from synthgen.build.executor import tune_process
from synthgen.build.streams import open_splits
from synthgen.cli.output import progress
from synthgen.recipe.load import load_recipe
from synthgen.sample import Sample
from synthgen.seeds import rng_for
from synthgen.store.models import ModelCache

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import albumentations as peer

RECIPE = """
name: weather
vars: {scenes: null, classes: null, ignore: 255}
sources:
  streets: {format: masks, path: "${scenes}", classes: "${classes}", ignore: "${ignore}"}
generators:
  fog: {type: weather, from: streets, kinds: [fog], every: true}
  night: {type: weather, from: streets, kinds: [night], every: true}
  glare: {type: weather, from: streets, kinds: [glare], every: true}
augmentations:
  rain: [RandomRain: {p: 1}]
  snow: [RandomSnow: {p: 1}]
splits:
  train: [{from: fog}, {from: night}, {from: glare}]
"""

WARM_UP = 5  # frames, one for each severity
_DARKEN = peer.RandomBrightnessContrast((-0.5, -0.2), p=1)
PEERS = [
    ("fog", [peer.RandomFog(p=1)]),
    ("glare", [peer.RandomSunFlare(p=1)]),
    # Albumentations has no night. These darken, tint and add noise as ours does, and the last only darkens.
    ("night", [_DARKEN, peer.PlanckianJitter(p=1), peer.ISONoise(p=1)]),
    ("night", [_DARKEN, peer.PlanckianJitter(p=1), peer.GaussNoise((0.01, 0.02), p=1)]),
    ("night", [_DARKEN]),
    ("rain", [peer.RandomRain(p=1)]),
    ("snow", [peer.RandomSnow(p=1)]),
]


def milliseconds(frames: list[Sample], *sides: Callable[[Sample, int], object]) -> list[float]:
    spent = np.zeros((WARM_UP + len(frames), len(sides)))
    for number, frame in enumerate(frames[:1] * WARM_UP + frames):
        for column, side in enumerate(sides):
            started = time.process_time()
            side(frame, number)
            spent[number, column] = time.process_time() - started
    return (1000 * spent[WARM_UP:].mean(axis=0)).tolist()


def resized(frame: Sample, size: list[int]) -> Sample:
    mask = cv2.resize(frame.mask, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return replace(frame, image=cv2.resize(frame.image, size), mask=mask)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenes")
    parser.add_argument("classes")
    parser.add_argument("--ignore", default=255)
    parser.add_argument("--frames", type=int, default=50)
    parser.add_argument("--size", type=int, nargs=2)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (path := Path(scratch, "weather.yaml")).write_text(RECIPE)
        recipe = load_recipe(path, [f"{name}={getattr(arguments, name)}" for name in ("scenes", "classes", "ignore")])
        streams = open_splits(recipe, ModelCache(Path(scratch, "models"), None, False), "cpu", progress).streams
    streets = streams["streets"]
    frames = list(streets.take(np.linspace(0, streets.size - 1, arguments.frames).astype(int).tolist()))
    frames = [resized(frame, arguments.size) for frame in frames] if arguments.size else frames
    tune_process()

    def ours(kind: str) -> Callable[[Sample, int], object]:
        if kind in streams:
            return lambda frame, number: streams[kind].change(frame, number % 5, rng_for(0, number))
        augmenter = Augmenter(recipe.augmentations[kind], streets.symmetry, "cpu")
        return lambda frame, number: augmenter([frame], rng_for(0, number))

    def theirs(transforms: list) -> Callable[[Sample, int], object]:
        pipeline = peer.Compose(transforms, seed=0)
        return lambda frame, _: pipeline(image=frame.image, mask=frame.mask)

    print("| Weather | synthgen | Albumentations | Its time | Ratio |\n|---|---|---|---|---|")
    for kind, transforms in PEERS:
        own, other = milliseconds(frames, ours(kind), theirs(transforms))
        names = ", ".join(f"`{type(transform).__name__}`" for transform in transforms)
        print(f"| {kind} | {own:.1f} ms | {names} | {other:.1f} ms | {other / own:.2g}x |", flush=True)


if __name__ == "__main__":
    main()
