"""The speed table has a row for everything that synthgen offers, and counts fairly."""

import itertools
import re
import sys

import pytest
import typer

import synthgen
from benchmarks import page
from benchmarks.rows import ON_REQUEST, USUAL, Row, rows_of
from benchmarks.timing import OURS, Command, Result, Run, measure
from synthgen.augment.catalogue import OPERATIONS
from synthgen.cli.main import app
from synthgen.export.formats import Format
from synthgen.registry import FORMATS, GENERATORS

OFFERED = {
    "sources": set(FORMATS),
    "generators": set(GENERATORS),
    "augmentations": set(OPERATIONS),
    "exports": set(Format),
    "commands": set(typer.main.get_command(app).commands) - {"export"} | {"--help"},
    "api": {name for name in synthgen.__all__ if name.islower()} - {"collate"},  # which every load row calls
}


@pytest.mark.parametrize("group", OFFERED)
def test_every_kind_has_a_row(group):
    assert {re.split("[ ,]", row.title)[0] for row in rows_of(group)} == OFFERED[group]


def test_a_table_names_the_fastest_peer_and_the_losses_in_place(tmp_path, monkeypatch):
    def result(ours, *peers):
        return Result({OURS: [Run(ours), Run(ours), Run(99)]} | {f"peer {time}": [Run(time)] for time in peers})

    before = page.PAGE.read_text(encoding="utf-8")
    monkeypatch.setattr(page, "PAGE", tmp_path / "speed.md")
    page.PAGE.write_text(before, encoding="utf-8")
    results = {Row("won", None): result(1, 5, 3), Row("lost", None): result(4, 2, 8), Row("worst", None): result(9, 1)}
    for group in (*USUAL, *ON_REQUEST):
        page.write(group, page.table(results, "Wall time."))
    after = page.PAGE.read_text(encoding="utf-8")
    assert "| won | 1.0 s | peer 3 | 3.0 s | 3.0x |\n| lost | 4.0 s | peer 2 | 2.0 s | **0.50x** |" in after
    assert after.count("We lose 2 of 3, worst first: worst; lost.") == len(USUAL + ON_REQUEST)
    assert re.findall("(?m)^#.*", after) == re.findall("(?m)^#.*", before)


def test_sides_that_do_different_work_are_refused():
    def making(*names):
        return Command([[sys.executable, "-c", f"for name in {names}: open(name, 'x')"]], makes="*.jpg")

    clock = itertools.count().__next__
    assert measure({OURS: making("a.jpg"), "peer": making("b.jpg")}, 2, clock).speed == 1
    with pytest.raises(RuntimeError, match="different work"):
        measure({OURS: making("a.jpg"), "peer": making("a.jpg", "b.jpg")}, 1, clock)
