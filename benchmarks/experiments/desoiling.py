"""Fit a desoiler on one folder of frames, and measure its gain in PSNR on another's.

    python benchmarks/experiments/desoiling.py TRAIN_IMAGES TEST_IMAGES OUT [--set KEY=VALUE]...

The settings go to the recipe below, as in --set preset=draft. OUT gets a picture of results.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import synthgen
from synthgen.contact_sheet import contact_sheet

RECIPE = """
name: desoiling
vars: {train: null, test: null, stream: null, preset: standard}
sources:
  seen: {format: images, path: "${train}"}
  held_out: {format: images, path: "${test}"}
generators:
  soiled: {type: soil, from: seen, twin: true, kinds: [mud, drops, droplets, dust, frost]}
  dirty: {type: soil, from: held_out, twin: true, kinds: [mud, drops, droplets, dust, frost]}
  blind: {type: translate, from: dirty, train_on: soiled, preset: "${preset}"}
  guided: {type: translate, from: dirty, train_on: soiled, preset: "${preset}", within: soiling}
splits:
  train: [{from: soiled, count: 1}]
  test: [{from: "${stream}", copies: 2}]
output: {image: png}
"""


def pixels(item: synthgen.Item) -> np.ndarray:
    return item["image"].permute(1, 2, 0).numpy()


def squared_error(item: synthgen.Item) -> float:
    return float((item["image"].float() - item["clean"]).square().mean())


def psnr(error: np.ndarray) -> np.ndarray:
    return 10 * np.log10(255**2 / error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("train", "test", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    (recipe := arguments.out / "desoiling.yaml").write_text(RECIPE)
    results = {}
    for stream in ("dirty", "blind", "guided"):  # the last two share one fit
        settings = [f"train={arguments.train}", f"test={arguments.test}", f"stream={stream}", *arguments.set]
        command = [sys.executable, "-m", "synthgen", "build", recipe, "--out", arguments.out / stream]
        started, used = time.perf_counter(), sum(os.times()[2:4])
        subprocess.run([*command, *(f"--set={setting}" for setting in settings)], check=True, stdout=sys.stderr)
        print(f"{stream}: {time.perf_counter() - started:.0f} s, and {sum(os.times()[2:4]) - used:.0f} s of CPU time.")
        results[stream] = list(synthgen.load(arguments.out / stream, "test"))

    dirty = results["dirty"]
    assert all(
        a["soiling"].equal(b["soiling"]) for items in results.values() for a, b in zip(dirty, items, strict=True)
    )
    errors = np.array([[squared_error(item) for item in items] for items in results.values()])
    kinds = np.array([item["json"]["soil"] for item in dirty])
    print("| Dirt | Frames | PSNR when soiled | Gain | Pooled | Gain with the map | Pooled |\n" + "|---" * 7 + "|")
    for name, rows in [*((kind, kinds == kind) for kind in np.unique(kinds)), ("all", kinds != "")]:
        mean, pooled = psnr(errors[:, rows]).mean(axis=1), psnr(errors[:, rows].mean(axis=1))
        gains = " | ".join(f"{mean[side] - mean[0]:.1f} | {pooled[side] - pooled[0]:.1f}" for side in (1, 2))
        print(f"| {name} | {rows.sum()} | {mean[0]:.1f} | {gains} |")
    pictures = [pixels(items[row]) for row in range(min(10, len(dirty))) for items in results.values()]
    contact_sheet(pictures, (320, 240), 6).save(arguments.out / "desoiling.png")


if __name__ == "__main__":
    main()
