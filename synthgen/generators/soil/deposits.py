"""Mud, dust and frost. They scatter the scene's own light, so they are dark in a dark frame."""

import math

import cv2
import numpy as np

from synthgen.generators.canvas import Shape, blurred, coordinates, grain, log_uniform, mean_side, patches
from synthgen.generators.soil.shapes import Dirt, blots, brightness, highest, ragged
from synthgen.sample import Floats, Pixels

_EARTHS = np.array([(1, 0.78, 0.55), (1, 0.62, 0.34), (1, 0.9, 0.66), (0.85, 0.85, 0.82)])  # loam, clay, sand, soot
_ICE = np.array([0.93, 0.98, 1.05])


def mud(scene: Pixels, cover: float, rng: np.random.Generator) -> Dirt:
    """Splashes and spray that run downwards, in a thin film of the same earth."""
    shape, side = scene.shape[:2], mean_side(scene.shape)
    radius, thick = log_uniform(rng, 0.02, 0.22), cover * rng.uniform(0.35, 0.75)
    splashes, size = blots(rng, shape, 0.85 * thick, (radius / 4, radius), rng.uniform(0.3, 2)).inside, radius * side
    (splashes,) = ragged(rng, size / 1.5, size / 7, np.maximum(splashes, _runs(rng, splashes, size)))
    splashes = np.maximum(splashes, blots(rng, shape, 0.15 * thick, (radius / 14, radius / 4), 1.5).inside)
    (splashes,) = ragged(rng, size / 5, size / 28, splashes)
    defocus = max(0.6, size * log_uniform(rng, 0.02, 0.2))
    body = blurred(splashes, defocus) * np.exp(0.25 * patches(rng, shape, 0.8) + 0.12 * grain(rng, shape, 3 * defocus))
    film = blurred(splashes, size * 0.5) * np.exp(0.5 * patches(rng, shape, 0.9))
    depth = highest(body + rng.uniform(0.1, 0.3) * film, cover) * log_uniform(rng, 1.3, 5)
    # A film glows with the light behind it. Thick mud gets only what falls on it from the camera's side.
    glow: Floats = np.exp(-rng.uniform(0.3, 0.9) * depth)
    lit = rng.uniform(0.15, 1.0) * (1 + 0.1 * grain(rng, shape, 4 * defocus) + 0.1 * patches(rng, shape, 0.8))
    colour = _lit(blurred(scene, side * 0.03), np.float32(0.7) * glow, lit * (1 - 0.6 * glow), _earth(rng))
    return Dirt(1 - np.exp(-depth - rng.uniform(0.3, 0.9) * np.sqrt(depth)), colour)


def dust(scene: Pixels, cover: float, rng: np.random.Generator) -> Dirt:
    """A dry veil with specks, streaked where it was wiped."""
    shape, side = scene.shape[:2], mean_side(scene.shape)
    x, y = coordinates(shape)
    pivot_x, pivot_y = shape[1] * rng.uniform(-0.5, 1.5), shape[0] * rng.uniform(1.1, 2.5)
    arcs = _lengths(x - pivot_x, y - pivot_y) / side
    streaks = rng.standard_normal(1024, np.float32).take((arcs * rng.uniform(25, 90)).astype(np.int32), mode="wrap")
    streaks = blurred(streaks, max(0.6, side * 0.005)) * rng.uniform(0, 0.3)
    fine = grain(rng, shape, side * log_uniform(rng, 0.004, 0.02))
    depth = highest(patches(rng, shape, 0.5) + streaks + 0.04 * fine, cover)
    veil = 1 - np.exp(-1.8 * np.power(depth, 0.8, out=depth, where=depth > 0))  # a power of 0 is slow
    specks = blurred(blots(rng, shape, rng.uniform(0.005, 0.04), (0.003, 0.012), 1).inside, max(0.6, side * 0.004))
    opacity = np.clip(veil * (rng.uniform(0.5, 0.8) * (1 + 0.07 * fine) + 0.4 * specks), 0, 0.85)
    shade = (1 - 0.55 * specks) * rng.uniform(0.9, 1.4)
    return Dirt(opacity, _lit(blurred(scene, side * 0.04), 0.5 * shade, 0.65 * shade, 0.45 + 0.55 * _earth(rng)))


def frost(scene: Pixels, cover: float, rng: np.random.Generator) -> Dirt:
    """Ice that grows inwards from the rim, in feathers."""
    shape, side = scene.shape[:2], mean_side(scene.shape)
    x, y = coordinates(shape)
    outward = _lengths(x / shape[1] - rng.uniform(0.25, 0.75), y / shape[0] - rng.uniform(0.25, 0.75))
    defocus = max(0.6, side * log_uniform(rng, 0.001, 0.006))
    feathers, fine = blurred(_feathers(rng, shape), defocus), grain(rng, shape, 3 * defocus)
    growth = rng.uniform(2, 7) * outward + 0.4 * patches(rng, shape, 0.75) + 0.55 * feathers + 0.05 * fine
    depth = highest(growth, cover)
    opacity = 1 - np.exp(-rng.uniform(1, 3.5) * depth - np.sqrt(depth))
    sparkle = rng.uniform(0.75, 1.25) * (1 + 0.28 * feathers + 0.05 * fine)
    return Dirt(opacity, _lit(blurred(scene, side * 0.04), np.float32(0.4), sparkle, _ICE))


def _earth(rng: np.random.Generator) -> Floats:
    return rng.dirichlet([0.5] * len(_EARTHS)) @ _EARTHS


def _lit(behind: Pixels, through: Floats | np.float32, around: Floats, tint: Floats) -> Pixels:
    """A share of the light from behind each pixel, and a share of the whole scene's."""
    ambient, channels = around * brightness(behind), zip(cv2.split(behind), tint.tolist(), strict=True)
    return cv2.merge([cv2.convertScaleAbs(channel * through + ambient, alpha=share) for channel, share in channels])


def _lengths(across: Floats, down: Floats) -> Floats:
    """Several times as fast as np.hypot."""
    return np.sqrt(np.square(across, dtype=np.float64) + np.square(down, dtype=np.float64)).astype(np.float32)


def _runs(rng: np.random.Generator, splashes: Floats, radius: float) -> Floats:
    """Some columns of each splash, drawn out downwards."""
    length = max(2, round(radius * rng.uniform(0.3, 2.5)))
    trail = cv2.blur(splashes, (1, length), anchor=(0, length - 1))
    return (trail * grain(rng, splashes.shape, radius * 3, radius / 4) > 0.55).astype(np.float32)


def _feathers(rng: np.random.Generator, shape: Shape) -> Floats:
    """Stems with barbs at 60 degrees, as ice grows."""
    count, barbs = int(rng.integers(150, 450)), 12
    roots = (rng.random(count) * shape[1] + 1j * rng.random(count) * shape[0])[:, None]
    lengths = mean_side(shape) * rng.uniform(0.06, 0.2) * rng.uniform(0.3, 1, (count, 1))
    stems = lengths * np.exp(2j * math.pi * rng.random((count, 1)))
    along = rng.random((count, 2 * barbs))
    turns = np.exp(1j * math.pi / 3 * np.tile([1, -1], barbs)) * rng.uniform(0.15, 0.45, along.shape)
    starts = np.hstack([roots, roots + stems * along])
    ends = starts + np.hstack([stems, stems * (1 - along) * turns])
    lines = np.stack([starts, ends], axis=-1).view(np.float64).reshape(-1, 2, 2).round().astype(np.int32)
    canvas = np.zeros(shape, np.uint8)
    cv2.polylines(canvas, lines, False, 1, max(1, round(mean_side(shape) / 400)))
    return canvas.astype(np.float32)
