"""The reference detector's AP on real frames, after learned placement, random placement and none.

    python benchmarks/experiments/placed_signs.py SOURCE [--folds N] [OPTIONS OF synthgen evaluate]

SOURCE is a YOLO folder with images/, labels/ and a file of names. Each fold fits and trains on the other folds alone.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import yaml

RECIPE = Path(__file__).parents[2] / "recipes" / "place_signs.yaml"
ARMS = {"none": "roads", "random": "scattered", "learned": "signposted"}


def write_recipe(path: Path, copies: int) -> None:
    recipe = yaml.safe_load(RECIPE.read_text())
    recipe["vars"]["source"] = "train"
    recipe["generators"]["scattered"] = recipe["generators"]["signposted"] | {"where": "random"}
    [entry] = recipe["splits"]["train"]
    recipe["splits"]["train"] = [entry | {"from": stream, "copies": copies} for stream in ARMS.values()]
    recipe["arms"] = {arm: [f"{stream}+{entry['augment']}"] for arm, stream in ARMS.items()}
    path.write_text(yaml.safe_dump(recipe, sort_keys=False))


def copy_frames(source: Path, images: list[Path], folder: Path) -> None:
    """With every box as one class."""
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    (folder / "classes.txt").write_text("sign\n")
    for image in images:
        shutil.copyfile(image, folder / "images" / image.name)
        rows = (source / "labels" / f"{image.stem}.txt").read_text().splitlines()
        (folder / "labels" / f"{image.stem}.txt").write_text("".join(f"0 {row.split(None, 1)[1]}\n" for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--copies", type=int, default=8)
    args, options = parser.parse_known_args()
    images, scores = sorted((args.source / "images").iterdir()), []
    for fold in range(args.folds):
        with tempfile.TemporaryDirectory() as scratch:
            held_out = images[fold :: args.folds]
            copy_frames(args.source, held_out, Path(scratch, "test"))
            copy_frames(args.source, [image for image in images if image not in held_out], Path(scratch, "train"))
            write_recipe(Path(scratch, "r.yaml"), args.copies)
            command = ["synthgen", "evaluate", "r.yaml", "--test", "test", "--out", "out", "--json", *options]
            report = json.loads(subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.PIPE).stdout)
        scores.append([(100 * arm["ap"], 100 * arm["also"]["AP50"]) for arm in map(report["arms"].get, ARMS)])
        print(f"fold {fold}: {np.round(scores[-1], 1).tolist()}", flush=True)
    for arm, own in zip(ARMS, np.array(scores).transpose(1, 2, 0), strict=True):
        ap, ap50 = (f"{values.mean():.1f} ± {values.std(ddof=1):.1f}" for values in own)
        print(f"{arm}: AP {ap}, AP50 {ap50}")


if __name__ == "__main__":
    main()
