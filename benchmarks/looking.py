"""Time previews, and the making and opening of reports.

    python benchmarks/looking.py [--preview 'RECIPE --set KEY=VALUE']... [--report DATASET]... [--rounds N]

A first, untimed preview fits whatever is not cached. A page has opened when its first pictures are decoded and
painted, in a new tab of a running headless Chromium.
"""

import argparse
import resource
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from platformdirs import user_cache_path
from playwright.sync_api import Browser, sync_playwright

from synthgen.store.project import Project

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PAINTED = """async () => {
    await Promise.all([...document.images].map((image) => image.decode()));
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
}"""


def synthgen(*words: str) -> tuple[float, float]:
    """Seconds on the clock, and of CPU time."""
    started, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(["synthgen", *words], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def afresh(recipe: Path, run: Callable[[], tuple[float, float]]) -> tuple[float, float]:
    """Without the signs that an earlier preview kept."""
    project = Project.find(recipe)
    kept = project.scratch("previewed") if project else user_cache_path("synthgen") / "previewed"
    shutil.rmtree(kept, ignore_errors=True)
    return run()


def opening(browser: Browser, file: Path) -> tuple[float]:
    with browser.new_page(offline=True) as page:
        started = time.monotonic()
        page.goto(file.as_uri())
        page.evaluate(PAINTED)
        return (time.monotonic() - started,)


def row(title: str, run: Callable[[], tuple[float, ...]], rounds: int) -> None:
    columns = zip(*(run() for _ in range(rounds)), strict=True)
    cells = [f"{statistics.median(own):.2f} ({min(own):.2f} to {max(own):.2f})" for own in columns]
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preview", action="append", default=[])
    parser.add_argument("--report", action="append", default=[])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| | Seconds | CPU seconds |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for words in map(shlex.split, arguments.preview):
            (run := partial(synthgen, "preview", *words, "--out", scratch))()
            row(f"Preview of {Path(words[0]).stem}", partial(afresh, Path(words[0]), run), arguments.rounds)
            row("The same again", run, arguments.rounds)
        for dataset in arguments.report:
            file = Path(scratch, "report.html")
            row(f"Report of {dataset}", partial(synthgen, "report", dataset, "--out", str(file)), arguments.rounds)
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
                row(
                    f"Opening its {file.stat().st_size / 1e6:.1f} MB", partial(opening, browser, file), arguments.rounds
                )


if __name__ == "__main__":
    main()
