"""Water on the glass. Each drop is a small lens, which shows the scene shrunk and upside down."""

import cv2
import numpy as np

from synthgen.generators.canvas import blurred, coordinates, grain, log_uniform, mean_side
from synthgen.generators.soil.shapes import Dirt, blots, brightness, highest, ragged, softened
from synthgen.sample import Floats, Pixels


def drops(scene: Pixels, cover: float, rng: np.random.Generator) -> Dirt:
    """On the lens itself: large, far out of focus, and never across the whole aperture."""
    side, radius = mean_side(scene.shape), log_uniform(rng, 0.05, 0.2)
    defocus = radius * side * rng.uniform(0.05, 0.16)
    outline, across, down = _surface(rng, scene, 0.85 * cover, (radius / 3.5, radius))
    view = _refracted(blurred(scene, defocus * 0.7), across, down, radius * side * rng.uniform(0.3, 2), rng)
    opacity = np.minimum(2.5 * softened(blurred(outline, defocus), cover), 1) * rng.uniform(0.7, 0.88)
    haze = rng.uniform(0, 0.18)  # light from all over the scene, scattered inside the water
    view = cv2.convertScaleAbs(view, alpha=1 - haze, beta=1.4 * haze * brightness(scene))
    return Dirt(opacity, blurred(view, defocus * 0.7))


def droplets(scene: Pixels, cover: float, rng: np.random.Generator) -> Dirt:
    """On a windscreen: small and nearly in focus, so that the middle of each hides what is behind it."""
    side = mean_side(scene.shape)
    radius = log_uniform(rng, 0.012, 0.03) * (1 + 2 * cover)
    defocus = max(0.6, radius * side * rng.uniform(0.05, 0.16))
    outline, across, down = _surface(rng, scene, 0.7 * cover, (radius / 3.5, radius))
    view = _refracted(blurred(scene, side / 100), across, down, side * log_uniform(rng, 0.15, 0.7), rng)
    opacity = np.minimum(1.4 * softened(blurred(outline, defocus), cover), 1) * min(1, rng.uniform(0.6, 1.3))
    return Dirt(opacity, blurred(view, defocus))


def spray(scene: Pixels, cover: float, rng: np.random.Generator) -> Dirt:
    """Beads and trickles too fine to show the scene. They only glint with the sky's light."""
    side = mean_side(scene.shape)
    wavelength = max(2.0, side * log_uniform(rng, 0.008, 0.03))
    beads = grain(rng, scene.shape, wavelength)
    wetness = rng.uniform(0, 0.5) * grain(rng, scene.shape, side / 4) + (beads if rng.random() < 0.5 else -abs(beads))
    above = highest(wetness, cover)
    opacity = np.minimum(above / np.float32(rng.uniform(0.2, 1) * above.max() + 1e-6), 1) * rng.uniform(0.45, 0.85)
    glint = np.quantile(scene[::8, ::8], 0.97, axis=(0, 1)) * rng.uniform(0.85, 1.05, 3)
    return Dirt(opacity, glint.clip(0, 255).astype(np.uint8)[None, None])


def _surface(rng: np.random.Generator, scene: Pixels, share: float, radii: tuple[float, float]) -> list[Floats]:
    """Where the water is, and its slope across and down, which is about 1 at a drop's rim."""
    found = blots(rng, scene.shape, share, radii, rng.uniform(0, 1))
    numbers, outline = found.numbers.astype(np.intp), found.inside
    centre_x, centre_y, radius = (column.take(numbers) for column in found.circles.T)
    x, y = coordinates(scene.shape)
    steepness = outline / np.maximum(radius, 0.5)
    slopes = (x - centre_x) * steepness, (y - centre_y) * steepness
    largest = radii[1] * mean_side(scene.shape)
    return ragged(rng, largest * 1.2, largest * rng.uniform(0.04, 0.14), outline, *slopes)


def _refracted(scene: Pixels, across: Floats, down: Floats, reach: float, rng: np.random.Generator) -> Pixels:
    x, y = coordinates(scene.shape)
    steep = np.minimum(across * across + down * down, 1)
    bend = reach * (0.6 + 0.4 * steep)
    view = cv2.remap(scene, x - bend * across, y - bend * down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    # The upper rim looks at the ground below the frame, and the lower one gathers the sky above it.
    upward = np.clip(rng.normal(0, 0.35) * across - down, -1, 1) * steep
    gain = 1 - rng.uniform(0.1, 0.7) * np.maximum(upward, 0) - rng.uniform(0, 0.25) * np.minimum(upward, 0)
    return cv2.multiply(view, cv2.merge([gain] * 3), dtype=cv2.CV_8U)
