"""Drawn streets whose perspective is known, and in which each class has its own colour."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

CLASSES = ["sky", "wall", "road", "sidewalk", "car", "pole", "person", "rider", "traffic_sign"]
SKY, WALL, ROAD, SIDEWALK, CAR, POLE, PERSON, RIDER, SIGN = range(9)
HEIGHT, WIDTH, HORIZON, SLOPE = 150, 200, 60, 0.8
CAR_BOX, POLE_BOX = (120, 85, 160, 112), (60, 20, 64, 125)
SKIN, FLAWED = (20, 20, 20), (255, 0, 255)
_GREYS = np.array([250, 200, 150, 170, 120, 225, 0, 0, 90], np.uint8)


def figure(x, foot, height):
    shape = np.zeros((HEIGHT, WIDTH), np.uint8)
    half, neck = round(0.15 * height), foot - round(0.85 * height)
    shape[foot - height : neck, max(0, x - half // 2) : x + half // 2 + 1] = 1
    shape[neck:foot, max(0, x - half) : x + half + 1] = 1
    return shape > 0


def street(number, people=2, has_ground=True, has_flaws=False):
    """An image, its mask and its instances."""
    rng = np.random.default_rng(number)
    mask = np.full((HEIGHT, WIDTH), WALL, np.uint8)
    mask[:30] = SKY
    if has_ground:
        mask[HORIZON + 6 :] = SIDEWALK
        road = np.array([(90, HORIZON + 6), (110, HORIZON + 6), (190, HEIGHT), (10, HEIGHT)])
        cv2.fillConvexPoly(mask, road, ROAD)
    instances = np.zeros_like(mask)
    for label, (left, top, right, bottom) in ((CAR, CAR_BOX), (POLE, POLE_BOX), (SIGN, (56, 20, 68, 32))):
        mask[top:bottom, left:right] = label
    instances[mask == CAR] = 1
    image = np.dstack([_GREYS[mask]] * 3) - rng.integers(0, 3, (HEIGHT, WIDTH, 3), np.uint8)
    figures = []
    for x in (30, 95)[:people]:
        foot = int(rng.integers(98, 140))
        figures.append((figure(x, foot, round(SLOPE * (foot - HORIZON))), SKIN))
    if has_flaws:
        pair = figure(172, 135, 60) | figure(186, 135, 60)
        figures += [(figure(2, 125, 52), FLAWED), (pair, FLAWED), (figure(140, 105, 36) & (mask != CAR), FLAWED)]
    for instance, (shape, colour) in enumerate(figures, 2):
        image[shape], mask[shape], instances[shape] = colour, PERSON, instance
    return image, mask, instances


def save(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def write_streets(root="streets", numbers=range(10), classes=CLASSES, **options):
    for number in numbers:
        for folder, pixels in zip(("images", "masks", "instances"), street(number, **options), strict=True):
            save(f"{root}/{folder}/{number}.png", pixels)
    Path(root, "classes.txt").write_text("\n".join(classes), encoding="utf-8")


def write_boxed_streets(root, names, boxes_of):
    """A YOLO source. `boxes_of(mask, instances)` gives a frame's class ids and pixel boxes."""
    Path(root, "labels").mkdir(parents=True)
    Path(root, "classes.txt").write_text("\n".join(names), encoding="utf-8")
    for number in range(6):
        image, mask, instances = street(number)
        save(f"{root}/images/{number}.png", image)
        rows = [
            f"{label} {(x0 + x1) / 2 / WIDTH} {(y0 + y1) / 2 / HEIGHT} {(x1 - x0) / WIDTH} {(y1 - y0) / HEIGHT}\n"
            for label, (x0, y0, x1, y1) in boxes_of(mask, instances)
        ]
        Path(root, "labels", f"{number}.txt").write_text("".join(rows), encoding="utf-8")


def box_of(flags):
    rows, columns = np.nonzero(flags)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def original(sample, root="streets"):
    """The image and mask that a sample was made from."""
    name = Path(sample["json"]["source"]).name
    return [np.asarray(Image.open(Path(root, folder, name))) for folder in ("images", "masks")]
