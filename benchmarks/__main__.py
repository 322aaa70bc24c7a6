"""python -m benchmarks DATA"""

import compileall
import gc
import json
import os
import re
import sys
import tempfile
import time
import traceback
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_cache_path
from threadpoolctl import threadpool_limits

import synthgen
from benchmarks import page
from benchmarks.inputs import Inputs
from benchmarks.rows import ON_REQUEST, USUAL, Row, rows_of
from benchmarks.timing import OURS, Clock, Result, cpu_clock, measure
from synthgen.build.executor import tune_process


def main(
    data: Annotated[Path, typer.Argument(exists=True, resolve_path=True, help="Holds scenes/ and signs/.")],
    groups: Annotated[
        list[str] | None,
        typer.Option("--group", show_default=", ".join(USUAL), help=f"Repeatable. Also {' and '.join(ON_REQUEST)}."),
    ] = None,
    only: Annotated[str, typer.Option(metavar="REGEX", help="Time the rows in which it finds 'TITLE SIZE'.")] = "",
    rounds: Annotated[int, typer.Option(min=1)] = 3,
    cpu: Annotated[bool, typer.Option("--cpu", help="Count CPU time, for a machine that other work shares.")] = False,
    datum: Annotated[str, typer.Option(help="Datumaro's command, from an environment of its own.")] = "datum",
    yardstick: Annotated[
        Path | None, typer.Option(resolve_path=True, show_default="beside DATA", help="Holds peer.py and its recipes.")
    ] = None,
    json_file: Annotated[Path | None, typer.Option("--json", help="Save every side's every run here.")] = None,
    write: Annotated[bool, typer.Option("--write", help="Put the groups' tables into docs/speed.md.")] = False,
) -> None:
    """Time every source, generator, augmentation, exporter and command against its peers, and print the tables."""
    if unknown := set(groups or ()) - {*USUAL, *ON_REQUEST}:
        raise typer.BadParameter(f"there is no group {unknown.pop()}.")
    if write and only:
        raise typer.BadParameter("--write takes whole groups, so it does not go with --only.")
    clock, kind = (cpu_clock, "CPU time") if cpu else (time.perf_counter, "Wall time")
    conditions = f"{kind}, {f'median of {rounds} rounds' if rounds > 1 else 'one round'}."
    saved, failures = [], 0
    with tempfile.TemporaryDirectory() as scratch:
        _prepare(Path(scratch))
        program = Path(datum).absolute() if os.sep in datum else datum
        inputs = Inputs(data, yardstick or data.with_name("yardstick"), program, Path(scratch))
        for group in groups or USUAL:
            rows = [row for row in rows_of(group) if re.search(only, f"{row.title} {row.size}")]
            results = {row: result for row in rows if (result := _time(row, inputs, rounds, clock))}
            failures += len(rows) - len(results)
            saved += [{"group": group, "row": row.title, "size": row.size} | asdict(r) for row, r in results.items()]
            if results:
                print(f"## {group}\n\n{(table := page.table(results, conditions))}\n", flush=True)
                if write and len(results) == len(rows):
                    page.write(group, table)
    if json_file:
        json_file.write_text(json.dumps(saved, indent=1))
    if failures:
        sys.exit(f"{failures} row(s) failed, and their groups were not written.")


def _prepare(scratch: Path) -> None:
    """Keeps out the user's caches and settings, and compiles synthgen as installing it would."""
    os.environ.setdefault("HF_HOME", str(user_cache_path("huggingface")))  # but for the DCGAN's judge
    (scratch / "config").write_text("[core]\ncheck_update = false\nanalytics = false\n")
    os.environ.update(DVC_GLOBAL_CONFIG_DIR=str(scratch), GIT_CONFIG_GLOBAL=os.devnull)
    os.environ.update(dict.fromkeys(("XDG_CACHE_HOME", "DVC_SITE_CACHE_DIR"), str(scratch / "cache")))
    for role in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{role}_NAME": "Benchmark", f"GIT_{role}_EMAIL": "benchmark@example.org"})
    compileall.compile_dir(Path(synthgen.__file__).parent, quiet=1)


def _time(row: Row, inputs: Inputs, rounds: int, clock: Clock) -> Result | None:
    """A row that fails does not cost the others their run."""
    started = clock()
    try:
        sides = row.sides(inputs)
        tune_process()  # one thread and the same allocator for every side that runs in this process
        gc.freeze()  # or a collection of all that torch has imported would fall on one side
        with threadpool_limits(1):
            result = measure(sides, rounds, clock)
    except Exception:
        print(f"{row.title} {row.size} failed:\n{traceback.format_exc(-2)}", file=sys.stderr)
        return None
    times = ", ".join(f"{side} {page.duration(result.seconds(side))}" for side in (OURS, result.peer))
    print(f"[{clock() - started:5.1f} s] {row.title} {row.size}: {result.speed:.2f}x ({times})", file=sys.stderr)
    return result


typer.run(main)
