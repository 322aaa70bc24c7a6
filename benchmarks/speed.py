"""Time synthgen against the yardstick's peer script, whole process against whole process, taking turns.

    python benchmarks/speed.py YARDSTICK [--rounds N]

YARDSTICK holds peer.py and the recipes speed_*.yaml, each of which names its peer command in its first line.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import yaml


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # the peak of the resident memory of all its processes, shared pages counted in each


def measure(command: list[str]) -> Run:
    """Run a command in which OUT stands for a fresh folder."""
    with tempfile.TemporaryDirectory() as scratch:
        peak, finished = 0, threading.Event()

        def watch() -> None:
            nonlocal peak
            while not finished.wait(0.2):
                with suppress(psutil.Error):
                    peak = max(peak, sum(p.memory_info().rss for p in psutil.Process().children(recursive=True)))

        threading.Thread(target=watch, daemon=True).start()
        started = time.perf_counter()
        subprocess.run(
            [f"{scratch}/out" if word == "OUT" else word for word in command], check=True, capture_output=True
        )
        finished.set()
        return Run(time.perf_counter() - started, peak / 1e6)


def commands(recipe: Path) -> dict[str, list[str]]:
    text = recipe.read_text()
    source = str(recipe.parent / yaml.safe_load(text)["vars"]["source"])
    arguments = [source if word == "SOURCE" else word for word in text.splitlines()[0].split("peer.py")[1].split()]
    return {
        "peer": [sys.executable, str(recipe.with_name("peer.py")), *arguments],
        "synthgen": [
            str(Path(sys.executable).with_name("synthgen")),
            "build",
            str(recipe),
            "--out",
            "OUT",
            "--workers=2",
        ],
    }


def summary(runs: list[Run]) -> str:
    seconds = [run.seconds for run in runs]
    memory = max(run.megabytes for run in runs)
    return f"{statistics.median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f}), {memory:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Recipe | peer.py | synthgen | Ratio of medians |\n|---|---|---|---|")
    for recipe in sorted(arguments.yardstick.glob("speed_*.yaml")):
        rounds = [[measure(command) for command in commands(recipe).values()] for _ in range(arguments.rounds)]
        peer, ours = (list(runs) for runs in zip(*rounds, strict=True))
        ratio = statistics.median(run.seconds for run in peer) / statistics.median(run.seconds for run in ours)
        print(f"| {recipe.name} | {summary(peer)} | {summary(ours)} | {ratio:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
