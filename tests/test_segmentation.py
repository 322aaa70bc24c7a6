"""Formats with masks: every pixel keeps its class."""

import json
import unicodedata
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from source_fixtures import boxes, picture, read_source, row, save, stripes

__all__ = ["read_source"]  # a fixture

IDS = stripes(0, 1, 1, 2, 2, 0)
NAMES = ["road", "car", "car", "sky", "sky", "road"]
COLOURS = {"road": [128, 64, 128], "car": [0, 0, 142], "sky": [70, 130, 180]}
PALETTE = np.array(list(COLOURS.values()), np.uint8)


@pytest.mark.parametrize(
    "write_mask",
    [
        lambda path: save(path, IDS),
        lambda path: save(path, IDS.astype(np.uint16)),
        lambda path: save(path, np.dstack([IDS] * 3)),
        lambda path: save(path, np.dstack([IDS, IDS * 0 + 255])),
        lambda path: cv2.imwrite(path, np.dstack([IDS] * 3).astype(np.uint16)),
        lambda path: save(path, IDS, palette=[[0, 0, 0], [128, 0, 0], [0, 128, 0]]),
        lambda path: save(path, IDS, palette=PALETTE),
        lambda path: save(path, 2 - IDS, palette=PALETTE[::-1]),
        lambda path: save(path, 2 - IDS, palette=[[2] * 3, [1] * 3, [0] * 3]),
        lambda path: save(path, PALETTE[IDS]),
        lambda path: save(path, np.dstack([PALETTE[IDS], IDS * 0 + 255])),
    ],
    ids="grey deep rgb alpha deep-rgb voc-palette palette reordered-palette optimised colour rgba".split(),  # noqa: SIM905
)
def test_every_way_to_store_a_mask(read_source, write_mask):
    save("data/images/a.png")
    Path("data/masks").mkdir()
    write_mask("data/masks/a.png")
    assert row(read_source("masks", classes=COLOURS)["images/a.png"]) == NAMES


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("classes.txt", "road\ncar\nsky\n\n"),
        ("label_colors.txt", "128 64 128\troad\n0 0 142\t\tcar\n70 130 180 sky"),
        ("labelmap.txt", "# label:color_rgb:parts:actions\nroad:128,64,128::\ncar:0,0,142::\nsky:70,130,180::\n"),
        ("class_dict.csv", "Our classes\nName;R;G;B\nroad;128;64;128\n;;;\ncar;0;0;142\nsky;70;130;180\n"),
    ],
)
def test_class_files_as_windows_saves_them(read_source, file, text):
    save("data/images/a.png")
    save("data/masks/a.png", IDS if file == "classes.txt" else PALETTE[IDS])
    Path("data", file).write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert row(read_source("masks")["images/a.png"]) == NAMES


def test_black_and_white_masks(read_source):
    save("data/images/a.png")
    save("data/images/b.png")
    save("data/masks/a.png", stripes(0, 0, 0, 255, 255, 255))
    save("data/masks/b.png", stripes(*[[0, 0, 0]] * 6))
    for classes in ({"road": 255, "other": 0}, {"road": "#ffffff", "other": "#000000"}):
        samples = read_source("masks", classes=classes)
        assert row(samples["images/b.png"]) == ["other"] * 6
        assert row(samples["images/a.png"]) == ["other"] * 3 + ["road"] * 3


@pytest.mark.parametrize("orientation", range(1, 9))
def test_masks_follow_exif(read_source, orientation):
    exif, stored = Image.Exif(), picture(0) % 3
    exif[0x0112] = orientation
    for name in "abc":
        save(f"data/images/{name}.png", stored, exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(Image.open("data/images/a.png")))
    save("data/masks/a.png", upright[..., 0])
    save("data/masks/b.png", stored[..., 0], exif=exif)
    save("data/masks/c.png", (stored if orientation > 4 else upright)[..., 0])
    samples = read_source("masks", classes=list("xyz")).values()
    assert [(s["png"] == upright).all() and (s["mask.png"] == upright[..., 0]).all() for s in samples] == [True] * 3


def test_odd_names_clutter_and_splits(read_source, write):
    images = ["train/a.b c.JPG", "train/x/1.png", "train/y/1.png", f"Valid/{unicodedata.normalize('NFD', 'é')}.png"]
    masks = ["train/a.b c.png", "train/x/1_mask.png", "train/y/1.PNG", "val/é.png"]
    for number, (image, mask) in enumerate(zip(images, masks, strict=True)):
        save(f"data/Images/{image}")
        save(f"data/masks/{mask}", IDS * 0 + number)
    for clutter in ("Images/.DS_Store", "masks/train/Thumbs.db", "masks/train/._1.png", "Images/__MACOSX/1.png"):
        write(f"data/{clutter}", "junk")
    samples = read_source("masks", sides=("train", "val"), classes=list("abcd"))
    found = [(row(sample := samples[f"Images/{image}"])[0], sample["split"]) for image in images]
    assert found == [("a", "train"), ("b", "train"), ("c", "train"), ("d", "val")] and len(samples) == 4


def test_faults_are_named_or_skipped(read_source):
    faults = {"size": IDS[:3], "id": IDS + 1, "colour": PALETTE[IDS] + 1}
    for name, mask in {"good": IDS, **faults}.items():
        save(f"data/images/{name}.png")
        save(f"data/masks/{name}.png", mask)
    save("data/images/lonely.png")
    assert "lonely.png: no mask of the same name" in read_source("masks", classes=COLOURS, code=2)
    assert list(read_source("masks", classes=COLOURS, skip_bad_files=True)) == ["images/good.png"]
    reasons = " ".join(json.loads(next(Path().glob("out*/index.json")).read_text())["skipped"]["it"].values())
    assert all(why in reasons for why in ("mask is 6x3", "holds the id 3", "colour [129, 65, 129] at x=0, y=0"))


def test_instance_masks(read_source):
    save("data/images/a.png")
    save("data/instances/a.png", stripes(0, 300, 300, 7, 0, 0, dtype=np.uint16))
    sample = read_source("masks", read=["instances"], classes=["person"])["images/a.png"]
    assert boxes(sample) == [("person", [3, 0, 4, 4]), ("person", [1, 0, 3, 4])]
    assert sample["instances.png"][0].tolist() == [0, 2, 2, 1, 0, 0]
    save("data/masks/a.png", IDS)
    sample = read_source("masks", read=["instances"], classes=COLOURS, class_map={"sky": None})["images/a.png"]
    assert boxes(sample) == [("car", [1, 0, 3, 4])] and sample["instances.png"][0].tolist() == [0, 1, 1, 0, 0, 0]


CITY = ["road", "car", "car", "person", None, "car"]
CITY_MASKS = {
    "labelIds": stripes(7, 26, 26, 24, 9, 26),
    "labelTrainIds": stripes(0, 13, 13, 11, 255, 13),
    "instanceIds": stripes(7, 26000, 26000, 24, 9, 26001, dtype=np.uint16),
    "color": stripes(*[(128, 64, 128), (0, 0, 142), (0, 0, 142), (220, 20, 60), (250, 170, 160), (0, 0, 142)]),
}


def _city(split, masks):
    save(image := f"data/leftImg8bit/{split}/ulm/ulm_{split}_leftImg8bit.png")
    for kind, mask in masks.items():
        save(f"data/gtFine/{split}/ulm/ulm_{split}_gtFine_{kind}.png", mask)
    return image.removeprefix("data/")


@pytest.mark.parametrize("kind", CITY_MASKS)
def test_cityscapes_from_any_of_its_masks(read_source, kind):
    image = _city("train", {kind: CITY_MASKS[kind]})
    _city("test", {kind: CITY_MASKS[kind]})
    samples = read_source("cityscapes", sides=("train", "test"))
    sample = samples[image]
    assert len(samples) == 2
    assert row(sample) == CITY and sample["mask.png"][0].tolist() == [0, 13, 13, 11, 255, 13]


def test_cityscapes_instances_and_its_withheld_test_labels(read_source):
    train, val = _city("train", CITY_MASKS), _city("val", CITY_MASKS)
    _city("test", dict.fromkeys(CITY_MASKS, stripes(0, 0, 1, 1, 3, 3)))
    samples = read_source("cityscapes", sides=("train", "val"), read=["masks", "instances"])
    sample = samples[val]
    assert set(samples) == {train, val} and "1 test image without labels" in sample["notes"] and row(sample) == CITY
    assert boxes(sample) == [("person", [3, 0, 4, 4]), ("car", [1, 0, 3, 4]), ("car", [5, 0, 6, 4])]
    assert sample["json"]["crowd"] == [True, False, False] and sample["instances.png"][0].tolist() == [0, 2, 2, 1, 0, 3]
    assert row(read_source("cityscapes", all_classes=True)[train])[4] == "parking"


def test_kitti_masks(read_source):
    save("data/training/image_2/0_10.png")
    save("data/testing/image_2/0_10.png")
    save("data/training/semantic/0_10.png", CITY_MASKS["labelIds"])
    instances = CITY_MASKS["labelIds"].astype(np.uint16) * 256 + stripes(0, 1, 1, 0, 0, 2)
    save("data/training/instance/0_10.png", instances)
    [sample] = read_source("kitti_masks", read=["masks", "boxes"]).values()
    assert row(sample) == CITY and sample["json"]["crowd"] == [True, False, False] and "instances.png" not in sample
    assert boxes(sample) == [("person", [3, 0, 4, 4]), ("car", [1, 0, 3, 4]), ("car", [5, 0, 6, 4])]


def test_gta5_with_its_splits(read_source, cli):
    from scipy.io import savemat

    palette = np.zeros((35, 3))
    palette[[7, 17, 18, 26, 34]] = (128, 64, 128), (153, 153, 153), (153, 153, 153), (0, 0, 142), (0, 0, 142)
    for name in ("00001", "00010"):
        save(f"data/images/{name}.png")
        save(f"data/labels/{name}.png", stripes(7, 17, 18, 26, 34, 0), palette=palette)
    savemat("data/split.mat", {"trainIds": [[1]], "valIds": [[10]], "testIds": [[11]]})
    sample = read_source("gta5", sides=("train", "val"))["images/00010.png"]
    assert row(sample) == ["road", "pole", None, "car", None, None] and sample["split"] == "val"
    assert json.loads(cli("inspect", "data", "--json").out)["format"] == "gta5"


@pytest.mark.parametrize(("camera", "twelfth"), [("", "motorcycle"), ("Stereo_Left/Omni_F/", "lane marking")])
def test_synthia_keeps_classes_in_a_16_bit_channel(read_source, camera, twelfth):
    save(f"data/RGB/{camera}0.png")
    Path(f"data/GT/LABELS/{camera}").mkdir(parents=True)
    classes = stripes(0, 1, 3, 10, 12, 15, dtype=np.uint16)
    cv2.imwrite(f"data/GT/LABELS/{camera}0.png", np.dstack([classes * 0, classes * 500, classes]))
    assert row(read_source("synthia")[f"RGB/{camera}0.png"]) == [
        None,
        "sky",
        "road",
        "person",
        twelfth,
        "traffic light",
    ]


def test_camvid_as_segnet_and_as_its_authors_have_it(read_source, write):
    for split in ("train", "test"):
        save(f"segnet/{split}/{split}.png")
        save(f"segnet/{split}annot/{split}.png", stripes(0, 3, 8, 9, 10, 11))
        save(f"data/701_StillsRaw_full/{split}.png")
        save(f"data/LabeledApproved_full/{split}_L.png", stripes(*[(128, 128, 128), (64, 0, 128), (0, 0, 0)] * 2))
    write("data/test.txt", "test.png")
    sample = read_source("camvid", "segnet", sides=("train", "test"))["test/test.png"]
    assert row(sample) == ["sky", "road", "car", "pedestrian", "cyclist", None] and sample["split"] == "test"
    sample = read_source("camvid", sides=("train", "test"))["701_StillsRaw_full/test.png"]
    assert row(sample) == ["Sky", "Car", None] * 2 and sample["split"] == "test" and len(sample["names"]) == 31


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("images/10k/val/a.jpg", "labels/sem_seg/masks/val/a.png"),
        ("seg/images/val/a.jpg", "seg/labels/val/a_train_id.png"),
        ("a.jpg", "a.png"),
    ],
)
def test_bdd100k_masks(read_source, image, mask):
    save(f"data/{image}")
    save(f"data/{mask}", CITY_MASKS["labelTrainIds"])
    assert row(read_source("bdd100k")[image]) == CITY


@pytest.mark.parametrize("file", ["det_20/det_train.json", "bdd100k_labels_images_train.json", "100k/train/{}.json"])
def test_bdd100k_boxes(read_source, write, file):
    name = "0000f77c-6257be58"
    labels = [
        {"category": "person", "box2d": {"x1": 1.5, "y1": 0, "x2": 3, "y2": 3.5}, "attributes": {"occluded": True}},
        {"category": "lane", "poly2d": []},
    ]
    frames = [{"name": f"{name}.jpg", "labels": labels}, {"name": "empty.jpg"}]
    alone = {"name": name, "frames": [{"objects": labels}]}
    write(f"data/labels/{file.format(name)}", json.dumps(alone if "{}" in file else frames))
    for image in (f"100k/train/{name}", "100k/train/empty", "100k/test/other", f"10k/train/{name}"):
        save(f"data/images/{image}.jpg")
    samples = read_source("bdd100k", read=["boxes"])
    sample = samples.pop(f"images/100k/train/{name}.jpg")
    assert boxes(sample) == [("pedestrian", [1.5, 0, 4, 4])] and sample["json"]["occluded"] == [True]
    assert [boxes(other) for other in samples.values()] == ([] if "{}" in file else [[]])


@pytest.mark.parametrize(
    ("kind", "folder", "image", "classes"),
    [
        ("synthia", "synthia_dataset/rand", "RGB/000000.png", "sky sky building building road"),
        ("synthia", "synthia_dataset/al", "RGB/000001.png", "car bicycle bicycle road road"),
        ("synthia", "synthia_dataset/sf", "RGBLeft/000000.png", "road road terrain terrain terrain"),
        ("synthia", "synthia_dataset/rand_meta_file", "RGB/000001.png", "building building person person road"),
        ("synthia", "synthia_dataset/rand_custom_labelmap", "RGB/000000.png", "sky sky sky road road"),
        ("kitti_masks", "kitti_dataset/kitti_segmentation", "training/image_2/000030_11.png", "train train wall - -"),
        ("camvid", "camvid_dataset", "train/0001TP_006690.png", "Bicyclist Bicyclist Road Bicyclist Bicyclist"),
    ],
)
def test_datumaros_files(read_source, shared, kind, folder, image, classes):
    sample = read_source(kind, shared / "formats/datumaro" / folder)[image]
    assert [name or "-" for name in row(sample)] == classes.split()
