"""A small KITTI folder whose scans, 3D boxes and images agree with each other."""

from pathlib import Path

import numpy as np
from PIL import Image

HEIGHT, WIDTH, BEAMS, STEPS = 96, 320, 64, 90
P2 = np.array([[200, 0, 150.5, 12], [0, 210, 40.25, 0.5], [0, 0, 1, 0.01]])
R0 = np.array([[0.9999, 0.01, -0.007], [-0.01, 0.9999, -0.004], [0.007, 0.004, 0.9999]])
TR = np.array([[0.007, -1, 0, -0.004], [0.015, 0, -1, -0.076], [1, 0.007, 0.015, -0.27]])
DONT_CARE = "DontCare -1 -1 -10 130 30 150 50 -1 -1 -1 -1000 -1000 -1000 -10"


def corners(box):
    """Of height, width, length, x, y, z, rotation_y, in the camera's frame. The first four are at the front."""
    height, width, length, x, y, z, turn = map(float, box)
    ahead, up, aside = np.mgrid[0.5:-0.6:-1, 0:2, -0.5:0.6].reshape(3, -1) * [[length], [height], [width]]
    cos, sin = np.cos(turn), np.sin(turn)
    return np.stack([x + cos * ahead + sin * aside, y - up, z - sin * ahead + cos * aside], axis=1)


def pixels(points, camera):
    projected = points @ camera[:, :3].T + camera[:, 3]
    return projected[:, :2] / projected[:, 2:]


def scan(seed=0, first_bearing=0.0):
    """Reflectance is the beam's number, and a fifth of the points are missing."""
    rng = np.random.default_rng(seed)
    beams, steps = np.mgrid[:BEAMS, :STEPS].reshape(2, -1)
    bearings, slopes = first_bearing + (steps + 0.5) * 2 * np.pi / STEPS, np.radians(2 - 0.42 * beams)
    directions = np.stack([np.cos(bearings), np.sin(bearings), np.tan(slopes)], axis=1)
    points = np.column_stack([directions * rng.uniform(5, 40, (len(beams), 1)), beams])
    return points[rng.random(len(points)) > 0.2].astype(np.float32)


def make_kitti(root="kitti", count=2, side="training"):
    """Images are grey, with faint noise."""
    folder = Path(root, side)
    for name in ("image_2", "label_2", "velodyne", "calib"):
        (folder / name).mkdir(parents=True)
    for frame in range(count):
        name, box = f"{frame:06d}", (1.5, 1.6, 3.9, 1.5 + frame, 1.4, 12, 0.6)
        image = np.random.default_rng([frame, *side.encode()]).integers(120, 136, (HEIGHT, WIDTH, 3), np.uint8)
        Image.fromarray(image).save(folder / "image_2" / f"{name}.png")
        scan(frame).tofile(folder / "velodyne" / f"{name}.bin")
        matrices = {"P2": P2, "P3": P2 - [0, 0, 0, 1], "R0_rect": R0, "Tr_velo_to_cam": TR}
        rows = [f"{key}: {' '.join(f'{x:.12e}' for x in matrix.flat)}\n" for key, matrix in matrices.items()]
        (folder / "calib" / f"{name}.txt").write_text("".join(rows))
        shown = pixels(corners(box), P2) + 0.5
        numbers = [box[6] - np.arctan2(box[3], box[5]), *shown.min(axis=0), *shown.max(axis=0), *box]
        car = " ".join(f"{number:.4f}" for number in numbers)
        (folder / "label_2" / f"{name}.txt").write_text(f"Car 0 0 {car}\n{DONT_CARE}\n")
    return Path(root)
