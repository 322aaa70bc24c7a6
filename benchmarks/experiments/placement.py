"""Measure placed people on frames that the model was not fitted on.

    python benchmarks/experiments/placement.py {ground,seams,detector} SOURCE HELD_OUT CLASSES [--ignore ID] [--where W]

SOURCE and HELD_OUT each hold images/ and masks/, and CLASSES is a file of class names.
    ground    the share that stands on road or pavement, and height against row, beside real people's
    seams     how well a classifier tells inserts from real people by the pixels across their outline
    detector  how often DETR finds them, beside real people of the same heights (needs transformers)
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml
from scipy.stats import theilslopes

import synthgen
from synthgen.generators.place.regions import Box
from synthgen.generators.place.scene import is_ground
from synthgen.generators.streets import Role, role_of, role_table
from synthgen.images import read_image

HEIGHTS = (20, 30, 45, 70, 1000)  # the edges of the groups in which people count as the same size


@dataclass(frozen=True)
class Person:
    frame: str
    image: np.ndarray
    pixels: np.ndarray
    box: Box
    is_inserted: bool
    is_rider: bool
    is_on_ground: bool  # by the source's mask, under the lowest pixels that show

    @property
    def is_upright(self) -> bool:
        """One walker from head to foot, by the same test for real and inserted ones."""
        shape = self.box.width / self.box.height
        return self.is_on_ground and not self.is_rider and 0.2 < shape < 0.6 and self.box.height >= HEIGHTS[0]


def people(args: argparse.Namespace, scratch: Path, copies: int) -> Iterator[Person]:
    for part in ("images", "masks"):
        for split, folder in (("train", args.source), ("val", args.held_out)):
            (scratch / "frames" / part / split).mkdir(parents=True)
            for file in (folder / part).iterdir():
                (scratch / "frames" / part / split / file.name).symlink_to(file.resolve())
    source = {"format": "masks", "path": "frames", "classes": str(args.classes.resolve()), "ignore": args.ignore}
    recipe = {
        "name": "placed",
        "sources": {"streets": source},
        "generators": {"crowded": {"type": "place", "from": "streets", "boxes": True, "where": args.where}},
        "splits": {"train": [{"from": "crowded", "count": 1}], "val": [{"from": "crowded", "copies": copies}]},
    }
    (scratch / "r.yaml").write_text(yaml.safe_dump(recipe))
    subprocess.run(["synthgen", "build", scratch / "r.yaml", "--out", scratch / "out"], check=True, capture_output=True)
    dataset = synthgen.load(scratch / "out", "val")
    roles = role_table([role_of(name) for name in dataset.classes])
    for item in dataset:
        name, image = Path(item["json"]["source"]).stem, item["image"].permute(1, 2, 0).contiguous().numpy()
        ground = is_ground(roles[read_image(args.held_out / "masks" / f"{name}.png", "L")])
        inserted = [insert["box"] for insert in item["json"]["inserts"]]
        for number, (corners, label) in enumerate(zip(item["boxes"].tolist(), item["labels"].tolist(), strict=True), 1):
            box, pixels = Box(*map(int, corners)), item["instances"].numpy() == number
            stands = ground[box.bottom : box.bottom + 2, pixels[box.bottom - 1]].sum() >= pixels[box.bottom - 1].sum()
            yield Person(name, image, pixels, box, corners in inserted, roles[label] == Role.RIDER, bool(stands))


def ground(args: argparse.Namespace, scratch: Path) -> None:
    found = [(p.frame, p.box, p.is_inserted, p.is_on_ground, p.is_upright) for p in people(args, scratch, 4)]
    stands = [is_on_ground for _, _, is_inserted, is_on_ground, _ in found if is_inserted]
    print(f"{np.mean(stands):.1%} of {len(stands)} inserts stand on road or pavement")
    real, inserted = (
        np.array(
            [
                (box.bottom, box.height)
                for _, box, own, _, is_upright in sorted(set(found))
                if is_upright and own == kind
            ]
        )
        for kind in (False, True)
    )
    slope, offset = theilslopes(real[:, 1], real[:, 0], method="joint")[:2]
    for name, (rows, heights) in (("real", real.T), ("inserted", inserted.T)):
        own_slope, own_offset = theilslopes(heights, rows, method="joint")[:2]
        low, middle, high = np.percentile(heights / (slope * rows + offset), [10, 50, 90])
        print(
            f"{len(rows)} {name}: height = {own_slope:.2f} x (row - {-own_offset / own_slope:.0f}); "
            f"{middle:.2f} times the real people's line ({low:.2f} to {high:.2f})"
        )


def seams(args: argparse.Namespace, scratch: Path) -> None:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import GroupKFold, cross_val_predict

    def profile(person: Person) -> list[float]:
        """Edge strength and fine detail in rings from 2 pixels inside to 2 outside, over those of all rings."""
        grey = cv2.cvtColor(person.image, cv2.COLOR_RGB2GRAY).astype(np.float32)
        inside = person.pixels.astype(np.uint8)
        depth = cv2.distanceTransform(inside, cv2.DIST_C, 3) - cv2.distanceTransform(1 - inside, cv2.DIST_C, 3)
        edges, detail = np.hypot(*np.gradient(grey)), np.abs(cv2.Laplacian(grey, -1))
        level = edges[np.abs(depth) <= 2].mean() + 1e-3
        return [values[depth == ring].mean() / level for values in (edges, detail) for ring in (-2, -1, 1, 2)]

    found = [person for person in people(args, scratch, 1) if person.is_upright]
    truth, frames = [person.is_inserted for person in found], [person.frame for person in found]
    forest = RandomForestClassifier(200, min_samples_leaf=3, random_state=0)
    profiles = np.array([profile(person) for person in found])
    odds = cross_val_predict(forest, profiles, truth, groups=frames, cv=GroupKFold(5), method="predict_proba")[:, 1]
    print(f"AUC {roc_auc_score(truth, odds):.2f} for {sum(truth)} inserts and {truth.count(False)} real people")
    for name, kind in (("real", False), ("inserted", True)):
        print(name, profiles[np.array(truth) == kind].mean(axis=0).round(2))


def detector(args: argparse.Namespace, scratch: Path) -> None:
    import torch
    from torchvision.ops import box_iou
    from transformers import pipeline
    from transformers.image_transforms import to_pil_image

    detr: Any = pipeline("object-detection", "facebook/detr-resnet-50")
    detr.image_processor.size = {"shortest_edge": 540, "longest_edge": 1333}
    boxes, rows = {}, []
    for person in (person for person in people(args, scratch, 1) if person.is_upright):
        if person.frame not in boxes:
            answers = detr(to_pil_image(person.image), threshold=0.5)
            boxes[person.frame] = [list(one["box"].values()) for one in answers if one["label"] == "person"]
        overlaps = box_iou(torch.tensor([person.box]), torch.tensor(boxes[person.frame]).reshape(-1, 4))
        rows.append((np.digitize(person.box.height, HEIGHTS) - 1, person.is_inserted, (overlaps >= 0.5).any().item()))
    groups, is_inserted, is_found = np.array(rows).T
    expected = 0
    for group in np.unique(groups):
        real, inserted = (is_found[(groups == group) & (is_inserted == kind)] for kind in (0, 1))
        expected += real.mean() * len(inserted)
        print(
            f"from {HEIGHTS[group]} px: {real.sum()} of {len(real)} real, {inserted.sum()} of {len(inserted)} inserted"
        )
    print(f"inserts are found {is_found[is_inserted == 1].sum() / expected:.0%} as often as real people of their size")


def main() -> None:
    measures = {measure.__name__: measure for measure in (ground, seams, detector)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    for name in ("source", "held_out", "classes"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--ignore", type=int)
    parser.add_argument("--where", choices=["learned", "random"], default="learned")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measures[args.measure](args, Path(scratch))


if __name__ == "__main__":
    main()
