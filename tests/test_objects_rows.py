"""format: yolo and kitti, whose labels are rows of text."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from object_files import Builds, image, save, white_box

from synthgen.registry import FORMATS
from synthgen.sources.objects.formats import Kitti, Yolo

ROW, BOX = "1 0.5 0.5 0.5 0.25\n", [10, 7.5, 30, 12.5]
CAR = "Car 0.25 1 -1.57 2.5 3 20 15 1.5 1.6 3.9 0.47 1.49 69.44 -1.56"
DONT_CARE = "DontCare -1 -1 -10 30 1 38 9 -1 -1 -1 -1000 -1000 -1000 -10"


@pytest.fixture
def build(cli, read_samples, read_index):
    return Builds(cli, read_samples, read_index)


def labelled(name, rows=ROW, **looks):
    image(f"data/images/{name}", **looks)
    save(f"data/labels/{name.rpartition('.')[0]}.txt", rows)


def test_ids_without_names_stay_the_ids(build):
    labelled("a.jpg", "3 0.5 0.5 0.5 0.25\n8 0.75 0.5 0.50000004 1.00000002\n")
    [sample] = build("yolo").values()
    assert (sample["labels"], sample["names"]) == ([3, 8], ["3", "8"])
    assert sample["boxes"] == [BOX, [20, 0, 40, 20]]


@pytest.mark.parametrize(
    "rows",
    [
        "\ufeff1 0.5 0.5 0.5 0.25\r\n\r\n",
        "1\t0,5\t0,5\t0,5\t0,25",
        "1;0,5;0,5;0,5;0,25\r\n;;;;\r\n",
        "1,0.5,0.5,0.5,0.25\r",
        "1, 0.5, 0.5, 0.5, 0.25",
        "  1.0  5e-1 .5 0.5 2.5E-01 \n",
        "Class X Y Width Height\n1 0.5 0.5 0.5 0.25",
    ],
)
def test_rows_as_windows_and_spreadsheets_save_them(build, rows):
    labelled("a.jpg", rows)
    save("data/classes.txt", "\ufeffcar\r\ntraffic light\r\n\r\n")
    [sample] = build("yolo").values()
    assert (sample["names"], sample["boxes"]) == (["traffic light"], [BOX])


def test_an_empty_label_file_is_a_negative_and_a_missing_one_is_not(build):
    labelled("a.jpg"), labelled("empty.jpg", ""), image("data/images/missing.jpg")
    assert "missing.jpg: no label file has this name" in build.error("yolo")
    proposal = Yolo.recognise(Path("data"))
    samples = build("yolo", **proposal.options)
    assert {file: sample["boxes"] for file, sample in samples.items()} == {
        "images/a.jpg": [BOX],
        "images/empty.jpg": [],
    }
    assert "images/missing.jpg" in Path("out/README.md").read_text()
    assert build("yolo", unlabelled="negative")["images/missing.jpg"]["boxes"] == []
    [(file, sample)] = build("yolo", **proposal.unlabelled).items()
    assert file == "images/missing.jpg" and "boxes" not in sample


def test_odd_names_keep_their_own_labels(build):
    names = ["v1.2 final.JPG", "v1.3 final.jpeg", "žąsis.png", "a/1.jpg", "b/1.jpg"]
    for number, name in enumerate(names):
        labelled(name, f"{number} 0.5 0.5 0.5 0.25")
    Path("data/labels/žąsis.txt").rename("data/labels/z\u030ca\u0328sis.txt")  # as a Mac spells it
    for clutter in ("images/.DS_Store", "images/Thumbs.db", "__MACOSX/images/1.jpg", "labels/._1.txt", "README.txt"):
        save(f"data/{clutter}", "junk")
    labels = {file: sample["labels"] for file, sample in build("yolo").items()}
    assert labels == {f"images/{name}": [number] for number, name in enumerate(names)}


def test_shares_are_of_the_upright_image(build):
    labelled("a.jpg", "0 0.65 0.175 0.5 0.25", orientation=6, white=(2, 2, 12, 12))
    [sample] = build("yolo").values()
    assert sample["boxes"] == [white_box(sample["jpg"])]


def test_polygons_give_boxes_and_both_masks(build):
    labelled("a.jpg", "0 0.25 0.25 0.5 0.25 0.5 0.5 0.25 0.5\n1 0.875 0.5 0.25 1")
    [sample] = build("yolo", read=["instances", "masks"]).values()
    assert sample["boxes"] == [[10, 5, 20, 10], [30, 0, 40, 20]]
    assert sample["instances.png"].sum() == sample["instances.png"][5:10, 10:20].sum() == 50
    assert sample["mask.png"][7, [0, 15, 35]].tolist() == [2, 0, 255]  # a box without a polygon is no background


@pytest.mark.parametrize(
    "files",
    [
        {"data.yaml": "\ufefftrain: ../images/a\r\nval: [/far/away/images/b]\r\nnames: [car, NO]\r\n"},
        {
            "d.yml": "path: ../x\ntrain: one.txt\nval: images/b\nnames:\n  1: 'NO'\n  0: car",
            "one.txt": "./images/a/1.jpg",
        },
        {
            "obj.data": "classes = 2\ntrain = data/t.txt\nvalid = data/v.txt\nbackup = images/",
            "obj.names": "car\nNO",
            "t.txt": "data/images/a/1.jpg",
            "v.txt": "D:\\darknet\\images\\b\\1.jpg",
        },
    ],
)
def test_a_config_gives_names_and_splits(build, files):
    labelled("a/1.jpg"), labelled("b/1.jpg")
    for name, text in files.items():
        save(f"data/{name}", text)
    found = {file: (sample["split"], sample["names"]) for file, sample in build("yolo", ["train", "val"]).items()}
    assert found == {"images/a/1.jpg": ("train", ["NO"]), "images/b/1.jpg": ("val", ["NO"])}


def test_validating_on_the_training_images_holds_nothing_out(build):
    labelled("1.jpg", "0 0.5 0.5 0.5 0.25 0.1 0.1 2")
    save("data/data.yaml", "train: images\nval: images\nkpt_shape: [1, 3]\nnames: [car]")
    assert build("yolo")["images/1.jpg"]["boxes"] == [BOX]
    assert any("'val' is the training images again" in note for note in build.index["notes"])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1 0.5 0.5 0.5", "has 4 values"),
        ("1 20 10 8 4", "20 should be a share"),
        ("2 0.5 0.5 0.5 0.5", "the class id is 2, but should be a whole number from 0 to 1"),
        ("car 0.5 0.5 0.5 0.5", "each value should be a number, not 'car'"),
        ("1 nan 0.5 0.5 0.5", "each value should be a number, not 'nan'"),
        ("1 1.5 0.5 0.5 0.5", "the box from (50, 5) to (70, 15) holds nothing"),
    ],
)
def test_a_broken_row_is_named(build, row, message):
    labelled("a.jpg", f"{ROW}\n{row}")
    save("data/obj.names", "car\nbus")
    assert f"a.txt:3: {message}" in build.error("yolo")


def test_labels_without_one_image_of_their_own_are_named(build):
    labelled("a.jpg"), image("data/images/a.png"), save("data/labels/lost.txt", ROW)
    error = build.error("yolo")
    assert "could belong to images/a.jpg or to images/a.png" in error and "lost.txt: no image has this name" in error
    Path("data/labels/lost.txt").unlink()
    assert list(build("yolo", exclude=["images/a.png"])) == ["images/a.jpg"]


@settings(max_examples=40)
@given(st.integers(2, 1400), st.integers(2, 60), st.data())
def test_whole_pixels_survive_six_decimals(width, height, data):
    (x0, x1), (y0, y1) = (
        sorted(data.draw(st.sets(st.integers(0, n), min_size=2, max_size=2))) for n in (width, height)
    )
    shares = (x0 + x1) / 2 / width, (y0 + y1) / 2 / height, (x1 - x0) / width, (y1 - y0) / height
    with tempfile.TemporaryDirectory() as folder:
        image(f"{folder}/a.jpg", (width, height))
        save(f"{folder}/a.txt", "0 " + " ".join(f"{share:.6f}" for share in shares))
        options = Yolo.model_validate({"path": folder}, context={"folder": Path()})
        assert options.open(None).read(0).objects.boxes.tolist() == [[x0, y0, x1, y1]]


def test_kitti_keeps_every_column_and_marks_dont_care(build):
    image("data/training/image_2/000000.png"), image("data/training/image_3/000000.png")
    image("data/testing/image_2/000000.png")
    save("data/training/label_2/000000.txt", f"{DONT_CARE}\r\n{CAR} 0.875\r\n")
    [sample] = build("kitti").values()
    assert build.index["classes"] == ["Car", "DontCare"]
    assert (sample["labels"], sample["crowd"], sample["boxes"][1]) == ([1, 0], [True, False], [2.5, 3, 20, 15])
    car = [
        sample[key][1] for key in ("truncation", "occlusion", "alpha", "dimensions", "location", "rotation_y", "score")
    ]
    assert car == [0.25, 1, -1.57, [1.5, 1.6, 3.9], [0.47, 1.49, 69.44], -1.56, 0.875]


def test_kitti_s_image_sets_divide_its_training_folder(build):
    for name in ("000000", "000001"):
        image(f"data/training/image_2/{name}.png"), image(f"data/testing/image_2/{name}.png")
        save(f"data/training/label_2/{name}.txt", CAR)
    for split, ids in {"train": "000001", "val": "000000", "trainval": "000000\n000001", "test": "000001"}.items():
        save(f"data/ImageSets/{split}.txt", ids)
    splits = {file: sample["split"] for file, sample in build("kitti", ["train", "val"]).items()}
    assert splits == {"training/image_2/000000.png": "val", "training/image_2/000001.png": "train"}


def test_a_short_kitti_row_is_named(build):
    image("data/image_2/0.png"), save("data/label_2/0.txt", f"{CAR}\n{CAR.rpartition(' ')[0]}")
    assert "0.txt:2: has 14 columns" in build.error("kitti")


def test_a_polygon_of_seven_points_is_not_taken_for_kitti(here):
    labelled("a.jpg", "0" + " 0.1 0.2 0.3 0.4 0.5 0.6 0.7" * 2)
    assert [name for name in ("coco", "voc", "kitti", "yolo") if FORMATS[name].recognise(Path("data"))] == ["yolo"]


def test_real_kitti_frames(build, shared):
    assert Kitti.recognise(shared / "scenes" / "kitti").options == {"read": ["boxes", "lidar"]}
    sample = build("kitti", path=shared / "scenes" / "kitti")["training/image_2/000001.png"]
    assert sample["names"] == ["Truck", "Car", "Cyclist", *["DontCare"] * 4]
    assert sample["boxes"][0] == [599.41, 156.4, 629.75, 189.25]


@pytest.mark.parametrize("layout", ["annotations", "labels", "strict"])
def test_datumaro_s_yolo_layouts(build, shared, layout):
    [sample] = build("yolo", path=shared / "formats" / "datumaro" / "yolo_dataset" / layout).values()
    assert sample["names"] == ["label_2", "label_4"] and np.allclose(sample["boxes"], [[0, 2, 4, 4], [3, 3, 5, 6]])
