"""Results as Markdown tables, and those into docs/speed.md."""

import re
from collections.abc import Mapping
from pathlib import Path

from benchmarks.rows import SIZES, Row
from benchmarks.timing import OURS, Result

PAGE = Path(__file__).parents[1] / "docs" / "speed.md"
_TIE = 0.95  # a ratio between this and 1 is within a quiet machine's noise

Results = Mapping[Row, Result]


def duration(seconds: float) -> str:
    factor, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{_rounded(seconds * factor)} {unit}"


def _rounded(value: float) -> str:
    return f"{value:,.{0 if value >= 20 else 1 if value >= 0.995 else 2}f}"


def _speed(result: Result) -> str:
    return ("**{}x**" if result.speed < _TIE else "{}x").format(_rounded(result.speed))


def table(results: Results, conditions: str) -> str:
    lines = _by_size(results) if any(row.size for row in results) else _side_by_side(results)
    head, *body = (f"| {' | '.join(cells)} |" for cells in lines)
    return "\n".join([head, "|---" * len(lines[0]) + "|", *body, "", f"{_losses(results)} {conditions}"])


def _by_size(results: Results) -> list[list[str]]:
    found = {(row.title, row.size): result for row, result in results.items()}
    lines: list[list[str]] = [["", *(cell for size in SIZES for cell in (size.title(), "Speed", "Against"))]]
    for title in dict.fromkeys(row.title for row in results):
        lines.append(cells := [title])
        for result in (found.get((title, size)) for size in SIZES):
            cells += [duration(result.seconds(OURS)), _speed(result), result.peer] if result else [""] * 3
    return lines


def _side_by_side(results: Results) -> list[list[str]]:
    return [["", OURS, "Against", "Its time", "Speed"]] + [
        [row.title, _cost(result, OURS), result.peer, _cost(result, result.peer), _speed(result)]
        for row, result in results.items()
    ]


def _cost(result: Result, side: str) -> str:
    """With memory comes the range: those rows are long enough for both to mean something."""
    runs, text = result.runs[side], duration(result.seconds(side))
    if not (memory := max(run.megabytes for run in runs)):
        return text
    seconds = sorted(run.seconds for run in runs)
    return text + f" ({seconds[0]:.1f} to {seconds[-1]:.1f})" * (len(runs) > 1) + f", {memory:,.0f} MB"


def _losses(results: Results) -> str:
    lost = sorted((row for row in results if results[row].speed < _TIE), key=lambda row: results[row].speed)
    names = "; ".join(dict.fromkeys(row.title for row in lost))
    return f"We lose {len(lost)} of {len(results)}, worst first: {names}." if lost else "We lose none."


def write(group: str, text: str) -> None:
    """Replaces what lies between the group's markers."""
    start, end = f"<!-- {group} -->\n", f"<!-- /{group} -->"
    page, found = re.subn(f"{start}.*?{end}", lambda _: f"{start}{text}\n{end}", PAGE.read_text("utf-8"), flags=re.S)
    if found != 1:
        raise RuntimeError(f"{PAGE} should have one pair of markers for {group}.")
    PAGE.write_text(page, "utf-8")
