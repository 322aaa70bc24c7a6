"""The one way to time: the sides of a row take turns, and the fastest peer counts."""

import os
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

OURS = "synthgen"
_LEAST_SECONDS = 0.03  # a quicker function is called again

Clock = Callable[[], float]
Words = Sequence[object]


@dataclass(frozen=True)
class Run:
    seconds: float
    made: int = 0  # samples or files, on which the sides must agree
    megabytes: float = 0  # the peak sum of its processes' resident memory


@dataclass(frozen=True)
class Command:
    """Whole processes, one after another, in an empty folder and with an empty cache."""

    steps: Sequence[Words]
    before: Sequence[Words] = ()  # not timed
    makes: str | None = None  # a glob of the files to count
    watches_memory: bool = False
    counts_as: int = 1  # runs


# A function returns how many samples it made, and is timed per sample. A Run was timed elsewhere.
Side = Command | Callable[[], int] | Run
Sides = Mapping[str, Side]


@dataclass(frozen=True)
class Result:
    runs: Mapping[str, Sequence[Run]]

    def seconds(self, side: str) -> float:
        return statistics.median(run.seconds for run in self.runs[side])

    @property
    def peer(self) -> str:
        return min((side for side in self.runs if side != OURS), key=self.seconds)

    @property
    def speed(self) -> float:
        return self.seconds(self.peer) / self.seconds(OURS)


def cpu_clock() -> float:
    """Of this process and its finished descendants."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(sides: Sides, rounds: int, clock: Clock) -> Result:
    for side in filter(callable, sides.values()):
        side()  # its first call may import or compile
    turns = [{name: _run(side, clock) for name, side in sides.items()} for _ in range(rounds)]
    if len(set((made := {name: run.made for name, run in turns[0].items()}).values())) > 1:
        raise RuntimeError(f"The sides did different work: {made}.")
    return Result({name: [turn[name] for turn in turns] for name in sides})


def _run(side: Side, clock: Clock) -> Run:
    if isinstance(side, Run):
        return side
    if isinstance(side, Command):
        return _run_command(side, clock)
    started, made = clock(), [side()]
    while (seconds := clock() - started) < _LEAST_SECONDS:
        made.append(side())
    return Run(seconds / sum(made), made[0])


def _run_command(command: Command, clock: Clock) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "here")).mkdir()
        cache = {"XDG_CACHE_HOME": f"{scratch}/cache"}
        for words in command.before:
            execute(words, folder, cache)
        started = clock()
        peaks = [execute(words, folder, cache, command.watches_memory) for words in command.steps]
        seconds = (clock() - started) * command.counts_as
        return Run(seconds, len(list(folder.glob(command.makes))) if command.makes else 0, max(peaks))


def execute(words: Words, folder: Path, variables: Mapping[str, str] | None = None, watches: bool = False) -> float:
    """Runs a process to its end. Returns its peak of megabytes, if it `watches`."""
    command, peak = list(map(str, words)), 0
    environment = {**os.environ, **(variables or {})}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    with psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
        while True:
            with suppress(subprocess.TimeoutExpired):
                errors = run.communicate(timeout=0.25 if watches else None)[1]
                break
            with suppress(psutil.Error):
                peak = max(peak, sum(process.memory_info().rss for process in [run, *run.children(recursive=True)]))
    if run.returncode:
        raise RuntimeError(f"{shlex.join(command)} failed:\n{errors.decode(errors='replace')[-2000:]}")
    return peak / 1e6


def count(samples: Iterable[object]) -> int:
    return sum(1 for _ in samples)
