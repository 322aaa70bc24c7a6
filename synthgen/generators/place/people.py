"""More people from a few: other clothes, and bicycles to ride."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.generators.place.cutout import BODY, MARGIN, SUPPORT, Cutout, spread
from synthgen.generators.place.optics import RESAMPLING_BLUR
from synthgen.generators.place.regions import Box, frame_box
from synthgen.sample import Floats, Pixels

_GARMENTS = ((0.16, 0.53), (0.53, 0.94))  # from the top of the head, as shares of the height
_HIP, _SHOULDER = 0.53, 0.2
_PERSON, _WHEEL, _SADDLE = 1.72, 0.34, 0.93  # metres
# Points of a bicycle, as metres ahead of the saddle, above the road and to the right.
_REAR, _FRONT, _CRANK = (-0.24, _WHEEL, 0), (0.8, _WHEEL, 0), (0.18, 0.28, 0)
_SEAT, _STEM, _BARS = (0, _SADDLE, 0), (0.62, 0.85, 0), (0.55, 1.03, 0)
_TUBES = [(_REAR, _CRANK), (_REAR, (0.04, 0.76, 0)), (_CRANK, _SEAT), (_CRANK, _STEM), (_FRONT, _BARS)]
_DAYLIGHT = 70  # the level of a road, below which paint looks darker
_FINE = 3  # times finer than the cut-out, for thin tubes


def _dimming(light: Sequence[float]) -> float:
    return min(1, sum(light) / 3 / _DAYLIGHT)


def drab_colour(light: Sequence[float], rng: np.random.Generator, vivid_share: float = 0.25) -> Floats:
    """Mostly dark or drab, as a street's clothes and bicycles are, given the `light` on the ground."""
    level, is_vivid = 18 * 11 ** (rng.random() ** 1.5), rng.random() < vivid_share
    tint = rng.normal(0, 0.45 if is_vivid else 0.07, 3)
    tint[1] = (tint[0] + tint[2]) / 2 + 0.5 * tint[1]
    return (np.minimum(level * np.exp(tint - tint.sum() / 3), 235) * _dimming(light)).astype(np.float32)


def dressed(colours: Floats, alpha: Floats, light: Sequence[float], rng: np.random.Generator) -> Floats:
    """An upright person, perhaps in a top or trousers of another colour, with the same folds."""
    colours, rows = colours.copy(), len(colours)
    for top, bottom in _GARMENTS:
        band = slice(round(top * rows), round(bottom * rows))
        if rng.random() < 0.5 and (weight := float(alpha[band].sum())):
            grey = colours[band, :, 1] + 12
            folds = (grey * (weight / float((grey * alpha[band]).sum()))) ** 0.7
            ends = np.minimum(np.arange(len(grey)), np.arange(len(grey))[::-1]) + 1
            share = np.minimum(ends / (0.04 * rows + 1), 0.9).astype(np.float32)[:, None, None]
            colours[band] += share * (folds[..., None] * drab_colour(light, rng) - colours[band])
    return colours


class _Sketch:
    """Layers drawn in metres, seen from a heading: 0 is from the front, and a quarter turn from the side."""

    def __init__(self, pixels_a_metre: float, heading: float) -> None:
        self.scale, self.heading = pixels_a_metre, heading
        self.side = math.ceil(2.3 * pixels_a_metre / _FINE) * _FINE
        self.paint = np.zeros((self.side, self.side, 4), np.float32)  # times its alpha
        self.parts = np.zeros((self.side, self.side), np.uint8)

    def at(self, points: object) -> NDArray[np.float64]:
        ahead, up, right = np.array(points, float).T
        across = (ahead - 0.28) * math.sin(self.heading) + right * math.cos(self.heading)
        down = 0.08 * ahead * math.cos(self.heading) - up
        return np.stack([across + 1.15, down + 2.15], axis=-1) * self.scale

    def stroke(self, points: object, metres: float, colour: Floats, part: int = SUPPORT) -> None:
        line, width = [self.at(points).round().astype(np.int32)], max(1, round(metres * self.scale - 0.5))
        cv2.polylines(self.paint, line, False, [*colour.tolist(), 1], width)
        cv2.polylines(self.parts, line, False, part, width + round(0.02 * self.scale))

    def wheel(self, hub: tuple[float, float, float], steer: float, tyre: Floats, rim: Floats) -> None:
        turn = np.linspace(0, 2 * math.pi, 25)
        circle = np.stack([np.cos(turn) * math.cos(steer), np.sin(turn), np.cos(turn) * math.sin(steer)], axis=1)
        # People who label streets take a wheel as a disc.
        cv2.fillPoly(self.parts, [self.at(hub + _WHEEL * circle).round().astype(np.int32)], SUPPORT)
        self.stroke(hub + (_WHEEL - 0.05) * circle, 0.015, rim)
        self.stroke(hub + (_WHEEL - 0.02) * circle, 0.035, tyre)

    def limb(self, layer: Floats, ends: NDArray[np.float64], rows: tuple[float, float]) -> None:
        """The rows of a person's layer between two heights, sheared and stretched to run between two points."""
        weights = layer[round(min(rows)) : round(max(rows)) + 1, :, 3].sum(axis=0) + 1e-6
        middle = float(np.average(np.arange(len(weights)), weights=weights))
        before = np.array([(middle, rows[0]), (middle + 1, rows[0]), (middle, rows[1])], np.float32)
        after = np.array([ends[0], np.add(ends[0], (_FINE, 0)), ends[1]], np.float32)
        band = frame_box(layer)._replace(top=max(0, round(min(rows)) - 1), bottom=round(max(rows)) + 2)
        own = Box.around(layer[band.at][..., 3] > 0, 0, band.top)
        matrix = cv2.getAffineTransform(before - np.array(own[:2], np.float32), after)
        corners = np.array([(x, y, 1) for x in (-1, own.width) for y in (-1, own.height)]) @ matrix.T
        box = Box(*map(int, corners.min(axis=0)), *map(int, corners.max(axis=0))).grown(1) & frame_box(self.parts)
        if own.area and box.area:
            moved = cv2.warpAffine(layer[own.at], matrix - [[0, 0, box.left], [0, 0, box.top]], (box.width, box.height))
            self.paint[box.at] = moved + self.paint[box.at] * cv2.merge([1 - moved[..., 3]] * 4)
            self.parts[box.at][moved[..., 3] > 0.4] = BODY

    def reduced(self) -> tuple[Pixels, Pixels]:
        """As a cut-out's pixels and parts."""
        parts = self.parts[_FINE // 2 :: _FINE, _FINE // 2 :: _FINE]
        drawn = Box.around(parts > 0).grown(4 * MARGIN) & frame_box(parts)
        fine = self.paint[Box(*(_FINE * side for side in drawn)).at]
        small = cv2.resize(fine, (drawn.width, drawn.height), interpolation=cv2.INTER_AREA)
        colours, alpha = small[..., :3], small[..., 3:].clip(0, 1)
        colours = colours + (1 - alpha) * spread(colours / (alpha + 1e-6), alpha[..., 0], 1)
        pixels = np.zeros((*parts.shape, 4), np.uint8)
        pixels[drawn.at] = np.dstack([colours, 255 * alpha]).round().clip(0, 255)
        return pixels, parts


def on_bicycle(person: Cutout, rng: np.random.Generator) -> Cutout:
    """Traffic runs along the road, so most are seen from ahead or behind."""
    alpha: Floats = np.divide(person.pixels[..., 3], 255, dtype=np.float32)
    light = person.light
    colours = dressed(person.pixels[..., :3].astype(np.float32), alpha, light, rng)
    layer = np.dstack([colours * alpha[..., None], alpha])[:, :: rng.choice([1, -1])]
    heading = rng.normal(0, 0.25) if rng.random() < 0.85 else rng.uniform(-1.6, 1.6)
    is_leaving = rng.random() < 0.6
    sketch = _Sketch(_FINE * person.height / _PERSON, math.pi - heading if is_leaving else heading)
    rows, phase, lean = len(layer) - 1, rng.uniform(0, 2 * math.pi), rng.uniform(0.15, 0.6)
    shirt = spread(colours, alpha, 2)[round(0.33 * rows), layer.shape[1] // 2]
    breadth = float(alpha[round(0.27 * rows)].sum()) / person.height * _PERSON
    torso = _HIP * _PERSON * np.array([math.sin(lean), math.cos(lean), 0])

    def leg(side: int) -> None:
        pedal = np.add(_CRANK, (0.17 * side * math.cos(phase), 0.17 * side * math.sin(phase) - 0.03, 0.13 * side))
        hip = np.add(_SEAT, (0, 0.06, 0.08 * side))
        knee = (hip + pedal) / 2 + (0.2 + 0.08 * side * math.sin(phase), 0.05, 0.04 * side)
        one = _one_leg(layer, side)
        sketch.limb(one, sketch.at([knee, pedal]), (0.75 * rows, rows))
        sketch.limb(one, sketch.at([hip, knee]), ((_HIP - 0.02) * rows, 0.77 * rows))

    def body() -> None:
        for side in (1, -1):
            shoulder = _SEAT + (1 - _SHOULDER / _HIP) * torso + (0, -0.03, (breadth / 2 - 0.06) * side)
            sketch.stroke([shoulder, np.add(_BARS, (0, 0.03, 0.24 * side))], 0.08, shirt, BODY)
        sketch.limb(layer, sketch.at([_SEAT + torso, _SEAT]), (0, _HIP * rows))

    frame, grey = drab_colour(light, rng), np.full(3, _dimming(light), np.float32)
    tyre, rim = grey * rng.uniform(12, 45), grey * rng.uniform(40, 170)
    near = 1 if math.sin(sketch.heading) < 0 else -1
    wheels = [lambda: sketch.wheel(_REAR, 0, tyre, rim), lambda: sketch.wheel(_FRONT, rng.normal(0, 0.12), tyre, rim)]
    wheels[is_leaving]()
    leg(-near)
    for tube in [*_TUBES, ((0.03, rng.uniform(0.5, 0.8), 0), _STEM)]:
        sketch.stroke(tube, 0.03, frame)
    for step in [lambda: leg(near), body, lambda: _handlebars(sketch, grey * rng.uniform(15, 100))][
        :: -1 if is_leaving else 1
    ]:
        step()
    wheels[not is_leaving]()
    if rng.random() < 0.35:  # a basket or a pannier
        load = np.array((-0.3, 0.62, rng.choice([-0.13, 0, 0.13])) if is_leaving else (0.8, 0.88, 0))
        sketch.stroke([load - (0.06, 0, 0.05), load + (0.06, 0, 0.05)], 0.24, 0.6 * drab_colour(light, rng))  # noqa: RUF005

    pixels, parts = sketch.reduced()
    optics = person.optics._replace(blur=math.hypot(person.optics.blur, RESAMPLING_BLUR))
    origin = f"{person.origin} on a drawn bicycle"
    return replace(person, pixels=pixels, parts=parts, origin=origin, optics=optics).trimmed()


def _handlebars(sketch: _Sketch, colour: Floats) -> None:
    ends = [np.add(_BARS, (-0.05, 0, -0.3)), _BARS, np.add(_BARS, (-0.05, 0, 0.3))]
    sketch.stroke(ends, 0.03, colour)


def _one_leg(layer: Floats, side: int) -> Floats:
    """What lies on one side of each row's middle, straightened. Legs seen from the side are one shape, and stay so."""
    rows, columns = np.indices(layer.shape[:2], np.float32)

    def middles(alpha: Floats) -> Floats:
        return (alpha * columns).sum(axis=1, keepdims=True) / (alpha.sum(axis=1, keepdims=True) + 1e-6)

    shared = np.maximum(0.085 * len(layer) - layer[..., 3].sum(axis=1, keepdims=True) / 2, 0)
    leg = layer * (side * (columns - middles(layer[..., 3])) + shared + 0.5).clip(0, 1)[..., None]
    aside = columns - layer.shape[1] / 2
    straight = cv2.remap(leg, aside + middles(leg[..., 3]), rows, cv2.INTER_LINEAR)
    return straight * (np.abs(aside) < 0.07 * len(layer))[..., None]
