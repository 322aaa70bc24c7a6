"""How much mIoU a segmenter loses to dirt, trained with and without recipes/soiled_lens.yaml.

    python benchmarks/experiments/soiling.py TRAIN_SCENES TEST_SCENES CLASSES OUT [--ignore ID] [--seeds N] [--steps N]

Both sides have the recipe's augmentations and as many samples: the baseline is the recipe with a cover of 0.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import synthgen
from synthgen.evaluate.saved import load_model
from synthgen.sample import IGNORE

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import albumentations as peer

RECIPE = Path(__file__).parents[2] / "recipes" / "soiled_lens.yaml"
SIDES = {"without": ["generators.soiled.cover=0"], "with": []}
UNSEEN = {
    "`Spatter`, mud": peer.Spatter(mode="mud", p=1),
    "`Spatter`, rain": peer.Spatter(mode="rain", p=1),
    "`RandomFog`, which draws blurred discs": peer.RandomFog(p=1),
}

Frames = list[tuple[np.ndarray, np.ndarray]]


def run(command: str, out: Path, settings: list[str], *options: object) -> None:
    words = [Path(sys.executable).with_name("synthgen"), command, RECIPE, "--out", out, *options]
    subprocess.run([*map(str, words), *(f"--set={setting}" for setting in settings)], check=True, stdout=sys.stderr)


def tests(settings: list[str], out: Path) -> Iterator[tuple[str, Frames]]:
    """Our own dirt has a seed that no training has, and ignores the pixels that it hides. The others ignore none."""

    def built(name: str, *more: str) -> Frames:
        plain = ["seed=1000", "augmentations.camera=[{RandomHorizontalFlip: {p: 0}}]", "output.image=png"]
        run("build", out / name, [*settings, *plain, *more])
        return [(item["image"].permute(1, 2, 0).numpy(), item["mask"].numpy()) for item in synthgen.load(out / name)]

    yield "clean", (clean := built("clean", "copies=1", *SIDES["without"]))
    yield "`soil`", built("soil", "copies=2", "generators.soiled.clean_share=0")
    for name, transform in UNSEEN.items():
        pipeline = peer.Compose([transform], seed=0)
        yield name, [(pipeline(image=np.ascontiguousarray(image))["image"], mask) for image, mask in clean]


def mean_iou(folder: Path, frames: Frames) -> float:
    model = load_model(folder)
    count = len(model.classes)
    pairs = ((mask.astype(int) * count + model(image))[mask != IGNORE] for image, mask in frames)
    confusion = np.sum([np.bincount(ids, minlength=count**2) for ids in pairs], axis=0).reshape(count, count)
    true, both = confusion.sum(axis=1), confusion.diagonal()
    return 100 * np.mean(both[true > 0] / (true + confusion.sum(axis=0) - both)[true > 0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("train", "test", "classes", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--ignore", default=IGNORE)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=400)
    arguments = parser.parse_args()
    out, common = arguments.out, [f"classes={arguments.classes}", f"ignore={arguments.ignore}"]
    models = {side: [out / f"{side}-{seed}" for seed in range(arguments.seeds)] for side in SIDES}
    for side, folders in models.items():
        for seed, folder in enumerate(folders):
            if not folder.exists():
                settings = [*common, f"source={arguments.train}", f"seed={seed}", *SIDES[side]]
                options = ["--test", arguments.test, "--arm=everything", "--seeds=1", "--steps", arguments.steps]
                run(
                    "evaluate",
                    out / "data",
                    [*settings, "arms={everything: [soiled+camera]}"],
                    *options,
                    "--save-model",
                    folder,
                )
    print("| Test frames | Without `soil` | Its loss | With `soil` | Its loss | Ratio of losses |\n" + "|---" * 6 + "|")
    on_clean = None
    for name, frames in tests([*common, f"source={arguments.test}"], out):
        scores = np.array([[mean_iou(folder, frames) for folder in folders] for folders in models.values()])
        on_clean = scores if on_clean is None else on_clean
        losses = (on_clean - scores).mean(axis=1)
        cells = [
            f"{row.mean():.1f} ({row.min():.1f} to {row.max():.1f}) | {loss:.1f}"
            for row, loss in zip(scores, losses, strict=True)
        ]
        print(f"| {name} | {' | '.join(cells)} | {f'{losses[1] / losses[0]:.2f}' if losses[0] else ''} |", flush=True)


if __name__ == "__main__":
    main()
