"""Fuzz synthgen's parsers with atheris: python tests/fuzz/run.py [TARGET ...] [--seconds N]

Prints each kind of fault once, keeps the files that showed it, and exits with 1 if there was any. If the process
crashes, they are in the folder in/ of the newest synthgen-fuzz-* in the temporary folder. A "deadly signal" after which
the run goes on is the child process that reads GTA5's split.mat.
"""

import argparse
import os
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import atheris

_PATIENCE = 3  # CPU-seconds, for files of at most a few hundred kilobytes
_MEMORY = 3 << 30  # beyond what the imports have taken. An image at the limit of pixels needs half of it.
_EDIT_BYTES, _MOST_EDITS = 20, 4


class Hang(BaseException):
    """No `except Exception` swallows it."""


def _hang(*_):
    raise Hang


class Fuzzer:
    def __init__(self, names, seconds):
        self.cases = [(name, as_bytes(files), use) for name in names for files, use in TARGETS[name]()]
        for _, files, use in self.cases:  # which also imports what they need
            lay_out(files)
            use(0)
        self.runs, self.faults, self.end = Counter(), set(), time.process_time() + seconds

    def __call__(self, data):
        """The first two bytes choose the seed and its use, and each further twenty an edit."""
        if time.process_time() > self.end:
            print(f"{self.runs.total():,} runs: {dict(self.runs)}. {len(self.faults)} kind(s) of fault.", flush=True)
            os._exit(bool(self.faults))  # libFuzzer has no other way out
        if len(data) < 2 + _EDIT_BYTES:
            return
        name, files, use = self.cases[data[0] % len(self.cases)]
        for start in range(2, len(data) - _EDIT_BYTES + 1, _EDIT_BYTES):
            numbers = iter(memoryview(data[start : start + _EDIT_BYTES]).cast("H"))
            files = mutated(files, lambda count, numbers=numbers: next(numbers, 0) % max(count, 1))
        try:
            lay_out(files)
        except OSError:  # two files in one place
            return
        self.runs[name] += 1
        signal.setitimer(signal.ITIMER_PROF, _PATIENCE)
        try:
            attempt(use, data[1] % 4)
        except BaseException as error:  # such as a panic in Rust
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._report(name, data[1] % 4, error)
        signal.setitimer(signal.ITIMER_PROF, 0)

    def _report(self, name, variant, error):
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if "/synthgen/" in frame.filename and not isinstance(error, AssertionError)]
        place = (own or frames)[-1]
        kind = type(error).__name__, place.filename, place.lineno, "" if own else name
        if kind not in self.faults:
            self.faults.add(kind)
            kept = shutil.copytree("in", Path(f"fault-{len(self.faults)}").absolute(), symlinks=True)
            print(f"FAULT {name}/{variant} {kept}: {place.filename}:{place.lineno}: {error!r:.300}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="by default, all")
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time")
    arguments = parser.parse_args()
    os.chdir(tempfile.mkdtemp(prefix="synthgen-fuzz-"))
    os.environ |= {"XDG_CACHE_HOME": str(Path("cache").absolute()), "OPENBLAS_NUM_THREADS": "1"}
    warnings.simplefilter("error", RuntimeWarning)  # an overflow is a wrong number
    signal.signal(signal.SIGPROF, _hang)
    with atheris.instrument_imports(include=["synthgen"]):
        from mutations import mutated
        from seeds import as_bytes
        from targets import TARGETS, attempt, lay_out

        if unknown := set(arguments.targets) - TARGETS.keys():
            parser.error(f"no target is named {unknown.pop()}. Choose from: {', '.join(TARGETS)}.")
        fuzzer = Fuzzer(arguments.targets or TARGETS, arguments.seconds)
    Path("corpus").mkdir()
    for number in range(8 * len(fuzzer.cases)):
        Path("corpus", str(number)).write_bytes(bytes([number % len(fuzzer.cases)]) + os.urandom(1 + _EDIT_BYTES))
    taken = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (taken + _MEMORY, resource.RLIM_INFINITY))
    atheris.Setup([sys.argv[0], "corpus", f"-max_len={2 + _EDIT_BYTES * _MOST_EDITS}", "-verbosity=0"], fuzzer)
    atheris.Fuzz()
