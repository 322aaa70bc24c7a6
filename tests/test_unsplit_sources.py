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


@pytest.mark.parametrize("split", ["unlabelled", "dusk"])
def test_footage_may_repeat_training_frames_and_no_test_frame(write, cli, split):
    for number in range(3):
        save(f"photos/cat/{number}.png", scene(number))
        save(f"exam/cat/{number}.png", scene(10 + number))
    save("footage/train.jpg", degraded(scene(0)))
    text = f"""
        name: demo
        sources:
          photos: {{format: folders, path: photos}}
          exam: {{format: folders, path: exam}}
          footage: {{format: images, path: footage}}
        splits: {{train: [{{from: photos}}], {split}: [{{from: footage}}], test: [{{from: exam}}]}}
    """
    cli("build", write("r.yaml", text))
    save("footage/test.jpg", degraded(scene(11)))
    error = cli("build", "r.yaml", code=2).err
    assert f"1.png (split 'test') is a near-duplicate of {Path.cwd()}/footage/test.jpg (split '{split}')" in error


def test_footage_that_a_generator_only_learns_from_may_hold_no_test_frame(write, cli, make_masks):
    make_masks()
    save("exam/cat/0.png", scene(0))
    save("footage/0.jpg", degraded(scene(0)))
    text = """
        name: demo
        sources:
          streets: {format: masks, path: streets}
          exam: {format: folders, path: exam}
          footage: {format: images, path: footage}
        generators: {dusk: {type: hallucinate, from: streets, target: footage}}
        splits: {train: [{from: dusk}], test: [{from: exam}]}
    """
    assert "footage/0.jpg (split 'train'), which would leak" in cli("build", write("r.yaml", text), code=2).err


def test_a_split_photo_that_the_unlabelled_split_also_has_is_trained_on(write, cli, read_samples):
    for number in range(210):  # enough for workers to decode them
        save(f"photos/cat/{number}.png", scene(number))
    save("footage/0.png", scene(0))
    text = """
        name: demo
        sources:
          photos: {format: folders, path: photos, split: {train: 0.1, test: 0.9}}
          footage: {format: images, path: footage}
        splits: {train: [{from: photos}], unlabelled: [{from: footage}], test: [{from: photos}]}
    """
    cli("build", write("r.yaml", text), "--out", "out", "--workers", 2)
    assert "cat/0.png" in {sample["json"]["source"] for sample in read_samples("out", "train")}
    cli("verify", "out", "--workers", 1)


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
