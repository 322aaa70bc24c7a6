"""Fitting the DCGAN to its input streams."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from synthgen.component import Context
from synthgen.generators.dcgan.game import Batch, SignGame
from synthgen.generators.dcgan.networks import Critic, Generator, generator_inputs
from synthgen.generators.dcgan.options import Training
from synthgen.generators.gan.monitor import COLLAPSED
from synthgen.generators.gan.objectives import OBJECTIVES
from synthgen.generators.gan.tensors import as_tensor, on_device, starting_fit
from synthgen.generators.gan.trainer import Trainer, collapse
from synthgen.generators.signs.cutouts import cut_plates
from synthgen.generators.signs.plate import Plate, plate_side
from synthgen.generators.signs.render import RenderedSigns
from synthgen.generators.signs.stored import save_studio
from synthgen.generators.signs.studio import Studio
from synthgen.images import resized
from synthgen.sample import Pixels, Stream
from synthgen.seeds import rng_for

_MOST_IMAGES = 20_000  # of one stream
_SHOWINGS = 8  # how often, on average, the critic sees each image of an endless stream
_PROBE = 64


@dataclass(frozen=True)
class Examples:
    images: Pixels
    labels: NDArray[np.int64]


def fit(training: Training, classes: Sequence[str], context: Context, folder: Path) -> None:
    seed, device, size = context.seed, context.device, training.size
    rng = rng_for(seed, "dcgan")
    wanted = min(_MOST_IMAGES, max(_PROBE, len(classes), training.steps * training.batch // _SHOWINGS))
    streams = list(context.streams.values())
    examples = [_examples(stream, classes, size, wanted, rng) for stream in streams]
    plates = {plate.pixels.tobytes(): plate for stream in streams for plate in _plates(stream, plate_side(size))}
    studio = Studio(list(plates.values()), classes, size, seed)
    studio.learn_look([stream for stream in streams if not isinstance(stream, RenderedSigns)])
    layers = _posed_layers(studio, math.ceil(wanted / len(classes)), rng)

    def draw(rng: np.random.Generator, count: int = training.batch) -> Batch:
        shares = rng.multinomial(count, [1 / len(examples)] * len(examples))
        picks = [rng.integers(len(pool.labels), size=share) for pool, share in zip(examples, shares, strict=True)]
        images = np.concatenate([pool.images[pick] for pool, pick in zip(examples, picks, strict=True)])
        labels = np.concatenate([pool.labels[pick] for pool, pick in zip(examples, picks, strict=True)])
        inputs = generator_inputs(layers[labels, rng.integers(layers.shape[1], size=count)], rng, device)
        return Batch(as_tensor(images, device), torch.from_numpy(labels).to(device), inputs)

    with starting_fit(rng):
        generator = on_device(Generator(size, training.width), device)
        critic = on_device(Critic(size, training.width, len(classes)), device)
    probe, noise_only = draw(rng, _PROBE), generator_inputs(layers[0, :1].repeat(_PROBE, axis=0), rng, device)
    game = SignGame(generator, critic, OBJECTIVES[training.objective], draw, probe, noise_only)
    trainer = Trainer(game, training.learning_rate, training.steps)
    with context.progress(f"Fitting {context.name}", training.steps) as advance:
        trainer.run(seed, folder, advance)
    if not (variety := game.variety(trainer.average)) >= COLLAPSED:
        raise collapse(f"its images have {variety:.0%} of the training images' variety", folder)
    weights = {name: tensor.cpu().contiguous().numpy() for name, tensor in trainer.average.state_dict().items()}
    save_studio(folder, studio, weights, type="dcgan", training=training, variety=round(variety, 3))


def _examples(stream: Stream, classes: Sequence[str], size: int, wanted: int, rng: np.random.Generator) -> Examples:
    indices = range(wanted) if stream.size is None else rng.permutation(stream.size)[:_MOST_IMAGES].tolist()
    ids = {name: index for index, name in enumerate(classes)}
    images, labels = [], []
    for sample in stream.take(indices):
        assert sample.label is not None
        images.append(resized(sample.image, size))
        labels.append(ids[stream.classes[sample.label]])
    return Examples(np.stack(images), np.array(labels))


def _plates(stream: Stream, side: int) -> Sequence[Plate]:
    return stream.plates(side) if isinstance(stream, RenderedSigns) else cut_plates(stream, side, stream.classes)


def _posed_layers(studio: Studio, each: int, rng: np.random.Generator) -> Pixels:
    """RGBA by class and draw. Posing afresh in each step would take as long as the step."""
    catalogue, size = studio.catalogue, studio.size
    layers = np.zeros((len(catalogue.by_class), each, size, size, 4), np.uint8)
    for label, draw in np.ndindex(layers.shape[:2]):
        if catalogue.by_class[label]:
            layers[label, draw] = cv2.convertScaleAbs(studio.stage.layer(studio.pose(label, rng), rng), alpha=255)
    return layers
