"""Measures what the sensor faults did to a KITTI folder's frames, on samples read back from the shards.

python benchmarks/experiments/sensors.py KITTI [--plot FILE.png]
"""

import argparse
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import norm

import synthgen
from synthgen.generators.faults.beams import beams_of
from synthgen.lidar import in_camera, points_in_image
from synthgen.sample import Lidar

RECIPE = Path(__file__).resolve().parents[2] / "recipes" / "kitti_robustness.yaml"
MIRRORED = "[{RandomHorizontalFlip: {p: 1}}, {RandomCrop: {size: [352, 1216]}}, {Resize: {size: [300, 1000]}}]"
UNIT_BOX = np.mgrid[-0.5:0.6, -1:0.1, -0.5:0.6].reshape(3, -1).T  # along the length, down, along the width


def built(source: Path, out: Path, *settings: str) -> list[synthgen.Item]:
    options = [word for setting in (f"source={source}", *settings) for word in ("--set", setting)]
    subprocess.run(["synthgen", "build", RECIPE, *options, "--out", out], check=True, capture_output=True)
    return list(synthgen.load(out))


def beams(points: np.ndarray) -> np.ndarray:
    if (found := beams_of(points)) is None:
        raise SystemExit("A scan is not stored beam by beam.")
    return found


def lidar_of(item: synthgen.Item) -> Lidar:
    return Lidar(item["points"].numpy(), item["calibration"])


def solids(item: synthgen.Item) -> Iterator[tuple[np.ndarray, float, int]]:
    """Each 3D box's corners in the image, their box's IoU with the 2D label, and the number of points inside."""
    camera, points = item["calibration"]["P2"], in_camera(lidar_of(item))
    for solid, label in zip(
        item["boxes_3d"][~item["crowd"]].numpy(), item["boxes"][~item["crowd"]].numpy(), strict=True
    ):
        size, place, turn = solid[[2, 0, 1]], solid[3:6], cv2.Rodrigues(np.array([0.0, solid[6], 0]))[0]
        projected = ((UNIT_BOX * size) @ turn.T + place) @ camera[:, :3].T + camera[:, 3]
        corners = projected[:, :2] / projected[:, 2:] + 0.5  # from pixel centres to the boxes' pixel edges
        low, high = corners.min(axis=0), corners.max(axis=0)
        common = (np.minimum(high, label[2:]) - np.maximum(low, label[:2])).clip(0).prod()
        iou = common / ((high - low).prod() + (label[2:] - label[:2]).prod() - common)
        yield corners, iou, (abs((points - place) @ turn / size + [0, 0.5, 0]) < 0.5).all(axis=1).sum()


def report_faults(items: list[synthgen.Item]) -> None:
    clean = {item["json"]["source"]: item for item in items if item["json"]["fault"] == "none"}
    measured = defaultdict(list)
    for item in (item for item in items if item["json"]["fault_variant"] == "asn"):
        before = clean[item["json"]["source"]]
        if item["json"]["fault"] == "gaussian":
            # Clipping hides the tails, so sigma comes from the share of mid-grey values that moved by at most 60.
            moves = (item["image"].int() - before["image"])[(before["image"] > 64) & (before["image"] < 191)]
            measured["pixel sigma"].append(60.5 / norm.ppf(0.5 + (moves.abs() <= 60).double().mean() / 2))
            measured["pixel deviation after clipping"].append((item["image"].float() - before["image"]).std())
            measured["point sigma in metres"].append((item["points"] - before["points"])[:, :3].std())
        else:
            measured["beams before"].append(len(np.unique(beams(before["points"].numpy()))))
            measured["beams kept"].append(len(np.unique(beams(item["points"].numpy()))))
            measured["share of points kept"].append(len(item["points"]) / len(before["points"]))
            measured["share of rows kept"].append(item["image"].any(dim=(0, 2)).double().mean())
    for name, values in measured.items():
        print(f"  {name}: {min(values):.4g} to {max(values):.4g}")


def report_boxes(items: list[synthgen.Item]) -> None:
    found = [solid for item in items if item["json"]["fault"] == "none" for solid in solids(item)]
    _, ious, counts = zip(*found, strict=True)
    print(f"  {len(found)} projected 3D boxes: IoU with their 2D labels {np.median(ious):.3f}, least {min(ious):.3f}")
    print(f"  points inside them: {sorted(map(int, counts))}")


def drawn(item: synthgen.Item) -> np.ndarray:
    image = item["image"].permute(1, 2, 0).numpy().copy()
    columns, rows, depths = points_in_image(lidar_of(item), *image.shape[:2])
    nearness = (255 - depths * 8).clip(0).astype(np.uint8)
    image[rows, columns] = cv2.applyColorMap(nearness[:, None], cv2.COLORMAP_JET)[:, 0, ::-1]
    for corners, _, _ in solids(item):
        edges = [corners[[a, a | bit]] for a in range(8) for bit in (1, 2, 4) if not a & bit]
        cv2.polylines(image, np.rint(edges).astype(np.int32), False, (0, 255, 0))
    return image


def beam_plot(points: np.ndarray) -> np.ndarray:
    """Elevation over bearing. The beams that downsampling keeps are white, and the others take turns in colour."""
    plot = np.zeros((700, 1000, 3), np.uint8)
    columns = (0.5 - np.arctan2(points[:, 1], points[:, 0]) / (2 * np.pi)) * 999
    rows = (4 - np.degrees(np.arctan2(points[:, 2], np.hypot(points[:, 0], points[:, 1])))) * 23
    colours = np.array([[255, 255, 255], [200, 60, 60], [60, 160, 60], [70, 90, 220]], np.uint8)
    plot[rows.astype(int).clip(0, 699), columns.astype(int)] = colours[beams(points) % 4]
    return plot


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a few frames: all samples are held in memory")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        items = built(arguments.source, Path(folder, "plain"))
        report_faults(items)
        report_boxes(items)
        settings = f"augmentations={{moved: {MIRRORED}}}", "splits.train=[{from: faulty, augment: moved}]"
        moved = built(arguments.source, Path(folder, "moved"), *settings, "generators.faulty.variants=[clean]")
        report_boxes(moved)
    if arguments.plot:
        source = moved[0]["json"]["source"]
        own = {(i["json"]["fault"], i["json"]["fault_variant"]): i for i in items if i["json"]["source"] == source}
        shown = [own["none", "clean"], own["downsample", "ssn_lidar"], own["gaussian", "asn"], moved[0]]
        panels = [cv2.resize(drawn(item), (1000, 300), interpolation=cv2.INTER_AREA) for item in shown]
        cv2.imwrite(str(arguments.plot), np.vstack([beam_plot(shown[0]["points"].numpy()), *panels])[..., ::-1])


if __name__ == "__main__":
    main()
