import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from split_fixtures import degraded, save, scene

from synthgen.images import read_image
from synthgen.sources.likeness import copies_within, looks_of

STORE = Path("stores/splits/demo.json")


@pytest.fixture
def recipe(write):
    def write_recipe(options="", split="{train: 0.8, test: 0.2}", more="", sources=("photos",), kind="folders"):
        declared = "".join(f"  {n}: {{format: {kind}, path: {n}, split: {split}, {options}}}\n" for n in sources)
        entries = ", ".join(f"{{from: {name}}}" for name in sources)
        splits = f"splits:\n  train: [{entries}]\n  test: [{entries}]\n"
        return write("r.yaml", f"name: demo\nsources:\n{declared}{splits}{more}")

    return write_recipe


@pytest.fixture
def sides(cli, read_samples):
    """Build, and return each source image's split."""

    def build(*arguments, folder="stores/datasets/demo"):
        cli("build", "r.yaml", *arguments)
        pairs = [
            (f"{sample['json']['stream']}/{sample['json']['source']}", sample["__key__"].partition("-")[0])
            for sample in read_samples(folder)
        ]
        assert len(set(pairs)) == len(dict(pairs))
        return dict(pairs)

    return build


def test_every_class_is_split_in_the_shares(recipe, make_folders, sides):
    make_folders(classes=["cat"], each=40)
    make_folders(classes=["dog"], each=10)
    recipe()
    counts = Counter((file.split("/")[1], side) for file, side in sides().items())
    assert counts == {("cat", "train"): 32, ("cat", "test"): 8, ("dog", "train"): 8, ("dog", "test"): 2}


def test_workers_do_not_change_a_split_dataset(recipe, make_folders, shell, cli, snapshot):
    make_folders(each=10)
    recipe()
    cli("build", "r.yaml", "--out", "one")
    shell("synthgen", "build", "r.yaml", "--out", "two", "--workers", 2)
    assert snapshot("one") == snapshot("two")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("{group:05d}_{frame:05d}.png", ""),
        ("{group:04d}R0_f{frame:05d}.png", ""),
        ("pole{group}-{frame}.png", r"group_pattern: 'pole(\d+)'"),
        ("{frame}{group}.png", "group_table: groups.csv"),
    ],
)
def test_a_group_stays_on_one_side(recipe, write, sides, name, options):
    files = {name.format(group=group, frame=frame): group for group in range(10) for frame in range(4)}
    for number, file in enumerate(files):
        save(f"photos/cat/{file}", scene(number))
    write("groups.csv", "File;Group\n" + "".join(f"{file};{group}\n" for file, group in files.items()))
    recipe(options)
    found = {(files[Path(file).name], side) for file, side in sides().items()}
    assert Counter(side for _, side in found) == {"train": 8, "test": 2}


def test_near_duplicates_stay_together_across_sources(recipe, sides):
    for number in range(20):
        save(f"photos/cat/{number}.png", scene(number))
        save(f"web/cat/{19 - number}.png", degraded(scene(number)))
    recipe(sources=("photos", "web"))
    found = sides()
    assert [found[f"photos/cat/{n}.png"] for n in range(20)] == [found[f"web/cat/{19 - n}.png"] for n in range(20)]
    assert Counter(found.values()) == {"train": 32, "test": 8}


def test_closer_neighbours_hide_no_near_duplicate(recipe, sides):
    for track in range(20):
        picture = scene(track // 2)[3:, 3:] if track % 2 else scene(track // 2)
        for frame in range(6):
            save(f"photos/cat/{track:05d}_{frame:05d}.png", picture // 2 + frame)
    recipe()
    scenes = {(int(file[-15:-10]) // 2, side) for file, side in sides().items()}
    assert Counter(side for _, side in scenes) == {"train": 8, "test": 2}


def test_a_burst_stays_together(recipe, sides):
    for number in range(30):
        glare = np.linspace(0.9, 1 + number % 3 * 0.1, 96)[:, None, None]
        shot = scene(number // 3) * glare * 0.8 + scene(100 + number) * 0.15
        save(f"photos/cat/IMG_{number:04d}.png", shot.clip(0, 255).astype(np.uint8))
    assert not copies_within(looks_of(read_image(path) for path in Path("photos/cat").iterdir()))
    recipe()
    bursts = {(int(file[-8:-4]) // 3, side) for file, side in sides().items()}
    assert Counter(side for _, side in bursts) == {"train": 8, "test": 2}


def test_a_copy_of_a_whole_test_source_is_held_out(write, sides):
    for number in range(10):
        save(f"photos/cat/{number}.png", scene(number))
    save("exam/cat/a.png", degraded(scene(3)))
    text = """
        name: demo
        sources:
          photos: {format: folders, path: photos, split: {train: 0.9, test: 0.1}}
          exam: {format: folders, path: exam}
        splits: {train: [{from: photos}], test: [{from: photos}, {from: exam}]}
        """
    write("r.yaml", text)
    assert {file for file, side in sides().items() if side == "test"} == {"photos/cat/3.png", "exam/cat/a.png"}


def test_a_group_table_may_name_images_that_the_source_drops(recipe, write, sides):
    for number in range(6):
        save(f"photos/{'cat' if number else 'dog'}/{number}.png", scene(number))
    write("groups.csv", "file,group\n" + "".join(f"{number}.png,{number // 2}\n" for number in range(6)))
    recipe("group_table: groups.csv, class_map: {dog: null}")
    found = sides()
    assert len(found) == 5
    assert found["photos/cat/2.png"] == found["photos/cat/3.png"]


def test_adding_renaming_and_editing_photos_moves_none(recipe, make_folders, sides):
    make_folders(each=10)
    recipe()
    before = sides()
    renamed, edited, absent, _ = [file for file, side in before.items() if side == "test"]
    make_folders(each=30)
    Path(renamed).rename(Path(renamed).with_name("renamed.png"))
    save(edited, scene(1))
    Path(absent).rename("aside.png")
    after = sides()
    assert all(after[file] == before[file] for file in before.keys() - {renamed, absent})
    assert after[str(Path(renamed).with_name("renamed.png"))] == "test"
    assert Counter(after.values()) == {"train": 47, "test": 12}
    Path("aside.png").rename(absent)
    assert sides() == after | {absent: "test"}


def test_photos_keep_their_side_when_the_dataset_that_they_come_from_is_rebuilt(
    recipe, write, make_folders, cli, sides
):
    write(
        "first.yaml",
        """
        name: first
        sources: {raw: {format: folders, path: raw}}
        augmentations: {noise: [{RandomGaussianNoise: {std: 0.2, p: 1}}]}
        splits: {train: [{from: raw, copies: 3, augment: noise}]}
        """,
    )
    found = []
    for seed, each in enumerate((10, 15)):
        make_folders("raw", each=each)
        cli("build", "first.yaml", "--set", f"seed={seed}", "--out", "photos")
        cli("build", recipe(kind="webdataset"))
        found.append(sides())
    assert found[1].items() > found[0].items()
    assert Counter(found[1].values()) == {"train": 24, "test": 6}
    assert "duplicates" not in cli("build", "r.yaml").err


def test_a_photo_that_links_two_sides_is_left_out(recipe, sides, caplog):
    for number in range(5):
        save(f"photos/cat/{number:05d}_00000.png", scene(number))
    recipe()
    before = sides()
    tracks = {side: int(file[-15:-10]) for file, side in before.items()}
    bridge = f"cat/{tracks['train']:05d}_00001.png"
    save(f"photos/{bridge}", degraded(scene(tracks["test"])))
    assert sides() == before
    assert f"left out {bridge}" in caplog.text
    assert list(json.loads(STORE.read_text())["sources"]["photos"]["left out"]) == [bridge]


def test_groups_that_cut_across_stored_sides_are_refused(recipe, make_folders, cli):
    make_folders(each=5)
    cli("build", recipe())
    error = cli("build", recipe("group_pattern: '^cat|^dog'"), code=2).err
    assert "would leak" in error
    assert "demo.json" in error


def test_copies_in_two_classes_are_refused_until_one_is_excluded(recipe, make_folders, cli, sides):
    make_folders(each=5)
    shutil.copy("photos/cat/0.png", "photos/dog/stray.png")
    error = cli("build", recipe(), code=2).err
    assert "dog/stray.png ('dog') is the same image as" in error
    assert "cat/0.png ('cat')" in error
    recipe("exclude: [dog/stray.png]")
    assert len(sides()) == 10


def test_a_class_of_one_group_stays_in_training(recipe, make_folders, sides, caplog):
    make_folders(classes=["cat"], each=2)
    for number in range(3):
        save(f"photos/rare/{number}.png", scene(0))
    recipe()
    counts = Counter((file.split("/")[1], side) for file, side in sides().items())
    assert counts == {("cat", "train"): 1, ("cat", "test"): 1, ("rare", "train"): 3}
    assert "'test' has no image of rare" in caplog.text


def test_masks_are_stratified_by_the_classes_they_show(recipe, sides):
    for number in range(20):
        save(f"photos/images/{number}.png", scene(number))
        save(f"photos/masks/{number}.png", np.eye(96, dtype=np.uint8) * (number < 2))
    recipe("classes: [road, rider]", kind="masks")
    found = sides()
    assert {found["photos/images/0.png"], found["photos/images/1.png"]} == {"train", "test"}
    assert Counter(found.values()) == {"train": 16, "test": 4}


def test_trials_use_the_stored_sides_and_dvc_agrees(project, recipe, make_folders, sides, shell, cli, snapshot):
    make_folders(each=10)
    recipe()
    before, stored = sides(), STORE.read_bytes()
    assert json.loads(shell("dvc", "status", "--json").out) == {}
    make_folders(each=15)
    assert sides("--set", "seed=7", folder=".synthgen/trials/demo").items() > before.items()
    assert sides("--out", "out", folder="out").items() > before.items()
    assert STORE.read_bytes() == stored
    shell("dvc", "repro")
    assert STORE.read_bytes() != stored
    assert snapshot("stores/datasets/demo") == snapshot("out")
    assert json.loads(shell("dvc", "status", "--json").out) == {}
    again = cli("build", "r.yaml")
    assert "up to date" in again.out
    assert "duplicates" not in again.err


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"split": "{train: 0.9, test: 0.3}"}, "r.yaml:3: sources.photos.split: should be two or more shares"),
        ({"split": "{train: 0.9, tset: 0.1}"}, "'photos' has no share for this split"),
        ({"split": "{train: 0.8, val: 0.1, test: 0.1}"}, "split.val: no split of this name reads 'photos'"),
        ({"split": "null"}, "would leak"),
        ({"options": "group_pattern: '('"}, "r.yaml:3: sources.photos.group_pattern: is not a regular expression"),
        ({"options": "group_pattern: zebra"}, "matches no path"),
        ({"options": "group_pattern: png"}, "'photos' has no images for 'test'"),
        ({"options": "group_table: groups.csv"}, "groups.csv:3: 1.png could be cat/1.png or dog/1.png"),
        ({"options": "exclude: [cat/9.png]"}, "exclude names 'cat/9.png'"),
    ],
)
def test_a_bad_split_is_refused(recipe, make_folders, write, cli, changes, message):
    make_folders()
    write("groups.csv", "file,group\ncat/0.png,a\n1.png,a\n")
    assert message in cli("build", recipe(**changes), code=2).err


def test_a_merge_conflict_in_the_store_is_refused(recipe, make_folders, write, cli):
    make_folders()
    write(STORE, "{\n<<<<<<< HEAD\n}")
    assert "demo.json:2: not valid JSON" in cli("build", recipe(), code=2).err
