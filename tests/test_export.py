"""synthgen export, read back by pycocotools and torchvision."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from output_fixtures import CLASSES, picture, scene, store, streets
from PIL import Image
from pycocotools import mask as rle
from pycocotools.cocoeval import COCOeval
from torchvision import datasets
from webdataset import WebDataset

from synthgen.export import names
from synthgen.export.coco import run_lengths
from synthgen.sample import Sample

AWKWARD = ["traffic light", "traffic_light", "../up", "/root", "..", "Car", "car", "#1;", 'a"<&>', "x\ny", "2e-4"]
AWKWARD += ["NO", "pėsčiasis 🚶", "CON", "long" * 80]

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # from pycocotools


def one_box_each(classes):
    return store({"train": [scene(id_, [(1, 1, 9, 9)], [id_]) for id_ in range(len(classes))]}, classes)


def test_coco_gives_pycocotools_every_box_crowd_and_mask(cli):
    splits = streets(instances=True, mask=True)
    out = cli("export", store(splits), "--to", "coco").out
    read = datasets.CocoDetection("made-coco/images/train", "made-coco/annotations/instances_train.json")
    assert {id_: category["name"] for id_, category in read.coco.cats.items()} == dict(enumerate(CLASSES, 1))
    for (image, annotations), sample in zip(read, splits["train"], strict=True):
        objects = sample.objects
        assert np.array_equal(image, sample.image)
        assert [a["bbox"] for a in annotations] == [[x, y, r - x, b - y] for x, y, r, b in objects.boxes.tolist()]
        assert [a["category_id"] - 1 for a in annotations] == objects.labels.tolist()
        assert [a["iscrowd"] for a in annotations] == objects.attribute("crowd")
        for owner, annotation in enumerate(annotations, 1):
            assert np.array_equal(read.coco.annToMask(annotation), objects.instances == owner)
            assert annotation["area"] == (objects.instances == owner).sum()
    assert "no place for them: semantic masks" in out and "class id plus 1" in out
    assert "Classes without any box, and so background to a detector: unused." in out

    found = [annotation | {"score": 1} for annotation in read.coco.anns.values() if not annotation["iscrowd"]]
    for task in ("bbox", "segm"):
        scoring = COCOeval(read.coco, read.coco.loadRes(found), task)
        scoring.evaluate(), scoring.accumulate(), scoring.summarize()
        assert scoring.stats[0] == pytest.approx(1)


@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(0, 3)))
def test_run_lengths_are_those_of_pycocotools(instances):
    for owner, (encoded, area) in enumerate(run_lengths(instances, 4), 1):
        expected = rle.encode(np.asfortranarray(instances == owner, np.uint8))
        assert encoded == expected | {"counts": expected["counts"].decode()} and area == rle.area(expected)


def test_yolo_trains_no_crowd_as_an_object_or_as_a_negative(cli, snapshot):
    out = cli("export", store(streets(instances=True)), "--to", "yolo", "--out", "y").out
    rows = {name: [*map(float, text.split())] for name, text in snapshot("y/labels/train").items()}
    assert rows == {
        "train-000000000.txt": pytest.approx(
            [2, 4 / 32, 3 / 24, 8 / 32, 6 / 24, 0, 26 / 32, 17 / 24, 12 / 32, 14 / 24]
        ),
        "train-000000001.txt": pytest.approx([0, 10.5 / 20, 8.3125 / 30, 14.5 / 20, 7.625 / 30]),
        "train-000000002.txt": [],
        "train-000000003.txt": pytest.approx([2, 7 / 32, 7 / 24, 10 / 32, 10 / 24]),
    }
    assert sorted(snapshot("y/images/train")) == sorted(name.replace("txt", "png") for name in rows)
    settings = yaml.safe_load(Path("y/data.yaml").read_bytes())
    assert settings == {"train": "images/train", "val": "images/val", "nc": 3, "names": dict(enumerate(CLASSES))}
    assert "train: 4 images" in out and "as one object: 2." in out and "background: 1." in out
    assert "no place for them: instance masks" in out and "as one object: 2." in Path("y/README.txt").read_text()


@pytest.mark.parametrize(
    ("other", "val", "note"), [("valid", "images/valid", ""), ("test", None, "validates on test"), ("x", None, "needs")]
)
def test_yolo_never_validates_on_training_images(cli, other, val, note):
    out = cli("export", store({"train": [scene(0)], other: [scene(1)]}), "--to", "yolo").out
    assert yaml.safe_load(Path("made-yolo/data.yaml").read_bytes())["val"] == val and note in out


def test_yolo_refuses_a_split_whose_labels_trainers_would_miss(cli):
    assert "'images' another meaning" in cli("export", store({"images": [scene(0)]}), "--to", "yolo", code=2).err


def test_yolo_writes_no_empty_split(cli):
    store(streets() | {"val": [scene(0, [(1, 1, 9, 9)], [0], crowd=[True])]})
    assert "val has only crowd regions" in cli("export", "data", "--to", "yolo", code=2).err
    assert not Path("made-yolo").exists()


def test_voc_is_one_based_with_crowds_as_difficult(cli):
    splits = streets(instances=True, mask=True)
    out = cli("export", store(splits), "--to", "voc").out
    read = [target["annotation"]["object"] for _, target in datasets.VOCDetection("made-voc", image_set="train")]
    assert [[(o["name"], o["difficult"], *o["bndbox"].values()) for o in objects] for objects in read] == [
        [("car", "0", "1", "1", "8", "6"), ("person", "0", "21", "11", "32", "24")],
        [("person", "0", "4.25", "5.5", "17.75", "12.125")],
        [],
        [("car", "0", "3", "3", "12", "12"), ("person", "1", "15", "4", "30", "20")],
        [("person", "1", "6", "6", "25", "20")],
    ]
    segmentation = datasets.VOCSegmentation("made-voc", image_set="train")
    for (image, mask), path, sample in zip(segmentation, segmentation.masks, splits["train"], strict=True):
        assert np.allclose(image, sample.image, atol=4) and np.array_equal(mask, sample.mask)
        assert mask.getpalette()[:9] == [0, 0, 0, 128, 0, 0, 0, 128, 0] and mask.getpalette()[-3:] == [224, 224, 192]
        assert np.array_equal(Image.open(path.replace("Class", "Object")), sample.objects.instances)
    assert "trainer should skip: 2." in out and "not int(): 1." in out and "take no other: 6." in out


def test_voc_with_a_test_split_is_of_the_year_that_has_one(cli):
    out = cli("export", store({"train": [scene(0)], "test": [scene(1)]}), "--to", "voc").out
    ((image, _),) = datasets.VOCDetection("made-voc", year="2007", image_set="test")
    assert np.allclose(image, picture(1), atol=4) and "year='2007'" in out


def test_voc_never_writes_a_minimum_above_its_maximum(cli):
    thin = scene(0, [(3, 2, 3.5, 9), (31.5, 23.75, 32, 24)], [0, 0])
    assert "corners can say: 2." in cli("export", store({"train": [thin]}), "--to", "voc").out
    ((_, target),) = datasets.VOCDetection("made-voc")
    assert [" ".join(o["bndbox"].values()) for o in target["annotation"]["object"]] == ["4 3 4 9", "32 24 32 24"]


def test_voc_wraps_no_instance_number(cli):
    boxes = [(x, y, x + 2, y + 2) for y in range(0, 30, 2) for x in range(0, 34, 2)]
    crowded = scene(0, boxes, [0] * 255, size=(30, 34), instances=True)
    assert "more than 254 objects: 1." in cli("export", store({"train": [crowded]}), "--to", "voc").out
    assert not list(Path("made-voc").rglob("*.png"))


def test_kitti_keeps_held_out_images_out_of_training(cli):
    splits = streets() | {"test": [scene(9, [(1, 2, 3, 4)], [0], alpha=[1.5], location=[(1, 2, 30.25)], occlusion=[2])]}
    assert "as DontCare, without their class: 2." in cli("export", store(splits), "--to", "kitti").out
    read = datasets.Kitti("made-kitti")
    rows = [read[index][1] for index in np.argsort(read.images)]
    types = [[row["type"] for row in own] for own in rows]
    assert types == [["car", "person"], ["person"], [], ["car", "DontCare"], ["DontCare"]]
    assert [[row["bbox"] for row in own] for own in rows] == [s.objects.boxes.tolist() for s in splits["train"]]
    ((image, _),) = datasets.Kitti("made-kitti", train=False)
    assert np.array_equal(image, picture(9))
    row = Path("made-kitti/Kitti/raw/testing/label_2/000000.txt").read_text()
    assert row == "person -1 2 1.5 1 2 3 4 -1 -1 -1 1 2 30.25 -10\n"


def test_folders_have_the_same_ids_in_every_split(cli):
    splits = {"train": [Sample(picture(id_), id_) for id_ in range(3)], "test": [Sample(picture(7), 1)]}
    out = cli("export", store(splits), "--to", "folders").out
    train, test = (
        datasets.ImageFolder("made-folders/train"),
        datasets.ImageFolder("made-folders/test", allow_empty=True),
    )
    assert train.class_to_idx == test.class_to_idx and test.classes[test[0][1]] == "unused"
    for image, label in train:
        assert np.array_equal(image, picture(CLASSES.index(train.classes[label])))
    assert "test has no images of 2 of the classes" in out and "alphabetically" in out


def test_masks_keep_ids_and_ignore(cli):
    splits = streets(mask=True)
    assert "no place for them: boxes" in cli("export", store(splits), "--to", "masks").out
    for path, sample in zip(sorted(Path("made-masks/train/masks").iterdir()), splits["train"], strict=True):
        assert np.array_equal(Image.open(path), sample.mask)
        assert np.array_equal(Image.open(Path("made-masks/train/images", path.name)), sample.image)
    assert Path("made-masks/classes.txt").read_text().split() == CLASSES


@pytest.mark.parametrize("to", ["coco", "yolo", "voc", "kitti", "folders", "masks"])
def test_images_go_out_as_their_stored_bytes(cli, snapshot, to):
    samples = [scene(seed, [(1, 1, 5, 5)], [0], mask=True) for seed in range(3)]
    for sample in samples:
        sample.label = 0
    cli("export", data := store({"train": samples}, image="jpg"), "--to", to, "--out", "out")
    stored = [sample["jpg"] for sample in WebDataset(list(map(str, data.glob("*.tar"))), shardshuffle=False)]
    assert sorted(content for name, content in snapshot("out").items() if name.endswith(".jpg")) == sorted(stored)


def coco_names():
    read = datasets.CocoDetection("out/images/train", "out/annotations/instances_train.json")
    return [read.coco.cats[annotations[0]["category_id"]]["name"] for _, annotations in read]


def yolo_names():
    listed = yaml.safe_load(Path("out/data.yaml").read_bytes())["names"]
    return [listed[int(path.read_text().split()[0])] for path in sorted(Path("out/labels/train").iterdir())]


def voc_names():
    return [target["annotation"]["object"][0]["name"] for _, target in datasets.VOCDetection("out")]


def kitti_names():
    read = datasets.Kitti("out")
    return [read[index][1][0]["type"] for index in np.argsort(read.images)]


def folders_names():
    read = datasets.ImageFolder("out/train")
    return [read.classes[label] for _, label in sorted(read.samples, key=lambda pair: Path(pair[0]).name)]


@pytest.mark.parametrize("read_names", [coco_names, yolo_names, voc_names, kitti_names, folders_names])
def test_awkward_class_names_stay_distinct_and_inside_the_export(cli, here, read_names):
    to = read_names.__name__.removesuffix("_names")
    if to == "folders":
        store({"train": [Sample(picture(id_), id_) for id_ in range(len(AWKWARD))]}, AWKWARD)
    else:
        one_box_each(AWKWARD)
    out = cli("export", "data", "--to", to, "--out", "out").out
    renamed = to not in ("coco", "yolo")
    back = json.loads(Path("out/class_map.json").read_bytes()) if renamed else {}
    assert [back.get(name, name) for name in read_names()] == AWKWARD and ("class_map.json" in out) == renamed
    assert sorted(path.name for path in here.iterdir()) == ["data", "out"]


@given(st.lists(st.text(st.sampled_from('aA_2 ./\\"\n\0é\u2028'), max_size=3), unique=True, max_size=12))
def test_no_spelling_merges_classes_or_takes_the_name_of_another(classes):
    folders, words, lines = names.folder_names(classes), names.words(classes), names.line_names(classes)
    for spelled in (folders, words, lines):
        assert len(set(spelled)) == len(classes)
        assert all(new == old or new not in classes for new, old in zip(spelled, classes, strict=True))
    assert len({name.casefold() for name in folders}) == len(classes)
    assert all(Path(name).parts == (name,) and name[0] != "." and "\\" not in name for name in folders)
    assert all(word.split() == [word] for word in words)
    assert all(line.strip().splitlines() == [line] for line in lines)


def test_unlabelled_images_never_become_negatives(cli):
    store(streets() | {"dusk": [Sample(picture(8))]})
    assert "Left out: yolo needs boxes, and the split dusk has no labels" in cli("export", "data", "--to", "yolo").out
    assert sorted(path.name for path in Path("made-yolo/images").iterdir()) == ["train", "val"]
    assert "dusk has no labels" in cli("export", "data", "--to", "yolo", "--split", "dusk", code=2).err


def test_split_chooses_and_mistakes_are_named(cli):
    store(streets())
    cli("export", "data", "--to", "COCO", "--split", "val", "--split", "val")
    assert [path.name for path in Path("made-coco/annotations").iterdir()] == ["instances_val.json"]
    assert "Did you mean 'val'" in cli("export", "data", "--to", "coco", "--split", "vall", code=2).err
    assert "Use --to coco|yolo|voc|kitti" in cli("export", "data", "--to", "folders", code=2).err
    assert "no such dataset" in cli("export", "date", "--to", "coco", code=2).err
    assert not Path("made-folders").exists()
