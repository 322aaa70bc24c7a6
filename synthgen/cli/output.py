"""Printing: bars on a terminal, plain lines in a pipe."""

import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def say(text: str) -> None:
    print(text, flush=True)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def printable(text: str) -> str:
    """For names that come from files, and must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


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
