"""What synthgen build writes, and what it leaves alone."""

import hashlib
import json
import os
import pty
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from synthgen.store.folder import STAGING, exclusive

PETS = """\
name: pets
vars: {copies: 1}
sources:
  photos: {format: folders, path: photos}
splits:
  train: [{from: photos, copies: "${copies}"}]
output: {image: png}
"""
MIXED = """\
name: mixed
sources:
  photos: {format: folders, path: photos}
  streets: {format: masks, path: streets, classes: streets/classes.txt}
generators:
  rendered: {type: render_signs, artwork: artwork, size: 32}
augmentations:
  camera:
    - RandomAffine: {degrees: 10, p: 1}
    - RandomGaussianNoise: {std: 0.02, p: 0.5}
splits:
  train: [{from: photos, copies: 10, augment: camera}, {from: rendered, count: 20}]
  scenes: [{from: streets, copies: 12, augment: camera}]
output: {shard_size: 40}
"""


@pytest.fixture(autouse=True)
def _pets(make_folders, write):
    make_folders()
    write("r.yaml", PETS)


@pytest.fixture
def build(cli):
    def run(*settings, code=0, out="out"):
        return cli("build", "r.yaml", "--out", out, *(f"--set={setting}" for setting in settings), code=code)

    return run


def test_samples_keep_their_pixels_and_mapped_classes(build, make_folders, read_samples, read_index):
    make_folders(classes=("ant", "puma"))
    build("sources.photos.class_map={ant: null, puma: cat, dog: hound}")
    assert read_index("out")["classes"] == ["cat", "hound"]
    samples = read_samples("out")
    assert len({sample["json"]["source"] for sample in samples}) == len(samples) == 9
    for sample in samples:
        source = sample["json"]["source"]
        assert np.array_equal(sample["png"], Image.open(f"photos/{source}"))
        assert (sample["cls"], sample["json"]["class"]) == ((1, "hound") if "dog" in source else (0, "cat"))
        assert sample["json"]["stream"] == "photos"


def test_masks_follow_the_class_map_and_the_recipe_s_ids(build, make_masks, read_samples):
    make_masks(classes=("road", "car", "bus", "sky"))
    source = "{format: masks, path: streets, classes: streets/classes.txt, class_map: {bus: car, sky: null}}"
    build(f"sources.photos={source}", "classes=[person, car, road]")
    samples = read_samples("out")
    assert len(samples) == 4
    for sample in samples:
        assert np.array_equal(sample["mask.png"], np.array([2, 1, 1, 255])[sample["png"][..., 0]])


def test_the_index_describes_the_shards(build, read_index, read_samples):
    build("copies=5", "output.shard_size=8")
    index = read_index("out")
    assert index["format_version"] == 1
    assert [shard["file"] for shard in index["shards"]] == [f"pets-train-00000{n}.tar" for n in range(4)]
    assert {p.name for p in Path("out").iterdir()} == {"README.md", "index.json", *(s["file"] for s in index["shards"])}
    for shard in index["shards"]:
        assert shard["sha256"] == hashlib.sha256(Path("out", shard["file"]).read_bytes()).hexdigest()
    keys = {sample["__key__"] for sample in read_samples("out")}
    assert sum(shard["count"] for shard in index["shards"]) == len(keys) == 30
    assert index["splits"]["train"]["classes"] == {"cat": 15, "dog": 15}


def test_a_shard_too_large_for_memory_has_the_same_bytes(build, cli, read_index, snapshot, monkeypatch):
    build("copies=5")
    monkeypatch.setattr("synthgen.build.spool._MEMORY_BYTES", 20_000)
    cli("build", "r.yaml", "--set", "copies=5", "--out", "again", "--workers", "1")
    assert read_index("again")["shards"][0]["bytes"] > 40_000
    assert snapshot("again") == snapshot("out")


def test_a_dataset_does_not_depend_on_where_it_was_built(build, cli, here, snapshot, tmp_path, monkeypatch):
    build(f"sources.photos.path={here / 'photos'}")
    first = snapshot("out")
    assert not any(os.fsencode(tmp_path) in content for content in first.values())
    monkeypatch.chdir(tmp_path)
    here.rename("moved")
    cli("build", "moved/r.yaml", "--out", "again")
    assert snapshot("again") == first


def test_names_stay_text_in_the_card(build, read_index):
    name = "<b>a|b</b> [c](d) *e*\n# ženklas ```"
    build(f"sources.photos.class_map.cat={json.dumps(name, ensure_ascii=False)}")
    assert read_index("out")["classes"][0] == name
    prose, _, recipe = Path("out/README.md").read_text(encoding="utf-8").partition("Paths are cut to their last name.")
    [row] = [line for line in prose.splitlines() if "ženklas" in line]
    assert row.count("|") == 4 and not set("<[*`") & set(row)
    assert all(line.startswith("    ") for line in recipe.splitlines() if line)


def test_any_number_of_workers_writes_the_same_bytes(cli, shell, write, make_masks, artwork, snapshot):
    import torch  # noqa: F401 (once it is imported, workers are spawned and not forked)

    make_masks()
    write("r.yaml", MIXED)
    cli("build", "r.yaml", "--out", "one", "--workers", 1)
    shell("synthgen", "build", "r.yaml", "--out", "forked", "--workers", 3)
    cli("build", "r.yaml", "--out", "spawned", "--workers", 2)
    assert len(snapshot("one")) == 6
    assert snapshot("one") == snapshot("forked") == snapshot("spawned")


def test_the_seed_changes_the_order(build, read_samples):
    build("copies=5")
    build("copies=5", "seed=1", out="other")
    first, second = ([sample["json"]["source"] for sample in read_samples(out)] for out in ("out", "other"))
    assert first != second and sorted(first) == sorted(second)


def test_any_stretch_looks_like_the_whole_split(build, make_folders, read_samples):
    make_folders("many", classes="abcd", each=50, size=(2, 2))
    entries = "[{from: many, copies: 8}, {from: photos, count: 400}]"
    build("sources.many={format: folders, path: many}", f"splits.train={entries}")
    names = [sample["json"]["class"] for sample in read_samples("out")]
    assert len(names) == 2000
    for start in range(0, 1800, 100):
        counts = Counter(names[start : start + 300])
        assert all(30 <= counts[name] <= 90 for name in "abcd") and 30 <= counts["cat"] + counts["dog"] <= 90


def test_an_unchanged_rebuild_writes_nothing(build):
    def stamps():
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path("out").iterdir()}

    build()
    before = stamps()
    Path("r.yaml").write_text(f"# Only a comment.\n{PETS}")
    assert "up to date" in build().out
    assert stamps() == before


def test_a_changed_image_is_rebuilt(build, read_samples):
    build()
    Image.new("RGB", (5, 5)).save("photos/cat/0.png")
    build()
    assert (5, 5, 3) in [sample["png"].shape for sample in read_samples("out")]


@pytest.mark.parametrize("name", ["pets-train-000000.tar", "README.md"])
def test_a_missing_file_is_rebuilt(build, snapshot, name):
    build()
    good = snapshot("out")
    Path("out", name).unlink()
    build()
    assert snapshot("out") == good


@pytest.mark.parametrize("name", ["pets-train-000000.tar", "pets-train-000007.tar", "index.json"])
def test_a_damaged_or_stray_file_is_not_versioned(cli, project, snapshot, name):
    cli("build", "r.yaml")
    good = snapshot("stores/datasets/pets")
    Path("stores/datasets/pets", name).write_bytes(b"damaged")
    cli("build", "r.yaml")
    assert snapshot("stores/datasets/pets") == good


def test_a_smaller_version_leaves_no_old_shard(build, read_samples):
    build("copies=5", "output.shard_size=4")
    Path("out/notes.txt").write_text("mine")
    build()
    assert len(read_samples("out")) == 6 and Path("out/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("workers", [1, 2])
def test_a_corrupt_image_is_named_and_nothing_is_overwritten(build, shell, snapshot, workers):
    build()
    good = snapshot("out")
    Path("photos/dog/1.png").write_bytes(Path("photos/dog/1.png").read_bytes()[:200])
    command = ["synthgen", "build", "r.yaml", "--set", "output.shard_size=2", "--workers", workers, "--out"]
    error = shell(*command, "out", code=2).err
    assert "photos/dog/1.png" in error and "Traceback" not in error
    assert snapshot("out") == good and not Path("out", STAGING).exists()
    build(out="fresh", code=2)
    assert not Path("fresh").exists()


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_build_loses_nothing(build, snapshot, stop, code):
    build()
    good = snapshot("out")
    settings = ["--set", "copies=50000", "--set", "output.shard_size=300"]
    command = ["synthgen", "build", "r.yaml", "--out", "out", "--workers", "1", *settings]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(Path("out", STAGING).glob("*/*.tar")):
            time.sleep(0.02)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read() and process.wait() == code
    assert "up to date" in build().out
    assert snapshot("out") == good


def test_an_interrupted_move_is_finished(build, snapshot):
    build("copies=5", "output.shard_size=4")
    build("copies=2", out="new")
    expected = snapshot("new")
    Path("new/README.md").replace("out/README.md")
    Path("new").rename(Path("out", STAGING))
    assert "up to date" in build("copies=2").out
    assert snapshot("out") == expected


@pytest.mark.parametrize("name", ["README.md", "index.json", "pets-train-000000.tar"])
def test_out_keeps_other_people_s_files(build, write, snapshot, name):
    write(f"out/{name}", "mine")
    assert name in build(code=2).err
    assert snapshot("out") == {name: b"mine"}


def test_out_keeps_another_dataset(build, snapshot):
    build()
    before = snapshot("out")
    assert "holds the dataset 'pets'" in build("name=zoo", code=2).err
    assert snapshot("out") == before


def test_a_newer_format_is_not_overwritten(build, write):
    write("out/index.json", '{"format_version": 99}')
    assert "Upgrade synthgen" in build(code=2).err


@pytest.mark.parametrize(
    ("out", "words"),
    [
        ("r.yaml", "is a file"),
        ("r.yaml/out", "is a file"),
        ("photos/out", "recipe reads"),
        ("stores/x", "DVC versions"),
    ],
)
def test_a_bad_out_is_refused(build, project, out, words):
    assert words in build(out=out, code=2).err


def test_a_dataset_is_never_written_into_its_own_source(cli, write):
    write("r.yaml", PETS.replace("path: photos", "path: ."))
    assert "would lie inside" in cli("build", "r.yaml", code=2).err
    assert not Path("stores").exists()


def test_two_builds_cannot_share_a_folder(build):
    with exclusive(Path("out")):
        assert "Another synthgen" in build(code=1).err


def test_an_unusable_device_is_refused(cli):
    assert "--device cuda:99" in cli("build", "r.yaml", "--device", "cuda:99", code=2).err


def test_a_recipe_outside_any_project_builds_unversioned(cli, read_samples):
    result = cli("build", "r.yaml")
    assert "not versioned" in result.out and "synthgen init ." in result.out
    assert len(read_samples("stores/datasets/pets")) == 6 and not Path("dvc.yaml").exists()


def test_progress_is_plain_in_a_pipe_and_a_bar_on_a_terminal(build):
    result = build()
    assert "Writing shards: 6 of 6" in result.err and "\x1b" not in result.out + result.err
    assert "2 classes, 1 shard," in result.out and "Next" in result.out
    screen, terminal = pty.openpty()
    command = ["synthgen", "build", "r.yaml", "--out", "again"]
    subprocess.run(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    drawn = os.read(screen, 1 << 16).decode()
    os.close(screen), os.close(terminal)
    assert "\x1b" in drawn and "Writing shards" in drawn
