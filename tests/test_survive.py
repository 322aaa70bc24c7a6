"""Builds that are stopped, run out of room, or meet another."""

import errno
import hashlib
import json
import os
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import psutil
import pytest
from PIL import Image

from synthgen.build import task
from synthgen.store.folder import STAGING
from synthgen.store.models import CHECKPOINT, ModelCache

RECIPE = """
    name: pets
    vars: {copies: 4, size: 6}
    sources:
      photos: {format: folders, path: photos}
    splits:
      train: [{from: photos, copies: "${copies}"}]
    output: {image: png, shard_size: "${size}"}
"""
LONG = ["--set=copies=1500", "--set=size=300"]


@pytest.fixture
def build(cli, make_folders, write):
    make_folders()
    write("r.yaml", RECIPE)
    return lambda *settings, out="out", code=0: cli("build", "r.yaml", "--out", out, *settings, code=code)


@pytest.fixture
def stopped(build, monkeypatch):
    """Builds, but fails in the middle of its third shard."""

    def run(*settings, error=KeyboardInterrupt, code=130):
        write_shard, calls = task.write_shard, iter([False, False, True])

        def failing(path, records):
            if next(calls):
                write_shard(path, [next(iter(records))])
                raise error
            return write_shard(path, records)

        with monkeypatch.context() as patch:
            patch.setattr(task, "write_shard", failing)
            return build(*settings, code=code)

    return run


def visible(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def started(*options, **variables):
    """A build of some length that has finished a shard."""
    command = ["synthgen", "build", "r.yaml", "--out", "out", *LONG, *options]
    environment = os.environ | variables
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, env=environment)
    while not list(Path("out", STAGING).glob("*/*.receipt")):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    return process


def test_a_build_goes_on_after_a_kill_ctrl_c_or_a_dead_worker(build, snapshot):
    build(*LONG, out="unbroken")
    for stop, code in [
        (lambda process: process.kill(), -9),
        (lambda process: os.killpg(process.pid, signal.SIGINT), 130),
        (lambda process: psutil.Process(process.pid).children()[0].kill(), 1),
    ]:
        build()
        previous = visible("out")
        with started("--workers=2") as process:
            stop(process)
            assert "Traceback" not in process.stderr.read() and process.wait() == code  # reading awaits the workers
        assert visible("out") == previous
        assert "that an earlier run had finished" in build(*LONG).out
        assert snapshot("out") == snapshot("unbroken")


def test_a_full_disk_is_explained_and_costs_one_shard(build, stopped, snapshot):
    build("--set=copies=1")
    previous = visible("out")
    error = stopped(error=OSError(errno.ENOSPC, "No space left on device"), code=1).err
    assert "out: No space left on device. The next run goes on" in error
    assert visible("out") == previous and not list(Path("out", STAGING).glob("*/.*"))
    assert "Kept 2 shards" in build().out
    build(out="unbroken")
    assert snapshot("out") == snapshot("unbroken")


@pytest.mark.parametrize("change", ["recipe", "source", "library", "shard", "receipt"])
def test_work_is_kept_only_if_nothing_has_changed(build, stopped, snapshot, monkeypatch, change):
    stopped()
    if change == "source":
        Image.new("RGB", (16, 16)).save("photos/cat/0.png")
    elif change == "library":
        monkeypatch.setattr("synthgen.build.writing.library_versions", lambda: {"numpy": "9"})
    elif change != "recipe":
        for path in Path("out", STAGING).glob("*/*.tar" if change == "shard" else "*/*.receipt"):
            path.write_bytes(path.read_bytes()[:-1] + b"x")
    settings = ["--set=seed=1"] * (change == "recipe")
    assert "Kept" not in build(*settings).out
    build(*settings, out="unbroken")
    assert snapshot("out") == snapshot("unbroken")


def test_git_ignores_a_first_build_that_was_stopped(stopped, project, shell):
    stopped()
    assert STAGING not in shell("git", "status", "--porcelain", "--untracked-files").out


@pytest.fixture
def moments(build, monkeypatch):
    """Builds, and returns a copy of the folder from before each change to a name: what a kill then would leave."""

    def run(*settings):
        copies = []

        def copying_first(change):
            def run_change(*arguments, **options):
                if copies[-1:] != [None]:
                    copies.append(None)
                    copies[-1] = shutil.copytree("out", Path(f"moment{len(copies)}"), symlinks=True)
                return change(*arguments, **options)

            return run_change

        with monkeypatch.context() as patch:
            for name in ("replace", "link", "symlink", "unlink", "rmdir"):
                patch.setattr(os, name, copying_first(getattr(os, name)))
            build(*settings)
        return copies

    return run


@pytest.mark.parametrize(("before", "after"), [(3, 2), (1, 2)])
def test_at_every_moment_the_folder_holds_one_whole_version(build, moments, snapshot, before, after):
    build(f"--set=copies={before}")
    Path("out/notes.txt").write_text("mine")
    old = visible("out")
    copies = moments(f"--set=copies={after}")
    new = snapshot("out")
    shown = [visible(copy) for copy in copies]
    assert shown == [old] * shown.count(old) + [new] * shown.count(new) and old in shown and new in shown
    for copy in copies:
        build(f"--set=copies={after}", out=copy)
        assert snapshot(copy) == new and not any(path.is_symlink() for path in copy.iterdir())


def test_a_file_system_without_links_still_gets_the_new_version(build, snapshot, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    build("--set=copies=5")
    monkeypatch.setattr(os, "link", refuse)
    build()
    for shard in json.loads(Path("out/index.json").read_text())["shards"]:
        assert hashlib.sha256(Path("out", shard["file"]).read_bytes()).hexdigest() == shard["sha256"]
    assert len(snapshot("out")) == 6


@pytest.mark.parametrize("name", ["README.md", "pets-my-backup.tar"])
def test_a_file_saved_during_a_build_stays(build, monkeypatch, name):
    write_shard = task.write_shard
    with monkeypatch.context() as patch:
        patch.setattr(
            task, "write_shard", lambda *given: (Path("out", name).write_text("mine"), write_shard(*given))[1]
        )
        assert name in build(code=2).err
    assert name in build(code=2).err and visible("out") == {name: b"mine"}
    Path("out", name).unlink()
    assert "up to date" in build().out


def test_a_link_in_place_of_the_staging_folder_is_not_followed(build, write):
    write("mine/notes.txt", "mine")
    Path("out").mkdir()
    Path("out", STAGING).symlink_to("../mine")
    assert STAGING in build(code=2).err
    assert visible("mine") == {"notes.txt": b"mine"}


def test_a_build_with_another_temporary_folder_is_also_kept_out(build, snapshot, tmp_path):
    with started("--workers=1", TMPDIR=str(tmp_path)) as first:
        first.send_signal(signal.SIGSTOP)
        try:
            assert "Another synthgen" in build(code=1).err
        finally:
            first.send_signal(signal.SIGCONT)
        assert first.wait() == 0
    assert "up to date" in build(*LONG).out


def test_two_builds_that_need_one_model_fit_it_once(here):
    fits = []

    def fit(folder):
        fits.append(folder)
        time.sleep(0.2)
        (folder / "weights").write_text("fitted")

    found = []
    get = lambda: found.append(ModelCache(here, None, False).get("gan", "a" * 64, fit))  # noqa: E731
    threads = [threading.Thread(target=get) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(fits) == 1 and found == fits * 2


def test_what_a_killed_fit_left_is_no_part_of_the_model(here):
    def fit(folder):
        (folder / "weights").write_text("fitted")

    whole = ModelCache(here / "whole", None, False).get("gan", "a" * 64, fit)
    (killed := here / "killed" / whole.name).mkdir(parents=True)
    for name in (CHECKPOINT, f".{CHECKPOINT}", ".receipt.json.123"):
        (killed / name).write_text("half")
    assert visible(ModelCache(killed.parent, None, False).get("gan", "a" * 64, fit)) == visible(whole)
