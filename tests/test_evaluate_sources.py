"""synthgen evaluate on crops, earlier datasets, archives and named groups."""

import shutil
from pathlib import Path

import pytest
from evaluate_fixtures import PHOTOS, corners, evaluate, trains_on
from PIL import Image
from split_fixtures import save, scene

__all__ = ["evaluate"]  # a fixture

CROPS = """
    name: r
    sources:
      roads: {format: csv, path: roads, split: {train: 0.75, test: 0.25}}
    generators:
      signs: {type: crop, from: roads, margin: 0}
    augmentations:
      soft: [{RandomGaussianNoise: {std: 0.02, p: 1}}]
    splits:
      train: [{from: signs, copies: 2, augment: soft}]
      test: [{from: signs}]
"""
BOXES = {"left": (0, 0, 48, 96), "right": (48, 0, 96, 96)}


@pytest.fixture
def roads(write):
    for number in range(8):
        save(f"roads/{number}.png", scene(number))
    rows = [f"{n}.png,{name},{','.join(map(str, box))}\n" for n in range(8) for name, box in BOXES.items()]
    write("roads/boxes.csv", "file,label,x0,y0,x1,y1\n" + "".join(rows))
    write("r.yaml", CROPS)


def test_crops_are_real_photos_and_those_of_one_image_are_one_group(evaluate, roads):
    report = evaluate(test=None)
    assert trains_on(report) == {"real": "signs", "classical": "signs+soft"}
    assert (report["setup"]["test_images"], report["setup"]["test_groups"]) == (4, 2)
    assert (report["notes"], report["quality"]["streams"]) == ([], {})


def test_an_arm_may_take_crops_as_they_are(evaluate, roads, write):
    write("r.yaml", CROPS + "    arms: {plain: [signs], both: [signs, signs+soft]}")
    assert trains_on(evaluate(test=None)) == {"plain": "signs", "both": "signs, signs+soft"}


def test_refuses_a_test_image_that_was_cut_from_a_training_image(evaluate, roads):
    Path("test/left").mkdir(parents=True)
    for number in range(8):
        Image.open(f"roads/{number}.png").crop(BOXES["left"]).save(f"test/left/{number}.jpg", quality=90)
    error = evaluate(code=2)
    assert "(6 of its 8)" in error
    assert ".png as 'signs' crops it" in error


def test_samples_of_an_earlier_dataset_are_grouped_by_their_photo(cli, evaluate, write):
    corners("photos", each=4)
    write("first.yaml", PHOTOS)
    cli("build", "first.yaml", "--out", "first")
    source = "{format: webdataset, path: first, split: {train: 0.5, test: 0.5}}"
    write("r.yaml", f"name: r\nsources: {{s: {source}}}\nsplits: {{train: [{{from: s}}], test: [{{from: s}}]}}")
    report = evaluate(test=None)
    assert (report["setup"]["test_images"], report["setup"]["test_groups"], report["notes"]) == (8, 4, [])


def test_an_archive_with_its_own_splits_is_tested_on_its_own_test_images(evaluate, write):
    corners("photos/train", each=4)
    corners("photos/test", each=3)
    shutil.make_archive("photos", "zip", "photos")
    write("r.yaml", PHOTOS.replace("path: photos", "path: photos.zip") + "      test: [{from: photos}]")
    report = evaluate(test=None)
    assert (report["setup"]["test_images"], report["notes"]) == (6, [])


def test_a_test_folder_with_splits_or_bad_files_is_refused_before_the_build(evaluate, write):
    corners("photos")
    corners("all/train", each=1)
    corners("all/test", each=1)
    write("r.yaml", PHOTOS)
    assert "holds the splits test, train" in evaluate(test="all", code=2)
    write("all/test/nw/broken.png", "text")
    error = evaluate(test="all/test", code=2)
    assert "nw/broken.png: corrupt" in error
    assert "skip_bad_files" not in error
    assert not Path("stores").exists()


@pytest.mark.parametrize("option", [r"group_pattern: 'pole(\d)'", "group_table: groups.csv"])
def test_the_recipes_groups_count_as_one_test_photo_each(evaluate, write, option):
    names = {f"pole{pole}-{{}}.png": pole for pole in range(4)}
    for name, pole in names.items():
        corners("photos", ["nw" if pole % 2 else "se"], each=3, name=name)
    rows = [f"{name.format(view)},{pole}\n" for name, pole in names.items() for view in range(3)]
    write("groups.csv", "file,group\n" + "".join(rows))
    recipe = PHOTOS.replace("path: photos", f"path: photos, split: {{train: 0.5, test: 0.5}}, {option}")
    write("r.yaml", recipe + "      test: [{from: photos}]")
    report = evaluate(test=None)
    assert (report["setup"]["test_images"], report["setup"]["test_groups"], report["notes"]) == (6, 2, [])


def test_the_training_photos_group_pattern_applies_to_a_test_folder(evaluate, write):
    corners("photos", each=2, name="monday-{}.png")
    corners("test", each=2, name="monday-1{}.png")
    corners("test", each=1, name="friday-{}.png")
    write("r.yaml", PHOTOS.replace("path: photos", r"path: photos, group_pattern: '(\w+)-'"))
    report = evaluate()
    assert report["setup"]["test_groups"] == 2
    assert "4 test images share a drive or track with training photos (monday)" in report["notes"][0]
