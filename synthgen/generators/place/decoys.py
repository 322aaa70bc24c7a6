"""Patches with an insert's paint, size and seam that are not people, so that none of those alone marks a person."""

import numpy as np

from synthgen.generators.canvas import painted, tinted
from synthgen.generators.place.layout import ROWS, Layout
from synthgen.generators.place.optics import light_on
from synthgen.generators.place.people import drab_colour
from synthgen.generators.place.regions import Box
from synthgen.generators.place.scene import Scene
from synthgen.generators.streets import Role
from synthgen.sample import Pixels

_HEIGHTS, _SHAPES = np.log([0.03, 0.22]), np.log([0.12, 0.8])  # of the frame's height, and width over height


def add_decoys(image: Pixels, scene: Scene, layout: Layout, count: int, rng: np.random.Generator) -> None:
    """Doors, windows and posters, on walls only, whose class they share. A frame that is half wall gets `count`."""
    if scene.roles is None or layout.roles is None:
        return
    rows, columns = np.nonzero(layout.roles == Role.WALL.value)
    frame, light = scene.frame, light_on(image, scene.frame, stands=False).tolist()
    for cell in rng.integers(max(len(rows), 1), size=round(count * (2 * len(rows) / layout.roles.size) ** 0.5)):
        x, y = round(columns[cell] * frame.width / layout.columns), round(rows[cell] * frame.height / ROWS)
        height = np.exp(rng.uniform(*_HEIGHTS)) * frame.height
        across, down = round(height * np.exp(rng.uniform(*_SHAPES)) / 2) + 1, round(height / 2)
        if not (box := Box(x - across, y - down, x + across, y + down).grown(1) & frame).area:
            continue
        patch, alpha = image[box.at], (scene.roles[box.at] == Role.WALL.value).astype(np.float32)
        alpha[:: max(1, box.height - 1)] *= 0.4  # its rim
        alpha[:, :: max(1, box.width - 1)] *= 0.4
        grey = patch[..., 1] + np.float32(12)
        colour = drab_colour(light, rng, vivid_share=0.03)  # a vivid one looks like a sign
        shade = (grey / grey.mean()) ** 0.7
        patch[:] = painted(patch, tinted(shade, colour), alpha)
