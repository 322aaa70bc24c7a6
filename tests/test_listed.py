"""Class folders, plain images, tables and lists."""

import unicodedata
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from source_fixtures import boxes, read_source, save

from synthgen.sources.table import Row

__all__ = ["read_source"]  # a fixture


def _classes(samples):
    return {file: (sample["json"]["class"], sample["split"]) for file, sample in samples.items()}


def test_folders_keep_their_own_splits(read_source):
    expected = {"Train/bus/1.png": ("bus", "train"), "Train/train/1.png": ("train", "train")}
    expected |= {"valid/train/1.png": ("train", "val")}
    for file in expected:
        save(f"data/{file}")
    assert _classes(read_source("folders", sides=("train", "val"))) == expected
    assert _classes(read_source("folders", "data/Train"))["train/1.png"] == ("train", "train")
    save("data/valid/stray.png")
    assert "stray.png: this image has no class" in read_source("folders", code=2)


def test_images_of_every_mode_keep_their_colours(read_source, write):
    save("data/deep grey.png", np.full((4, 6), 0x8000, np.uint16))
    cv2.imwrite("data/deep.colour.png", np.full((4, 6, 3), (0x1000, 0x8000, 0xF000), np.uint16))
    save("data/a/grey.PNG", Image.new("LA", (6, 4), (90, 255)))
    save("data/b/čmyk.JPG", Image.new("CMYK", (6, 4), (0, 255, 255, 0)), quality=100)
    write("data/__MACOSX/._a.png", "junk")
    samples = read_source("images")
    colours = {file: sample["png"][0, 0].tolist() for file, sample in samples.items()}
    assert colours == {
        "deep grey.png": [128] * 3,
        "deep.colour.png": [240, 128, 16],
        "a/grey.PNG": [90] * 3,
        "b/čmyk.JPG": [255, 0, 0],
    }
    assert "cls" not in samples["a/grey.PNG"]


@pytest.mark.parametrize(
    "text",
    [
        "file,label\na/1.png,cat\nb/1.png,dog\né 2.x.JPG,dog\n",
        "\ufeffMy photos;;\r\n\r\nLabel;File Name;Note\r\ncat;a\\1.png;\r\n;;\r\ndog;b\\1.png;x\r\ndog;é 2.x.JPG;\r\n",
        'image_id\tweather\nC:\\me\\images\\a\\1.png\tcat\n"b/1"\tdog\né 2.x.jpg\t dog \n',
    ],
)
def test_tables_of_classes(read_source, text):
    accented = unicodedata.normalize("NFD", "images/é 2.x.JPG")
    expected = {"images/a/1.png": "cat", "images/b/1.png": "dog", accented: "dog"}
    for file in (*expected, "images/other.png"):
        save(f"data/{file}")
    Path("data/labels.csv").write_bytes(text.encode())
    samples = read_source("csv")
    assert {file: sample["json"]["class"] for file, sample in samples.items()} == expected
    assert "1 image that no table lists" in samples[accented]["notes"]


@pytest.mark.parametrize(
    "text",
    [
        "filename,width,height,class,xmin,ymin,xmax,ymax\n1.png,6,4,car,1.5,0,3,2\n1.png,6,4,bus,3,1,7,4\n2.png,6,4,,,,,",
        "\ufeffFILE;X;Y;Width;Height;Class\r\n1.png;1,5;0;1,5;2;car\r\n2.png;;;;;\r\n1.png;3;1;3;3;bus\r\n",
        "ImageID,LabelName,XMin,XMax,YMin,YMax\n1,car,0.25,0.5,0,0.5\n1,bus,0.5,1.00000002,0.25,1\n2,,,,,\n",
    ],
)
def test_tables_of_boxes(read_source, text):
    save("data/1.png")
    save("data/2.png")
    Path("data/boxes.csv").write_bytes(text.encode())
    samples = read_source("csv")
    assert boxes(samples["1.png"]) == [("car", [1.5, 0, 3, 2]), ("bus", [3, 1, 6, 4])] and boxes(samples["2.png"]) == []


def test_named_columns_and_a_column_of_splits(read_source, write):
    save("data/1.png")
    save("data/2.png")
    write("data/meta/all.csv", "photo,kind,town,set\n1.png,007,A,Training\n2.png,NO,B,test\n")
    options = {"table": "meta/all.csv", "sides": ("train", "test")}
    assert "'columns: {file: NAME}'" in read_source("csv", code=2, **options)
    samples = read_source("csv", columns={"file": "photo", "label": "kind"}, **options)
    assert _classes(samples) == {"1.png": ("007", "train"), "2.png": ("NO", "test")}


def test_imagenet_lists(read_source, write):
    for split, label in (("train", 2), ("val", 0)):
        save(f"data/images/{split}/a b.jpg")
        Path(f"data/{split}.txt").write_text(f"a b.jpg {label}\n\n", encoding="utf-8-sig", newline="\r\n")
    write("data/synsets.txt", "ant\nbee\ncat\n")
    samples = read_source("csv", sides=("train", "val"))
    assert _classes(samples) == {"images/train/a b.jpg": ("cat", "train"), "images/val/a b.jpg": ("ant", "val")}
    assert samples["images/train/a b.jpg"]["cls"] == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\n1.png,cat", "t.csv:2: 1.png could be a/1.png or b/1.png"),
        ("file,label\nc/1.png,cat", "t.csv:2: the image c/1.png is missing"),
        ("file,label\na/1.png,cat\na/1.png,dog", "t.csv:3: a/1.png has the class 'dog' here, but 'cat' at"),
        ("file,label\na/1.png,", "t.csv:2: label is empty"),
        ('file,x0,y0,x1,y1\na/1.png,0,0,"1,234",2', "t.csv:2: x1 is 1,234, whose comma"),
        ("file;x0;y0;x1;y1\na/1.png;0;0;1.100;2", "t.csv:2: x1 is 1.100, whose point"),
        ("file,x0,y0,x1,y1\na/1.png,3,0,2,2", "t.csv:2: the box from (3, 0) to (2, 2) is empty"),
        ("file,x0,y0,x1,y1\na/1.png,0,0,nan,2", "t.csv:2: x1 should be a number"),
        ("file,x0,y0,x1,y1\na/1.png,8,0,9,2", "t.csv:2: the box from (8, 0) to (9, 2) holds nothing of a/1.png"),
    ],
)
def test_faults_name_the_line(read_source, write, text, message):
    save("data/a/1.png")
    save("data/b/1.png")
    write("data/t.csv", text)
    assert message in read_source("csv", code=2)


@given(st.floats(-1e6, 1e6), st.sampled_from(["{!r}", "{:.4f}", "{:E}"]), st.sampled_from(".,"))
def test_numbers_read_the_same_with_either_decimal_mark(number, form, mark):
    text = form.format(round(number, 6))
    assert Row(Path("t.csv"), 1, {"x": text.replace(".", mark)}, ";" if mark == "," else ",").number("x") == float(text)


def test_files_beside_a_table_do_not_mislabel(read_source, write):
    save("data/train/1.png")
    save("data/test/2.png")
    write("data/train.csv", "id,label\n1,fog\n")
    write("data/test.csv", "id\n2\n")
    write("data/sample_submission.csv", "id,label\n2,fog\n")
    write("data/classes.txt", "road\ncar\n")
    assert _classes(read_source("csv")) == {"train/1.png": ("fog", "train")}
