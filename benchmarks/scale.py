"""The time and memory of a build of 100,000 signs and of a million.

    python benchmarks/scale.py RECIPE [--workers 2] [--keep DIR]

RECIPE is the yardstick's speed_signs.yaml. The million take about 6 GB of temporary space.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(recipe: Path, count: int, workers: int, out: Path) -> tuple[float, float, float]:
    """CPU seconds of all processes, wall seconds, and the largest process's peak of resident megabytes."""
    entry = f"splits.train=[{{from: photos, count: {count}, augment: classical}}]"
    program = Path(sys.executable).with_name("synthgen")
    command = [program, "build", recipe, "--set", entry, "--out", out, f"--workers={workers}"]
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recipe", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="leave the datasets in this new folder")
    arguments = parser.parse_args()
    counts = 100_000, 1_000_000
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        small, large = (measure(arguments.recipe, count, arguments.workers, folder / str(count)) for count in counts)
    print("| Signs | CPU time | Wall time | Peak memory |\n|---|---|---|---|")
    for count, (cpu, wall, memory) in zip(counts, (small, large), strict=True):
        print(f"| {count:,} | {cpu:.1f} s | {wall:.1f} s | {memory:.0f} MB |")
    print("| Ratio |", *(f"{many / few:.2f} |" for few, many in zip(small, large, strict=True)))


if __name__ == "__main__":
    main()
