"""An object lifted out of its picture."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from synthgen.generators.canvas import Flags, stretched
from synthgen.generators.place.optics import Optics, light_on
from synthgen.generators.place.regions import Box, Region
from synthgen.generators.place.scene import Scene, is_one_person
from synthgen.generators.streets import Role
from synthgen.sample import Floats, Pixels

BODY, SUPPORT = 1, 2  # a support is a rider's bicycle or a sign's pole
MARGIN = 2  # around the labelled pixels, for the soft edge
TALLEST = 320
_TALLEST_GRABBED = 160  # GrabCut is slow, and little better for more pixels
_LEAST_CONTRAST = 10  # between colours, in levels of 255


@dataclass(frozen=True)
class Cutout:
    pixels: Pixels  # RGBA, with colour outside the outline too, so that resampling leaves no fringe
    parts: Pixels  # what is labelled: 0, BODY or SUPPORT
    origin: str
    light: tuple[float, ...]  # on the ground where it was photographed; empty for a sign's evenly lit plate
    optics: Optics

    @property
    def height(self) -> int:
        return len(self.parts) - 2 * MARGIN

    def trimmed(self) -> "Cutout":
        """With exactly its margin, and no taller than the bank keeps."""
        box = Box.around(self.parts > 0)
        pixels, parts = self.pixels, self.parts
        if (shrink := TALLEST / box.height) < 1:
            pixels = cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            parts = cv2.resize(parts, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            box = Box.around(parts > 0)
        kept = Box(box.left, box.top, box.right + 2 * MARGIN, box.bottom + 2 * MARGIN).at
        sides = [(MARGIN, MARGIN)] * 2
        pixels = np.dstack([np.pad(pixels[..., :3], [*sides, (0, 0)], "edge"), np.pad(pixels[..., 3], sides)])
        optics = self.optics._replace(blur=max(0.4, self.optics.blur * min(1, shrink)))
        return replace(self, pixels=pixels[kept].copy(), parts=np.pad(parts, sides)[kept].copy(), optics=optics)


def cut_out(scene: Scene, region: Region) -> Cutout | None:
    """None if it has only a box, and no outline that fills the box can be found."""
    whole = scene.mount_of(region, joined=True) or region
    window = whole.box.grown(MARGIN + 2 + whole.box.height // 10) & scene.frame
    image = scene.sample.image[window.at]
    role = scene.table[region.label]
    inside = (
        _grabbed(image, region.box.within(window), role == Role.PERSON) if region.pixels is None else whole.over(window)
    )
    if inside is None:
        return None
    parts = np.where(inside & ~region.over(window), SUPPORT, inside).astype(np.uint8)
    light = light_on(scene.sample.image, whole.box, role != Role.SIGN)
    origin = f"{scene.sample.provenance.get('source', '')}#{','.join(map(str, whole.box))}"
    return Cutout(_matted(image, inside), parts, origin, tuple(light.tolist()), scene.optics).trimmed()


def spread(colours: Floats, known: Floats, reach: float) -> Floats:
    """The colours where they are `known`, carried on to everywhere else."""
    weighted = colours * known[..., None]
    total = weighted.sum(axis=(0, 1)) / max(known.sum(), 1e-6) * 1e-6
    near = cv2.GaussianBlur(weighted, (0, 0), reach) + total
    return near / (cv2.GaussianBlur(known, (0, 0), reach)[..., None] + 1e-6)


def _matted(image: Pixels, inside: Flags) -> Pixels:
    """A label's outline is a pixel or so off. Along it, tell the object's share of each pixel from the background's."""
    colours, flags = image.astype(np.float32), inside.astype(np.float32)
    band = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3 + 2 * (len(image) > 200),) * 2)
    core, outer = cv2.erode(flags, band), cv2.dilate(flags, band)
    front, back = spread(colours, core + 0.02 * flags, 1.2), spread(colours, 1 - outer, 1.5)
    contrast = np.square(front - back).sum(axis=2)
    seen = (((colours - back) * (front - back)).sum(axis=2) / (contrast + 1)).clip(0, 1)
    drawn, trust = cv2.GaussianBlur(flags, (0, 0), 0.6), contrast / (contrast + 40**2)
    alpha = np.maximum(core, outer * np.minimum(drawn + trust * (seen - drawn), 3 * drawn))
    own = np.maximum(core, 0.5 * flags * alpha**2)[..., None]
    return np.dstack([front + own * (colours - front), 255 * alpha]).round().clip(0, 255).astype(np.uint8)


def _grabbed(image: Pixels, box: Box, is_person: bool) -> Flags | None:
    marks = np.full(image.shape[:2], cv2.GC_BGD, np.uint8)
    marks[box.at] = cv2.GC_PR_FGD
    if is_person:  # or most lose their head, which has other colours than their clothes
        spine = np.s_[box.height // 25 : box.height // 2, int(0.47 * box.width) : int(0.53 * box.width) + 1]
        marks[box.at][spine] = cv2.GC_FGD
    scale = min(1, _TALLEST_GRABBED / box.height)
    shape = math.ceil(scale * len(image)), math.ceil(scale * image.shape[1])
    found = stretched(marks, shape, cv2.INTER_NEAREST_EXACT).copy()
    small = np.ascontiguousarray(stretched(image, shape, cv2.INTER_AREA))
    if is_person:  # or GrabCut, which likes short outlines, ends a far person at the waist
        own_box = Box.around(found != cv2.GC_BGD)
        lower = own_box._replace(top=(own_box.top + own_box.bottom) // 2)
        found[lower.at][_legs(small, lower)] = cv2.GC_FGD
    cv2.setRNGSeed(0)
    cv2.grabCut(small, found, None, None, None, 2, cv2.GC_INIT_WITH_MASK)
    is_object = (found == cv2.GC_FGD) | (found == cv2.GC_PR_FGD)
    inside = (stretched(is_object.astype(np.float32), marks.shape) > 0.5) & (marks != cv2.GC_BGD)
    own = inside[box.at]
    is_whole = not is_person or (own.any(axis=1).mean() >= 0.96 and is_one_person(Region(0, box, own)))
    return inside if is_whole and Box.around(own).area > 0.75 * box.area and own.mean() > 0.3 else None


def _legs(image: Pixels, box: Box) -> Flags:
    """In each row of the box, the pixels that are least like any beside it."""
    rows = cv2.GaussianBlur(image, (0, 0), box.height / 40)[box.top : box.bottom].astype(np.float32)
    beside = np.delete(rows, np.s_[box.left : box.right], axis=1)
    contrast = np.linalg.norm(rows[:, box.left : box.right, None] - beside[:, None], axis=3).min(axis=2, initial=255)
    return contrast > np.maximum(0.7 * contrast.max(axis=1, keepdims=True), _LEAST_CONTRAST)
