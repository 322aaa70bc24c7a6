"""Fitting a cut-out into a frame: its size, light, sharpness, noise, pole and shadow."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from synthgen.generators.canvas import Flags, painted
from synthgen.generators.place.cast import Target
from synthgen.generators.place.cutout import BODY, MARGIN, SUPPORT, Cutout
from synthgen.generators.place.optics import RESAMPLING_BLUR, light_on
from synthgen.generators.place.people import dressed
from synthgen.generators.place.regions import Box
from synthgen.generators.place.scene import Scene, is_ground
from synthgen.generators.place.where import POLE
from synthgen.generators.streets import Role
from synthgen.sample import Floats, Pixels

_FOLLOWS_LIGHT, _FOLLOWS_TINT = 0.6, 0.4  # the ground's colour is partly its own, and only partly the light's
_LEAST_CONTRAST = 36  # grey levels between a sign's black and white, so that it can be read
_SHARPENING = 4  # of an unsharp mask, for each square pixel of blur too many


@dataclass(frozen=True)
class Insert:
    """A cut-out at its place. The arrays cover `window`, which may reach outside the frame."""

    target: Target
    cutout: Cutout
    window: Box
    pixels: Pixels
    parts: Pixels
    body: Box  # without a sign's pole
    foot: int  # the row below its contact with the ground

    @property
    def contact(self) -> Box:
        """The ground that it touches."""
        feet = Box.around(
            self.parts[: self.foot - self.window.top][-1 - self.body.height // 12 :] > 0, self.window.left
        )
        middle = (self.body.left + self.body.right) // 2
        return Box(min(feet.left, middle), self.foot - 2, max(feet.right, middle + 1), self.foot + 2)


def posed(target: Target, cutout: Cutout, x: int, bottom: int, height: int, rng: np.random.Generator) -> Insert:
    """With the middle of its lower edge at a pixel."""
    scale, build = height / cutout.height, math.exp(rng.normal(0, 0.06))
    size = max(3, round(cutout.parts.shape[1] * scale * build)), max(3, round(len(cutout.parts) * scale))
    pixels = cv2.resize(cutout.pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    parts = cv2.resize(cutout.parts, size, interpolation=cv2.INTER_NEAREST_EXACT)
    if target.stands and rng.random() < 0.5:
        pixels, parts = pixels[:, ::-1], parts[:, ::-1]
    pole = 0 if target.stands else round(POLE * height)
    sides = MARGIN, MARGIN + pole, MARGIN, MARGIN
    pixels = cv2.copyMakeBorder(pixels, *sides, cv2.BORDER_REPLICATE)
    pixels[:MARGIN, :, 3] = pixels[-MARGIN - pole :, :, 3] = pixels[:, :MARGIN, 3] = pixels[:, -MARGIN:, 3] = 0
    parts = cv2.copyMakeBorder(parts, *sides, cv2.BORDER_CONSTANT)
    own = Box.around(parts > 0)
    if pole:
        _add_pole(pixels, parts, own, rng)
    left, top = x - (own.left + own.right) // 2, bottom - own.bottom
    window = Box(left, top, left + parts.shape[1], top + len(parts))
    body = Box(left + own.left, top + own.top, left + own.right, bottom)
    return Insert(target, cutout, window, pixels, parts, body, bottom + pole)


def _add_pole(pixels: Pixels, parts: Pixels, sign: Box, rng: np.random.Generator) -> None:
    width = max(1, round(sign.height * rng.uniform(0.07, 0.12)))
    left = (sign.left + sign.right - width) // 2
    pole = Box(left, (sign.top + sign.bottom) // 2, left + width, sign.bottom + round(POLE * sign.height))
    beside = pole._replace(left=max(0, left - MARGIN), right=pole.right + MARGIN).at
    pixels[beside][pixels[beside][..., 3] < 128, :3] = int(rng.uniform(60, 190))
    pixels[pole.at][..., 3] = 255
    parts[pole.at][parts[pole.at] != BODY] = SUPPORT


def paint(image: Pixels, scene: Scene, insert: Insert, hidden: Flags, levels: Floats, rng: np.random.Generator) -> None:
    """`hidden` covers the part of its window that is in the frame. `levels` are real objects' darkest and brightest."""
    layer, optics = insert.pixels.astype(np.float32), scene.optics
    colours, alpha = layer[..., :3], layer[..., 3] * np.float32(1 / 255)
    if insert.target.role == Role.PERSON:
        colours[MARGIN:-MARGIN] = dressed(colours[MARGIN:-MARGIN], alpha[MARGIN:-MARGIN], insert.cutout.light, rng)
    gain, offset = _lighting(scene, insert, levels, rng)
    colours = cv2.transform(colours, np.column_stack([np.diag(gain), offset]))

    scale, own = insert.body.height / insert.cutout.height, insert.cutout.optics
    too_sharp = optics.blur**2 - (own.blur * scale) ** 2 - RESAMPLING_BLUR**2
    if too_sharp > 0.1:
        colours, alpha = (cv2.GaussianBlur(values, (0, 0), math.sqrt(too_sharp)) for values in (colours, alpha))
    if (too_clean := optics.noise**2 - (own.noise * float(gain[1]) * min(scale, 1 / scale)) ** 2) > 0.1:
        colours += math.sqrt(too_clean) * rng.standard_normal((*alpha.shape, 1), np.float32)

    shown = insert.window & scene.frame
    inner = shown.within(insert.window).at
    alpha = alpha[inner] * ~hidden
    joined = painted(image[shown.at], cv2.convertScaleAbs(cv2.max(colours[inner], 0)), alpha)
    if too_sharp < 0:  # sharpened across the seam, as a camera would have
        amount = min(-_SHARPENING * too_sharp, 1.3)
        sharper = cv2.addWeighted(joined, 1 + amount, cv2.GaussianBlur(joined, (3, 3), 0), -amount, 0)
        cv2.copyTo(sharper, cv2.dilate((alpha > 0.4).view(np.uint8), None) & ~hidden, joined)
    image[shown.at] = joined


def _lighting(scene: Scene, insert: Insert, levels: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    light, cutout = light_on(scene.sample.image, insert.body, insert.target.stands), insert.cutout
    level = float(light.mean())
    if not cutout.light:
        dark, bright = np.minimum(levels[rng.integers(len(levels))] * level * rng.uniform(0.85, 1.15), 255)
        tint = (light / level) ** _FOLLOWS_TINT
        return tint * max(bright - dark, _LEAST_CONTRAST) / 235, tint * dark
    change = light / np.array(cutout.light, np.float32)
    brighter = float(change.mean())
    gain = (change / brighter) ** _FOLLOWS_TINT * brighter**_FOLLOWS_LIGHT * math.exp(rng.normal(0, 0.15))
    return gain, scene.optics.black - gain * cutout.optics.black


def shade_ground(image: Pixels, scene: Scene, insert: Insert, sun: float, rng: np.random.Generator) -> None:
    """A dark patch where it touches the ground, and a fainter one away from the `sun`, which is -1 to 1 across."""
    contact, height = insert.contact, insert.body.height
    middle, reach = (contact.left + contact.right) / 2, contact.width / 2 + 0.06 * height
    depth = 0.025 * height + 0.6
    across, down = round(2 * reach + abs(sun) * height), round(3 * depth)
    patch = (
        Box(round(middle) - across, insert.foot - down - 1, round(middle) + across, insert.foot + down) & scene.frame
    )
    if not patch.area:
        return
    x = np.arange(patch.left, patch.right, dtype=np.float32) + 0.5 - middle
    y = np.arange(patch.top, patch.bottom, dtype=np.float32) + 0.5 - (insert.foot - depth / 2)
    cast = np.exp(-np.square((x + sun * height / 3) / (reach + abs(sun) * height / 3)))
    profile = np.maximum(np.exp(-np.square(x / reach)), 0.5 * cast) * rng.uniform(0.25, 0.55)
    shadow = np.outer(np.exp(-np.square(y / depth) / 2), profile)
    if scene.roles is not None:
        shadow *= is_ground(scene.roles[patch.at])
    image[patch.at] = image[patch.at] * (1 - shadow[..., None]) + 0.5
