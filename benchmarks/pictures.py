"""Labelled pictures at sizes that nothing was tuned to, made at run time from CamVid's frames and GTSRB's signs."""

import zlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.sample import IGNORE, Pixels
from synthgen.seeds import rng_for

CLASSES = ("sky", "building", "pole", "road", "pavement", "tree", "sign", "fence", "car", "pedestrian", "cyclist")
THINGS = CLASSES[-3:]
LABELS = 10  # of whole images


class Size(NamedTuple):
    width: int
    height: int
    originals: int  # further pictures repeat these, as other files

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


SIGNS, SMALL, LARGE = Size(64, 64, 500), Size(384, 216, 96), Size(2048, 1024, 8)


class Thing(NamedTuple):
    label: int  # into THINGS
    box: tuple[int, int, int, int]
    polygon: list[int]


@dataclass(frozen=True)
class Picture:
    name: str
    image: Pixels
    mask: Pixels  # ids into CLASSES
    label: int
    things: tuple[Thing, ...]
    jpeg: bytes

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]


def encoded(pixels: NDArray[Any], suffix: str = ".png") -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels)[1].tobytes()


def pictures(data: Path, size: Size, count: int) -> list[Picture]:
    return [_numbered(_original(data, size, number % size.originals), number) for number in range(count)]


def _numbered(picture: Picture, number: int) -> Picture:
    """A comment after the JPEG's first segment makes each file a different one."""
    end = 4 + int.from_bytes(picture.jpeg[4:6])
    jpeg = picture.jpeg[:end] + b"\xff\xfe\x00\x08%06d" % number + picture.jpeg[end:]
    return replace(picture, name=f"{number:06d}", jpeg=jpeg)


@cache
def _original(data: Path, size: Size, number: int) -> Picture:
    file = _shuffled(data, "signs/gtsrb/**/*.ppm" if size == SIGNS else "scenes/day/images/*")[number]
    image = cv2.resize(cv2.imread(str(file), cv2.IMREAD_COLOR_RGB), size[:2], interpolation=cv2.INTER_CUBIC)
    # An enlarged picture would otherwise compress and decode as no photo does.
    image = cv2.add(image, rng_for(0, "grain", number).integers(6, size=image.shape, dtype=np.uint8))
    mask = np.zeros(image.shape[:2], np.uint8)
    if size != SIGNS:
        stored = cv2.imread(str(file.parents[1] / "masks" / f"{file.stem}.png"), cv2.IMREAD_GRAYSCALE)
        mask = cv2.resize(stored, size[:2], interpolation=cv2.INTER_NEAREST_EXACT)
        mask[mask >= len(CLASSES)] = IGNORE
    return Picture("", image, mask, number % LABELS, _things(mask), encoded(image, ".jpg"))


@cache
def _shuffled(data: Path, pattern: str) -> list[Path]:
    return sorted(data.glob(pattern), key=lambda file: zlib.crc32(file.relative_to(data).as_posix().encode()))


def _things(mask: Pixels) -> tuple[Thing, ...]:
    things = []
    for label, name in enumerate(THINGS):
        region = (mask == CLASSES.index(name)).astype(np.uint8)
        for outline in cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, width, height = cv2.boundingRect(outline)
            if cv2.contourArea(outline) > mask.size / 5000 and len(polygon := cv2.approxPolyDP(outline, 2, True)) > 2:
                things.append(Thing(label, (x, y, x + width, y + height), polygon.ravel().tolist()))
    return tuple(things)
