"""Replacing files, and progress in a pipe."""

import itertools

from synthgen.cli import output


def test_saving_a_recipe_keeps_its_mode(cli, write, make_folders):
    make_folders()
    path = write("r.yaml", "name: a\nsources: {it: {format: folders, path: photos}}\nsplits: {train: [{from: it}]}")
    path.chmod(0o600)
    cli("build", path, "--set", "seed=3", "--save")
    assert "seed: 3" in path.read_text() and path.stat().st_mode & 0o777 == 0o600


def test_piped_progress_prints_its_last_line_once(capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(output.time, "monotonic", itertools.count(step=60).__next__)
        with output.progress("Work", 2) as advance:
            advance(2)
    assert capsys.readouterr().err == "Work: 0 of 2\nWork: 2 of 2\n"
