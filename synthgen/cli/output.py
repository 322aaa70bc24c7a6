"""Printing. Results go to stdout, as text or JSON. Progress goes to stderr: bars on a terminal, lines in a pipe."""

import json
import os
import shlex
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

_diversion = ExitStack()


def reserve_stdout() -> ExitStack:
    """Until the result is shown, whatever a plugin, a library or a worker prints goes to stderr."""
    kept = os.dup(1)
    _diversion.callback(os.close, kept)
    _diversion.callback(os.dup2, kept, 1)
    _diversion.callback(sys.stdout.flush)
    os.dup2(2, 1)
    return _diversion


def say(text: str) -> None:
    """Names come from files, and must not steer the terminal."""
    print("".join(repr(c)[1:-1] if unicodedata.category(c)[0] == "C" and c != "\n" else c for c in text), flush=True)


def show(facts: object, lines: Iterable[str], as_json: bool) -> None:
    """A command's result: its facts for a program, or its lines for a person."""
    if not as_json:
        say("\n".join(lines))
        return
    without_nan = json.loads(json.dumps(facts, default=_plain), parse_constant=lambda _: None)
    _diversion.close()
    print(json.dumps(without_nan, indent=2), flush=True)


def _plain(value: Any) -> object:
    return str(value) if isinstance(value, Path) else asdict(value)


def shown(path: Path) -> str:
    """A path as the user would type it from here."""
    path = path.absolute()
    return shlex.quote(os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path))


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    with (_bar if sys.stderr.isatty() else _lines)(title, total) as advance:
        yield advance


@contextmanager
def _bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    text, remaining = TextColumn("{task.description}", markup=False), TimeRemainingColumn(elapsed_when_finished=True)
    # No refresh thread: workers are forked while the bar is up.
    with Progress(
        text, BarColumn(), MofNCompleteColumn(), remaining, console=Console(stderr=True), auto_refresh=False
    ) as bar:
        task, drawn = bar.add_task(title, total=total), 0.0

        def advance(count: int) -> None:
            nonlocal drawn
            bar.advance(task, count)
            if time.monotonic() - drawn > 0.1:
                bar.refresh()
                drawn = time.monotonic()

        yield advance


@contextmanager
def _lines(title: str, total: int) -> Iterator[Callable[[int], None]]:
    done, reported, printed = 0, -1, time.monotonic()

    def report() -> None:
        nonlocal reported
        if done != reported:
            print(f"{title}: {done:,} of {total:,}", file=sys.stderr, flush=True)
        reported = done

    def advance(count: int) -> None:
        nonlocal done, printed
        done += count
        if time.monotonic() - printed > 10:
            report()
            printed = time.monotonic()

    report()
    yield advance
    report()
