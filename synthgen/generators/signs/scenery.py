"""What lies behind a sign, drawn from noise and shapes: foliage, sky, branches, walls, horizons."""

import cv2
import numpy as np

from synthgen.generators.canvas import fractal
from synthgen.sample import Floats

SIDE = 96
_COLOURS = np.array(
    [
        (0.25, 0.32, 0.16), (0.45, 0.5, 0.2), (0.55, 0.42, 0.2), (0.3, 0.24, 0.2),  # leaves and bark
        (0.55, 0.7, 0.95), (0.85, 0.88, 0.95), (1.0, 1.0, 1.0),  # sky
        (0.6, 0.35, 0.27), (0.8, 0.72, 0.6), (0.45, 0.45, 0.47), (0.12, 0.12, 0.14),  # brick, plaster, asphalt, shade
    ],
    np.float32,
)  # fmt: skip


def backdrop(rng: np.random.Generator) -> Floats:
    def colour() -> Floats:
        if rng.random() < 0.06:
            return rng.random(3, np.float32)
        return _COLOURS[rng.integers(len(_COLOURS))] * np.exp(
            rng.normal(0, 0.25) + rng.normal(0, 0.06, 3), dtype=np.float32
        )

    def points(count: int) -> np.ndarray:
        return rng.integers(-SIDE // 4, SIDE * 5 // 4, (count, 2)).astype(np.int32)

    image = np.empty((SIDE, SIDE, 3), np.float32)
    image[:] = colour()
    for kind in rng.integers(5, size=rng.integers(1, 6)):
        if kind <= 1:  # foliage, with gaps
            cover = np.clip(fractal(rng, rng.uniform(0.5, 1.3), SIDE) * rng.uniform(0.5, 3) + rng.uniform(-1, 2), 0, 1)
            leaves = colour() * np.exp(fractal(rng, 1.1, SIDE) * rng.uniform(0.1, 0.6))[..., None]
            image += (leaves - image) * cv2.merge([cover] * 3)
        elif kind == 2:  # branches and wires
            shade = (colour() * rng.uniform(0.2, 1)).tolist()
            for _ in range(rng.integers(2, 16)):
                cv2.polylines(image, [points(3)], False, shade, int(rng.integers(1, 4)))
        elif kind == 3:  # walls, windows and beams
            for _ in range(rng.integers(1, 9)):
                corner = points(1)[0]
                cv2.rectangle(image, corner, corner + rng.integers(2, SIDE * 2 // 3, 2), colour().tolist(), -1)
        else:  # a horizon or a roof
            cv2.fillPoly(image, [points(4) * 2 - SIDE // 2], colour().tolist())
    grey = image.mean(axis=2, keepdims=True)
    image = grey + (image - grey) * rng.uniform(0.3, 1)
    image *= np.exp(fractal(rng, rng.uniform(0.5, 1.4), SIDE) * 0.6 * rng.random() ** 1.5)[..., None]
    return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 0.9)).astype(np.float32)
