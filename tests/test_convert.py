"""synthgen export on a source gives what building it first would give, under the images' own names."""

import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from object_files import coco, image, save, voc, white_box
from output_fixtures import picture, store, streets
from PIL import Image

import synthgen

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # from pycocotools


@pytest.fixture
def built(cli):
    def build(path, name):
        """As `init --from` reads it."""
        from synthgen.build.first_recipe import draft_recipe
        from synthgen.component import silent

        (recipes := Path(f"{name}_project/recipes")).mkdir(parents=True)
        cli("build", draft_recipe(str(path), None, recipes.parent, silent).save(recipes), "--out", name)
        return name

    return build


def labels(dataset):
    """Of every image, in an order that owes nothing to names."""
    index, found = json.loads(Path(dataset, "index.json").read_bytes()), []
    for split in index["splits"]:
        for item in synthgen.load(dataset, split):
            facts = {key: value for key, value in item["json"].items() if key != "source"}
            masks = [hash(item[key].numpy().tobytes()) for key in ("mask", "instances") if key in item]
            found.append(repr((split, item["image"].shape, sorted(facts.items()), masks)))
    return index["classes"], sorted(found)


@pytest.fixture
def both_routes(cli, built):
    def compare(source, targets, inside=""):
        built(source, "shards")
        for to in targets:
            cli("export", source, "--to", to, "--out", f"direct_{to}")
            cli("export", "shards", "--to", to, "--out", f"stepped_{to}")
            direct, stepped = (built(f"{way}_{to}{inside}", f"{way}_{to}_again") for way in ("direct", "stepped"))
            assert labels(direct) == labels(stepped), to

    return compare


@pytest.mark.parametrize("kind", ["coco", "voc", "kitti", "yolo", "webdataset"])
def test_both_routes_give_the_same_labels(cli, both_routes, kind):
    store(streets(instances=True, mask=True), image="jpg")
    if kind == "webdataset":
        shutil.copytree("data", "source", ignore=shutil.ignore_patterns("index.json"))
    else:
        cli("export", "data", "--to", kind, "--out", "source")
    both_routes("source", ["coco", "voc", "kitti", "yolo"])


@pytest.mark.parametrize("name", ["tinycoco", "dawn_fog"])
def test_both_routes_on_real_files(shared, both_routes, name):
    both_routes(shared / "formats" / name, ["coco"])


def test_class_folders_and_masks(cli, snapshot):
    for file in ("train/cat/a b.png", "train/dog/A_b.png", "val/dog/c.jpg"):
        image(f"pets/{file}")
    cli("export", "pets", "--to", "folders")
    files = {name for name in snapshot("pets-folders") if name.endswith("g")}
    assert files == {"train/cat/a_b.png", "train/dog/A_b_2.png", "val/dog/c.jpg"}
    image("roads/images/a.jpg"), save("roads/classes.txt", "road\ncar\n"), save("roads/masks/a.png", "")
    Image.fromarray(ids := np.eye(20, 40, dtype=np.uint8)).save("roads/masks/a.png")
    cli("export", "roads", "--to", "masks")
    assert np.array_equal(Image.open("roads-masks/train/masks/a.png"), ids)
    assert "no labels found" in cli("export", "roads/images", "--to", "masks", code=2).err
    assert "coco needs boxes" in cli("export", "roads", "--to", "coco", code=2).err


def test_an_archive_keeps_its_split_names_and_bytes(cli):
    image("data/val2017/a.1.jpg")
    Image.open("data/val2017/a.1.jpg").convert("L").save("data/val2017/grey.jpg")
    coco("data/annotations/instances_val2017.json", [{"bbox": [1.1, 2, 3, 4]}], ["a.1.jpg", "grey.jpg"])
    cli("export", shutil.make_archive("cars", "zip", "data"), "--to", "coco")
    for name in ("a.1.jpg", "grey.jpg"):
        assert Path("cars-coco/images/val", name).read_bytes() == Path("data/val2017", name).read_bytes()
    [box] = json.loads(Path("cars-coco/annotations/instances_val.json").read_bytes())["annotations"]
    assert box["bbox"] == [1.1, 2, 3, 4]


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("orientation", [1, 6, 8])
def test_a_turned_image_goes_out_upright_with_its_boxes(cli, suffix, orientation):
    image(f"data/a.{suffix}", orientation=orientation, white=(2, 2, 12, 8))
    voc("data/a.xml", [("car", (3, 3, 12, 8))])
    said = cli("export", "data", "--to", "coco").out
    assert ("Encoded 1 image(s) anew" in said) == (orientation != 1)
    [box] = json.loads(Path("data-coco/annotations/instances_train.json").read_bytes())["annotations"]
    x0, y0, x1, y1 = white_box(np.asarray(Image.open(f"data-coco/images/train/a.{suffix}")))
    assert box["bbox"] == [x0, y0, x1 - x0, y1 - y0]


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("kept", [0, 30, -200])
def test_a_cut_image_is_refused(cli, suffix, kept):
    image(path := Path(f"data/a.{suffix}"), (90, 90)), voc("data/a.xml", [("car", (3, 3, 12, 8))], (90, 90))
    save(path, path.read_bytes()[:kept])
    assert f"a.{suffix}: " in cli("export", "data", "--to", "yolo", code=2).err
    assert not Path("data-yolo").exists()


def test_a_copy_of_a_held_out_image_leaves_train(cli):
    image("data/train/a.jpg"), image("data/train/b.jpg"), save("data/val/c.jpg", Path("data/train/a.jpg").read_bytes())
    for name in ("train/a", "train/b", "val/c"):
        voc(f"data/{name}.xml", [("car", (3, 3, 12, 8))])
    assert "another split holds too: train/a.jpg." in cli("export", "data", "--to", "yolo").out
    assert sorted(path.name for path in Path("data-yolo/images").glob("*/*")) == ["b.jpg", "c.jpg"]


def test_options_choose_the_format_the_labels_and_the_splits(cli):
    cli("export", store(streets(instances=True)), "--to", "coco", "--out", "source")
    cli("export", "source", "--format", "coco", "--read", "boxes", "--split", "val", "--to", "voc")
    assert [path.name for path in Path("source-voc").rglob("*.xml")] == ["val-000000000.xml"]
    assert not list(Path("source-voc").rglob("*.png"))
    assert "no place for them: instance masks" in cli("export", "source", "--to", "yolo").out
    for option, value, message in [
        ("--format", "cocoa", "unknown format"),
        ("--format", "voc", "no XML files"),
        ("--read", "lines", "should be 'boxes'"),
        ("--split", "test", "no split 'test'"),
        ("--out", "source/yolo", "lies inside"),
    ]:
        assert message in cli("export", "source", "--to", "yolo", option, value, code=2).err


def test_voc_gets_real_jpeg_files(cli):
    cli("export", store(streets(), image="png"), "--to", "voc", "--out", "voc")
    content = Path("voc/VOCdevkit/VOC2012/JPEGImages/train-000000000.jpg").read_bytes()
    assert np.abs(np.asarray(Image.open(io.BytesIO(content), formats=["JPEG"]), int) - picture(0)).max() <= 4


def test_converting_boxes_imports_nothing_heavy(shell):
    image("data/a.jpg"), voc("data/a.xml", [("car", (3, 3, 12, 8))])
    command = [sys.executable, "-X", "importtime", shutil.which("synthgen"), "export", "data", "--format", "voc"]
    imported = {line.rpartition("|")[2].strip() for line in shell(*command, "--to", "coco").err.splitlines()}
    assert imported & {"numpy", "cv2", "torch", "dvc", "rich", "pycocotools"} == {"numpy"}
