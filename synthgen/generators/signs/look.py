"""Learning a camera's look: which shots give pictures like the user's photos."""

from collections.abc import Sequence

import cv2
import numpy as np

from synthgen.images import resized
from synthgen.sample import Floats, Pixels

_SIDE, _NEIGHBOURS = 32, 6
_REACH = np.abs(np.indices((_SIDE, _SIDE)) - (_SIDE - 1) / 2) / (_SIDE / 2)
_RADIUS = np.hypot(*_REACH)
_CENTRE, _CORNERS = _RADIUS < 0.5, _RADIUS > 1.05


def closest_renders(renders: Sequence[tuple[Pixels, int]], photos: Sequence[tuple[Pixels, int]]) -> list[int]:
    """For each photo, the positions of the renders that look most like it, whatever their class."""
    rendered, real = (np.array([_traits(image) for image, _ in pictures]) for pictures in (renders, photos))
    render_labels, photo_labels = (np.array([label for _, label in pictures]) for pictures in (renders, photos))
    for label in np.unique(render_labels):
        usual = rendered[render_labels == label].mean(axis=0)
        rendered[render_labels == label] -= usual
        real[photo_labels == label] -= usual
    spread = rendered.std(axis=0) + 1e-6
    distances = (np.square((rendered - traits) / spread).sum(axis=1) for traits in real)
    return [int(index) for distance in distances for index in distance.argsort(kind="stable")[:_NEIGHBOURS]]


def _traits(image: Pixels) -> Floats:
    """Exposure, contrast, backlight, colour cast, sharpness, saturation, fringes, and the sign's size."""
    colour = resized(image, _SIDE).astype(np.float32) + 1
    grey = colour.mean(axis=2)
    chroma = colour - grey[..., None]
    soft, softer = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.8, 2))
    soft_chroma = cv2.GaussianBlur(chroma, (0, 0), 1)
    levels = np.sort(grey[_CENTRE])
    dark, bright = levels[len(levels) // 20], levels[-len(levels) // 10]
    red, green, blue = colour[_CENTRE & (grey >= bright)].mean(axis=0)
    fine, coarse = (grey - soft)[_CENTRE].std() + 0.1, (soft - softer)[_CENTRE].std() + 0.1
    edges = np.abs(grey - softer) / softer + 1e-4
    ratios = [
        bright, bright / dark, grey[_CORNERS].mean() / bright, red / blue, green**2 / (red * blue), fine / coarse,
        (soft_chroma[_RADIUS < 0.8].std() + 0.1) / bright, ((chroma - soft_chroma)[_CENTRE].std() + 0.1) / coarse,
        (edges * _RADIUS).sum() / edges.sum(),
    ]  # fmt: skip
    return np.log(ratios, dtype=np.float32)
