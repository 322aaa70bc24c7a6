"""What a build finds among sources that it does not split itself."""

import shutil
from pathlib import Path

import pytest
from split_fixtures import degraded, save, scene


@pytest.mark.parametrize("split", ["test", "val", "night"])
def test_a_held_out_source_may_hold_no_near_duplicate_of_another(write, cli, split):
    for number in range(3):
        save(f"photos/cat/{number}.png", scene(number))
        save(f"exam/cat/{number}.png", scene(10 + number))
    sources = "{photos: {format: folders, path: photos}, exam: {format: folders, path: exam}}"
    write("r.yaml", f"name: demo\nsources: {sources}\nsplits: {{train: [{{from: photos}}], {split}: [{{from: exam}}]}}")
    assert "held-out images" in cli("build", "r.yaml").err
    assert "held-out images" not in cli("build", "r.yaml").err
    save("exam/cat/small.jpg", degraded(scene(1)))
    error = cli("build", "r.yaml", code=2).err
    assert f"exam/cat/small.jpg (split '{split}') is a near-duplicate of {Path.cwd()}/photos/cat/1.png" in error
    cli("build", "r.yaml", "--set", "sources.exam.exclude=[cat/small.jpg]")
    cli("build", "r.yaml", "--set", "sources.exam.format=images")


def test_an_own_split_without_a_share_is_kept_and_skews_no_share(write, make_folders, cli, read_index):
    make_folders("photos/train", ["cat"], each=10)
    make_folders("photos/val", ["dog"], each=30)
    source = "{format: folders, path: photos, split: {train: 0.8, test: 0.2}}"
    splits = "{train: [{from: s}], val: [{from: s}], test: [{from: s}]}"
    cli("build", write("r.yaml", f"name: r\nsources: {{s: {source}}}\nsplits: {splits}"), "--out", "out")
    index = read_index("out")
    assert {name: split["count"] for name, split in index["splits"].items()} == {"train": 8, "val": 30, "test": 2}
    assert index["notes"] == []


def test_without_a_split_a_copy_in_two_classes_and_an_empty_class_are_named(write, make_folders, cli, read_index):
    make_folders()
    shutil.copy("photos/cat/0.png", "photos/dog/stray.png")
    Path("photos/fox").mkdir()
    write("r.yaml", "name: r\nsources: {s: {format: folders, path: photos}}\nsplits: {train: [{from: s}]}")
    assert "No sample shows fox." in cli("build", "r.yaml", "--out", "out").out
    (note,) = read_index("out")["notes"]
    assert note.startswith("s: dog/stray.png is the same image as cat/0.png, in another class.")
