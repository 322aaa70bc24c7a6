"""format: coco."""

import json
from pathlib import Path

import numpy as np
import pytest
from object_files import Builds, coco, image, save, white_box
from PIL import Image
from pycocotools import mask as rle
from pycocotools.coco import COCO

from synthgen.sources.objects.formats import Coco

FILE = "data/annotations/instances_train2017.json"
SQUARE = {"bbox": [2, 2, 10, 10], "segmentation": [[2, 2, 12, 2, 12, 12, 2, 12]]}
SMALL = {"bbox": [4, 4, 2, 2], "segmentation": [[4, 4, 6, 4, 6, 6, 4, 6]]}
CROWD = {"bbox": [0, 0, 5, 20], "iscrowd": 1, "segmentation": {"size": [20, 40], "counts": [0, 100, 700]}}


@pytest.fixture
def build(cli, read_samples, read_index):
    return Builds(cli, read_samples, read_index)


def test_ids_with_gaps_become_classes_in_their_order(build):
    image("data/train2017/a.jpg"), image("data/train2017/b.jpg")
    boxes = [{"category_id": number, "bbox": [1.07, 2, 3, 4.5]} for number in (90, 0.0, "3")]
    coco(FILE, boxes, ["a.jpg", "b.jpg"], {90: "brush", 0: "person", 3: "car"})
    a, b = (samples := build("coco"))["train2017/a.jpg"], samples["train2017/b.jpg"]
    assert build.index["classes"] == ["person", "car", "brush"]
    assert (a["labels"], a["boxes"]) == ([2, 0, 1], [[1.07, 2, 4.07, 6.5]] * 3)
    assert (b["labels"], b["boxes"], b["crowd"]) == ([], [], [])


def test_small_objects_lie_on_large_ones_and_those_on_crowds(build):
    image("data/train2017/a.jpg")
    coco(FILE, [SMALL | {"category_id": 2}, SQUARE, CROWD], categories={1: "car", 2: "person"})
    [sample] = build("coco", read=["instances", "masks"]).values()
    expected = np.zeros((20, 40), np.uint16)
    expected[:, :5], expected[2:12, 2:12], expected[4:6, 4:6] = 3, 2, 1
    assert sample["instances.png"].dtype == np.uint16 and np.array_equal(sample["instances.png"], expected)
    assert sample["crowd"] == [False, False, True] and build.index["classes"] == ["car", "person", "background"]
    assert np.array_equal(sample["mask.png"], np.array([2, 1, 0, 0])[expected])


def test_a_dropped_class_takes_its_pixels_and_attributes_along(build):
    image("data/train2017/a.jpg")
    categories = {1: "car", 2: "person", 3: "van"}
    coco(FILE, [SMALL | {"category_id": 2}, CROWD | {"category_id": 3}, SQUARE], categories=categories)
    [sample] = build("coco", read=["instances", "masks"], class_map={"person": None, "van": "car"}).values()
    assert (sample["names"], sample["crowd"]) == (["car", "car"], [True, False])
    assert sample["instances.png"][[5, 15, 8], [5, 1, 8]].tolist() == [0, 1, 2]
    assert sample["mask.png"][[5, 15, 8, 15], [5, 1, 8, 30]].tolist() == [255, 0, 0, 1]


def test_a_box_may_come_from_its_compressed_mask(build):
    image("data/train2017/a.jpg")
    pixels = np.zeros((20, 40), np.uint8, order="F")
    pixels[3:9, 10:30] = 1
    coco(FILE, [{"segmentation": {"size": [20, 40], "counts": rle.encode(pixels)["counts"].decode()}}])
    [sample] = build("coco", read=["instances"]).values()
    assert sample["boxes"] == [[10, 3, 30, 9]] and np.array_equal(sample["instances.png"], pixels)


def test_panoptic_segments_are_found_by_their_colour(build):
    image("data/val2017/a.jpg")
    segments = [
        {"id": 258, "category_id": 1, "bbox": [0, 0, 9, 20]},
        {"id": 65793, "category_id": 7, "bbox": [9, 0, 9, 20]},
    ]
    annotation = {"file_name": "a.png", "segments_info": segments}
    coco("data/annotations/panoptic_val2017.json", [annotation], categories={1: "car", 7: "sky"})
    colours = np.zeros((20, 40, 3), np.uint8)
    colours[:, :9], colours[:, 9:18] = (2, 1, 0), (1, 1, 1)
    Path("data/annotations/panoptic_val2017").mkdir()
    Image.fromarray(colours).save("data/annotations/panoptic_val2017/a.png")
    [sample] = build("coco", **Coco.recognise(Path("data")).options).values()
    assert sample["instances.png"][0, [0, 9, 18]].tolist() == [1, 2, 0]
    assert sample["mask.png"][0, [0, 9, 18]].tolist() == [0, 1, 255]


@pytest.mark.parametrize(
    ("labels", "folder", "name"),
    [
        ("annotations/instances_{}2017.json", "{}2017", "a.b é.JPG"),
        ("annotations/instances_{}.json", "images/{}", "a.b e\u0301.JPG"),
        ("{}/_annotations.coco.json", "{}", "a.b é.jpg"),
        ("{}.json", "pictures/{}", "a.b é.JPG"),
        ("{}/labels.json", "{}/data", "C:\\Users\\me\\a.b é.JPG"),
    ],
)
def test_layouts_keep_their_splits_and_namesakes_apart(build, labels, folder, name):
    for split, x in (("train", 1), ("valid", 7)):
        image(f"data/{folder.format(split)}/a.b é.JPG")
        save(f"data/__MACOSX/{labels.format(split)}", "junk"), save(f"data/{folder.format(split)}/._a.jpg", "junk")
        coco(f"data/{labels.format(split)}", [{"bbox": [x, 0, 2, 2]}], [name])
    samples = build("coco", ["train", "val"])
    found = {sample["split"]: (file.rpartition("/")[0], sample["boxes"][0][0]) for file, sample in samples.items()}
    assert found == {"train": (folder.format("train"), 1), "val": (folder.format("valid"), 7)}


def test_a_missing_image_is_not_replaced_by_its_namesake(build):
    image("data/train/a.jpg"), image("data/val/b.jpg")
    coco("data/annotations/instances_train.json", [SQUARE])
    coco("data/annotations/instances_val.json", [SMALL], ["a.jpg", "b.jpg"])
    assert "instances_val.json: the image a.jpg is missing" in build.error("coco", ["train", "val"])


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_labels_drawn_on_the_stored_pixels_turn_with_them(build, orientation):
    image("data/train2017/a.jpg", orientation=orientation, white=(2, 2, 12, 12))
    coco(FILE, [SQUARE])
    [sample] = build("coco", read=["instances"]).values()
    assert sample["jpg"].shape == (40, 20, 3) and sample["boxes"] == [white_box(sample["jpg"])]
    assert np.array_equal(sample["instances.png"], sample["jpg"].min(axis=2) > 170)


def test_labels_drawn_on_the_upright_image_stay(build):
    image("data/train2017/a.jpg", orientation=6, white=(2, 2, 12, 12))
    coco(FILE, [{"bbox": [8, 2, 10, 10]}], size=(20, 40))
    [sample] = build("coco").values()
    assert sample["boxes"] == [white_box(sample["jpg"])] == [[8, 2, 18, 12]]


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        ({"category_id": 5, **SQUARE}, "annotation 1: the category_id 5 is not under categories"),
        ({"image_id": 5, **SQUARE}, "the image id 5, which no image has"),
        ({"bbox": [1, 2, 3]}, "annotation 1: bbox should be x, y, width and height"),
        ({"bbox": [9, 2, -3, 4]}, "annotation 1: the box's width or height is negative"),
        ({"bbox": [50, 2, 3, 4]}, "holds nothing of train2017/a.jpg, which is 40x20"),
        ({"bbox": [1, "wide", 3, 4]}, "$.bbox[1]"),
        ({"bbox": [1, float("nan"), 3, 4]}, "instances_train2017.json:23: JSON is malformed"),
        (SQUARE | {"segmentation": [[0, 0, 1e12, 0, 5, 5]]}, "the polygon reaches far outside"),
        (SQUARE | {"segmentation": [[0, 0, 9, 0, 5, 5, 1]]}, "an x without its y"),
        (SQUARE | {"segmentation": {"size": [20, 40], "counts": [0, 9999]}}, "counts add up to 9999"),
        (SQUARE | {"segmentation": {"size": [20, 40], "counts": "0ooo1"}}, "counts add up to"),
        (SQUARE | {"segmentation": {"size": [40, 20], "counts": [0, 800]}}, "are [40, 20], not [20, 40]"),
    ],
)
def test_a_broken_annotation_is_named(build, annotation, message):
    image("data/train2017/a.jpg")
    coco(FILE, [annotation, SMALL])
    assert message in build.error("coco", read=["instances"])


@pytest.mark.parametrize("size", [(80, 40), (20, 40)])
def test_an_image_of_another_size_than_stated_is_refused(build, size):
    image("data/train2017/a.jpg")
    coco(FILE, [SMALL], size=size)
    assert f"train2017/a.jpg is {size[0]}x{size[1]}, but it is 40x20" in build.error("coco")


def test_the_card_tells_what_was_not_read(build):
    image("data/train2017/a.jpg"), image("data/train2017/b.jpg")
    coco(FILE, [{"bbox": [1, 1, 5, 0]}, SQUARE | {"keypoints": [3, 3, 2]}])
    save(FILE, b"\xef\xbb\xbf" + Path(FILE).read_bytes())
    [sample] = build("coco").values()
    assert sample["boxes"] == [[2, 2, 12, 12]]
    card = Path("out/README.md").read_text()
    assert all(word in card for word in ("annotation 1.", "only its boxes are read", "train2017/b.jpg", "keypoints"))


def test_real_annotations_match_pycocotools(build, shared):
    root = shared / "formats" / "tinycoco"
    samples = build("coco", ["val"], root, read=["instances"])
    reference = COCO(root / "annotations" / "instances_val2017.json")
    assert len(samples) == len(reference.imgs) == 6
    for entry in reference.imgs.values():
        sample, annotations = samples[f"images/val2017/{entry['file_name']}"], reference.imgToAnns[entry["id"]]
        assert sample["names"] == [reference.cats[annotation["category_id"]]["name"] for annotation in annotations]
        boxes = [[x, y, x + w, y + h] for x, y, w, h in (annotation["bbox"] for annotation in annotations)]
        assert np.allclose(sample["boxes"], boxes, atol=0.02)
        masks = np.array([reference.annToMask(annotation) for annotation in annotations], bool)
        assert np.array_equal(sample["instances.png"] > 0, masks.any(axis=0))
        assert all(mask[sample["instances.png"] == number].all() for number, mask in enumerate(masks, 1))


@pytest.mark.parametrize("layout", ["coco", "coco_instances", "coco_roboflow", "mmdet_coco", "coco_person_keypoints"])
def test_datumaro_s_layouts(build, shared, layout):
    root = shared / "formats" / "datumaro" / "coco_dataset" / layout
    samples = {s["split"]: s for s in build("coco", ["train", "val"], root, **Coco.recognise(root).options).values()}
    assert (samples["val"]["names"], samples["val"]["crowd"]) == (["a", "b"], [False, True])
    assert np.bincount(samples["val"]["instances.png"].ravel()).tolist() == [30, 2, 18]
    assert json.dumps(samples["train"]["boxes"]) == "[[2.0, 2.0, 5.0, 3.0]]"
