"""Noise and compression. Labels stay as they are."""

from functools import lru_cache

import cv2
import numpy as np
from kornia_rs.image import Image

from synthgen.augment.batch import Batch, Rows
from synthgen.augment.fused.operation import Fused, Parameters, uniform
from synthgen.augment.pipeline import Arguments
from synthgen.augment.resampling import Ints
from synthgen.sample import Pixels
from synthgen.seeds import rng_for

LEAST_NOISE_STARTS = 2**19  # places in the bank at which an image's noise can begin


@lru_cache(maxsize=16)
def _noise_bank(mean: float, std: float, length: int) -> tuple[Pixels, Pixels]:
    """Noise as what to add and what to take away, because saturating uint8 arithmetic is the fastest there is."""
    normal = rng_for("noise bank", mean, std).standard_normal(length, np.float32)
    noise = np.rint(255 * (mean + std * normal))
    return noise.clip(0, 255).astype(np.uint8), (-noise).clip(0, 255).astype(np.uint8)


def draw_noise(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    return {"position": rng.random(len(sizes))}


def with_noise(image: Pixels, mean: float, std: float, position: float, spare: Pixels | None) -> Pixels:
    """Drawing fresh noise would cost more than all other steps together, so each image takes a stretch of a bank."""
    shape, count = image.shape, image.size
    length = 1 << (count + LEAST_NOISE_STARTS).bit_length()  # a power of two, so that sizes share banks
    gains, losses = _noise_bank(mean, std, length)
    start = int(position * (length - count))
    raised = cv2.add(image, gains[start : start + count].reshape(shape), spare)
    return cv2.subtract(raised, losses[start : start + count].reshape(shape), raised)


def add_noise(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    for draft, position in zip(batch.settled(rows), drawn["position"].tolist(), strict=True):
        draft.take(with_noise(draft.image, arguments["mean"], arguments["std"], position, draft.spare()))


def draw_specks(arguments: Arguments, sizes: Ints, rng: np.random.Generator) -> Parameters:
    """The pixels that are hit, in random order, and how many of the first become salt."""
    shares = uniform(amount="amount", salty="salt_vs_pepper")(arguments, sizes, rng)
    areas = sizes.prod(axis=1)
    counts = rng.binomial(areas, shares["amount"])
    places = [rng.choice(area, count, replace=False) for area, count in zip(areas, counts, strict=True)]
    return {"places": places, "salt": rng.binomial(counts, shares["salty"])}


def salt_and_pepper(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    for draft, places, salt in zip(batch.settled(rows), drawn["places"], drawn["salt"].tolist(), strict=True):
        pixels = draft.own_image().view("S3").ravel()
        pixels[places[:salt]], pixels[places[salt:]] = b"\xff\xff\xff", b"\0\0\0"


def compress(batch: Batch, rows: Rows, arguments: Arguments, drawn: Parameters) -> None:
    for draft, quality in zip(batch.settled(rows), drawn["jpeg_quality"].tolist(), strict=True):
        draft.take(np.array(Image.decode(Image.frombuffer(draft.image).encode("jpeg", round(quality)))))


FUSED = {
    "RandomGaussianNoise": Fused(add_noise, draw_noise),
    "RandomSaltAndPepperNoise": Fused(salt_and_pepper, draw_specks),
    "RandomJPEG": Fused(compress, uniform(jpeg_quality="jpeg_quality")),
}
