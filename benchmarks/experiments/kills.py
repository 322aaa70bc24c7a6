"""Stop a small build at random moments, and compare what it ends in with an unbroken build.

    python benchmarks/experiments/kills.py [--kills 50] [--fit] [--versioned]

Each round replaces an earlier version, and is stopped again and again until one run gets through. After every stop, the
folder must hold the whole of the earlier version or the whole of the new one.
"""

import argparse
import os
import random
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

import synthgen

PROGRAM = str(Path(sys.executable).with_name("synthgen"))
RECIPE = """\
name: signs
seed: {seed}
generators:
  rendered: {{type: render_signs, artwork: artwork, size: 32}}
  gan: {{type: dcgan, train_on: [rendered], size: 32, steps: 150}}
augmentations:
  camera: [{{RandomAffine: {{degrees: 10, p: 1}}}}, {{RandomGaussianNoise: {{std: 0.02}}}}]
splits:
  train: [{{from: {stream}, count: {count}, augment: camera}}]
output: {{shard_size: 128}}
"""
STOPS = {
    "kill of all processes": lambda build: os.killpg(build.pid, signal.SIGKILL),
    "kill of the parent": lambda build: build.kill(),
    "kill of a worker": lambda build: (build.children() or [build])[-1].kill(),
    "Ctrl-C": lambda build: os.killpg(build.pid, signal.SIGINT),
}


def files(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def start(project: Path) -> psutil.Popen:
    """Returns at its first line of progress, or most kills would meet nothing but imports."""
    environment = os.environ | {"XDG_CACHE_HOME": str(project / "cache"), "DVC_SITE_CACHE_DIR": str(project / "cache")}
    command, pipe = [PROGRAM, "build", "r.yaml", "--workers=2"], subprocess.PIPE
    build = psutil.Popen(command, cwd=project, env=environment, stdout=pipe, stderr=pipe, start_new_session=True)
    select.select([build.stderr], [], [])
    return build


def finish(project: Path) -> float:
    """The seconds that the work took."""
    build, started = start(project), time.monotonic()
    errors = build.communicate()[1]
    assert build.returncode == 0, errors.decode()
    return time.monotonic() - started


def outcome(project: Path) -> dict[Path, bytes]:
    """Datasets, models and DVC's record of them."""
    paths = [*project.glob("stores/**/*"), *project.glob("dvc.*")]
    return {path.relative_to(project): path.read_bytes() for path in paths if path.is_file()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--count", type=int, default=1280, help="samples in the new version")
    parser.add_argument("--fit", action="store_true", help="the new version fits a GAN, and samples it")
    parser.add_argument("--versioned", action="store_true", help="build in a DVC project")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, dataset = random.Random(arguments.seed), Path("stores/datasets/signs")
    with tempfile.TemporaryDirectory() as scratch:
        earlier, project = Path(scratch, "earlier"), Path(scratch, "project")
        for name in ("stop", "give_way"):
            shutil.copytree(Path(synthgen.__file__).parent / "artwork/lithuania" / name, earlier / "artwork" / name)
        if arguments.versioned:
            subprocess.run([PROGRAM, "init", earlier], check=True, capture_output=True)
        (earlier / "r.yaml").write_text(RECIPE.format(seed=0, stream="rendered", count=300))
        finish(earlier)
        stream = "gan" if arguments.fit else "rendered"
        (earlier / "r.yaml").write_text(RECIPE.format(seed=1, stream=stream, count=arguments.count))

        def reset() -> None:
            shutil.rmtree(project, ignore_errors=True)
            shutil.copytree(earlier, project)

        reset()
        seconds, unbroken = finish(project), outcome(project)
        versions = [files(earlier / dataset), files(project / dataset)]
        stops, found, rounds = Counter[str](), Counter[str](), 0
        while stops.total() < arguments.kills:
            reset()
            stops_before = stops.total()
            while stops.total() < arguments.kills:
                build, kind = start(project), rng.choice(list(STOPS))
                with suppress(subprocess.TimeoutExpired, psutil.NoSuchProcess):
                    build.communicate(timeout=rng.uniform(0, seconds))
                if stopped := build.poll() is None:
                    with suppress(ProcessLookupError, psutil.NoSuchProcess):
                        STOPS[kind](build)
                errors = build.communicate()[1]
                if build.returncode == 0:
                    break
                assert stopped, errors.decode()
                assert files(project / dataset) in versions, f"a {kind} left a damaged dataset"
                stops[kind] += 1
                found["with finished shards"] += any((project / dataset).glob(".*/*/*.receipt"))
                found["with a checkpoint"] += any(project.rglob("checkpoint.safetensors"))
                found["after the new version was in"] += files(project / dataset) == versions[1]
            else:
                finish(project)
            ended = outcome(project)
            different = [path for path in unbroken.keys() | ended.keys() if unbroken.get(path) != ended.get(path)]
            assert not different, f"these differ from an unbroken build's: {different}"
            rounds += stops.total() > stops_before
    print(f"{stops.total()} kills in {rounds} builds, each of which ended in the bytes of an unbroken build.")
    for counts in (stops, found):
        print(", ".join(f"{count} {name}" for name, count in counts.items()))


if __name__ == "__main__":
    main()
