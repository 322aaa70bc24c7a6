"""synthgen inspect, and synthgen init --from."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from source_fixtures import save, stripes


@pytest.fixture
def inspect(cli):
    return lambda *arguments, code=0: json.loads(cli("inspect", *arguments, "--json", code=code).out)


@pytest.fixture
def messy(write):
    for file in ("train/cat/1.png", "train/cat/2.png", "train/dog/1.png", "test/dog/1.png", "test/stray.png"):
        save(f"My pets/{file}")
    shutil.copy("My pets/test/dog/1.png", "My pets/train/dog/${copy} [1].png")
    for number in range(12):
        write(f"My pets/train/cat/broken{number}.jpg", "junk")
    return "My pets"


def test_inspect_lists_every_problem(messy, inspect, cli):
    report = inspect(messy)
    assert (report["format"], report["images"], report["splits"]) == ("folders", 5, {"test": 1, "train": 4})
    assert report["classes"] == [{"name": "cat", "images": 2}, {"name": "dog", "images": 3}]
    assert report["sizes"] == [{"width": 6, "height": 4, "images": 5}]
    assert len(report["problems"]) == 14 and "would leak" in report["problems"][-1]
    text = cli("inspect", messy).out
    assert "Format:   folders" in text and all(problem in text for problem in report["problems"])
    assert inspect(shutil.make_archive("pets", "zip", ".", messy)) == report
    assert inspect(messy, "--format", "images")["classes"] == []


def test_inspect_says_why_nothing_can_be_read(inspect, cli, write):
    write("data/t.csv", "file,label\n" + "".join(f"{number}.png,cat\n" for number in range(15)))
    assert sum("is missing" in problem for problem in inspect("data/t.csv", code=2)["problems"]) == 15
    Path("empty").mkdir()
    assert "no images or shards" in cli("inspect", "empty", code=2).err
    assert "Did you mean 'empty'?" in cli("inspect", "emty", code=2).err
    assert "Did you mean 'coco'?" in cli("inspect", "empty", "--format", "cocoa", code=2).err
    cli("init", "p", "--from", "data", code=2)
    assert not Path("p").exists()


@pytest.fixture
def started(cli, read_index):
    """Runs init --from, and then builds the recipe that it names."""

    def start(source):
        recipe = Path("p", shlex.split(cli("init", "p", "--from", source).out.partition("Next: ")[2])[-1])
        cli("build", recipe, "--out", recipe.stem + "_out")
        return recipe, read_index(recipe.stem + "_out")

    return start


def test_init_from_a_messy_source_builds_as_it_is(messy, started, here):
    recipe, index = started(messy)
    assert {name: split["count"] for name, split in index["splits"].items()} == {"train": 3, "test": 1}
    assert len(index["skipped"]["photos"]) == 13 and str(here) not in recipe.read_text()
    assert started(messy)[0] == recipe
    recipe.write_text("# Mine.")
    assert started(messy)[0].name == "My_pets_2.yaml" and recipe.read_text() == "# Mine."


def test_init_finds_classes_for_masks(started, write):
    for folder, mask in (("binary", stripes(0, 0, 0, 255, 255, 255)), ("all/day", stripes(0, 1, 1, 2, 2, 2))):
        save(f"{folder}/images/a.jpg")
        save(f"{folder}/masks/a.png", mask)
    write("all/classes.txt", "road\ncar\n")
    assert started("binary")[1]["splits"]["train"]["classes"] == {"background": 1, "object": 1}
    index = started("all/day")[1]
    assert index["classes"] == ["road", "car"] and index["recipe"]["sources"]["photos"]["ignore"] == 2


def test_init_gives_unlabelled_images_a_split_of_their_own(started, write):
    save("boxes/images/a.jpg")
    save("boxes/images/b.jpg")
    write("boxes/labels/a.txt", "0 0.5 0.5 0.5 0.5\n")
    index = started(shutil.make_archive("boxes", "gztar", ".", "boxes"))[1]
    assert {name: split["count"] for name, split in index["splits"].items()} == {"train": 1, "unlabelled": 1}
    assert started("boxes_out")[1]["splits"]["train"]["classes"] == {"0": 1}


def test_init_refuses_a_project_inside_its_source(cli, make_folders):
    assert "lies inside" in cli("init", "photos/p", "--from", make_folders(), code=2).err


@pytest.mark.parametrize(
    ("folder", "kind", "images"),
    [
        ("signs/belgiumts", "belgiumts", 248),
        ("signs/gtsrb/Final_Training/Images/00032", "gtsrb", 32),
        ("scenes/raindrops", "images", 13),
        ("scenes/pedestrians", "masks", 57),
        ("formats/bdd100k", "bdd100k", 20),
        ("formats/datumaro/cityscapes_dataset/dataset", "cityscapes", 4),
        ("formats/datumaro/imagenet_txt_dataset/basic", "csv", 2),
    ],
)
def test_real_folders_are_recognised(inspect, shared, folder, kind, images):
    report = inspect(shared / folder)
    assert (report["format"], report["images"]) == (kind, images)
