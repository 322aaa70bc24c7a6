"""An export replaces only its own files, and only once it is complete."""

import errno
import json
from pathlib import Path

import pytest
from output_fixtures import picture, store, streets

from synthgen.encoding import encode_image
from synthgen.export.yolo import Yolo
from synthgen.store.folder import exclusive


@pytest.fixture
def export(cli):
    store(streets())
    return lambda to, out="out", code=0: cli("export", "data", "--to", to, "--out", out, code=code)


def test_an_earlier_export_is_replaced_whole_and_hidden_files_stay(export, write, snapshot):
    export("voc")
    write("out/.gitignore", "*")
    export("yolo")
    export("yolo", "fresh/deep")
    assert snapshot("out") == snapshot("fresh/deep") | {".gitignore": b"*"}
    assert not Path("out/VOCdevkit").exists()


@pytest.mark.parametrize(
    ("earlier", "name", "message"),
    [
        (False, "README.txt", "is not part of an export"),
        (True, "notes.txt", "is not part of an export"),
        (True, "labels/train/mine.txt", "is not part of an export"),
        (True, "labels/.hidden", "is not part of an export"),
        (True, "labels/train/train-000000002.txt", "has changed since it was exported"),
    ],
)
def test_a_users_file_or_correction_stays(export, write, snapshot, earlier, name, message):
    if earlier:
        export("yolo")
    write(f"out/{name}", "0 0.5 0.5 0.1 0.1")
    before = snapshot("out")
    assert f"out/{name} {message}" in export("yolo", code=2).err
    assert snapshot("out") == before


def test_a_link_in_an_export_is_not_followed(export, snapshot):
    export("yolo")
    Path("out/images").rename("elsewhere")
    Path("out/images").symlink_to("../elsewhere")
    assert "out/images is not part of an export" in export("yolo", code=2).err
    assert len(snapshot("elsewhere")) == 5


def test_a_file_the_dataset_and_a_busy_folder_are_refused(export, write, snapshot):
    before = snapshot("data")
    assert "is a file" in export("yolo", write("file", "mine") / "out", code=2).err
    assert "inside the dataset" in export("yolo", "data/yolo", code=2).err
    assert "is not part of an export" in export("yolo", ".", code=2).err
    with exclusive(Path("out")):
        assert "Another synthgen is writing" in export("yolo", code=1).err
    assert snapshot("data") == before and not Path("out").exists()


def disk_full(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_failure_leaves_the_earlier_export_or_nothing(export, monkeypatch, snapshot):
    export("coco")
    before = snapshot("out")
    monkeypatch.setattr(Yolo, "finish", disk_full)
    assert "No space left" in export("yolo", code=1).err
    export("yolo", "new/deep", code=1)
    assert snapshot("out") == before and not Path("new").exists()


@pytest.mark.parametrize("failing", [0, 3, 6, 8])
def test_a_failure_while_moving_in_is_rolled_back(export, monkeypatch, snapshot, failing):
    export("coco")
    before, rename, turns = snapshot("out"), Path.rename, iter(range(99))
    monkeypatch.setattr(Path, "rename", lambda *paths: (disk_full if next(turns) == failing else rename)(*paths))
    export("yolo", code=1)
    assert snapshot("out") == before


def test_what_a_killed_export_left_is_cleared(export, write, snapshot):
    write("out/.synthgen-exporting/new/images/half.jpg", "")
    export("yolo")
    export("yolo", "fresh")
    assert snapshot("out") | {".gitignore": b"*\n"} == snapshot("fresh")


@pytest.mark.parametrize(
    ("name", "part", "message"),
    [
        ("made-train-000002.tar", b"IDAT", "this shard is not the one"),
        ("made-val-000000.tar", b"IDAT", "this shard is not the one"),
        ("made-val-000000.tar", b'{"stream"', "the sample val-000000000 is damaged"),
    ],
)
def test_a_damaged_sample_is_not_handed_on(export, name, part, message):
    shard = Path("data", name)
    shard.write_bytes(shard.read_bytes().replace(part, part[::-1]))
    assert f"{name}: {message}" in export("yolo", code=2).err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("to", "member", "cause"),
    [
        ("coco", (b"instances.png", b"no picture"), "cannot be decoded"),
        ("coco", (b"instances.png", encode_image(picture(0), "png")), "in colour"),
        ("voc", (b"mask.png", b"no picture"), "cannot be decoded"),
        ("folders", (b"cls", b"99"), "class id"),
    ],
)
def test_a_sample_that_was_stored_wrong_is_named(cli, to, member, cause):
    error = cli("export", store(streets(), extra=[member]), "--to", to, code=2).err
    assert "train-000000000 is damaged" in error and cause in error


def test_an_index_without_a_splits_shards_is_named(export, read_index):
    index = read_index("data")
    index["shards"] = [shard for shard in index["shards"] if shard["split"] != "val"]
    Path("data/index.json").write_text(json.dumps(index))
    assert "index.json: damaged" in export("yolo", code=2).err


def test_git_ignores_a_folder_that_the_export_made_and_no_other(export, shell):
    shell("git", "init")
    Path("mine").mkdir()
    for out in ("out", "out", "mine"):
        export("yolo", out)
    assert shell("git", "status", "--porcelain").out.splitlines() == ["?? data/", "?? mine/"]
