"""Impossible values and damage in a source's files, one case of each kind. tests/fuzz looks for more."""

import io
import json
import tarfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from object_files import Builds, coco, image, recipe, save, voc
from PIL import Image
from pycocotools import mask as rle
from scipy.io import savemat
from source_fixtures import encoded, picture

from synthgen.sources.finder import ImageFinder
from synthgen.sources.objects.shapes import corners_of, run_lengths
from synthgen.sources.segmentation.runs import Regions

BOX = {"bbox": [2, 2, 10, 10]}
SMALL_MASKS = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=40), elements=st.integers(0, 3))


@pytest.fixture
def build(cli, read_samples, read_index):
    image("data/a.jpg")
    return Builds(cli, read_samples, read_index)


def test_a_name_that_a_list_repeats_shifts_no_other_class(build):
    save("data/classes.txt", "car\ncar\nbus\ntruck\n")
    save("data/a.txt", "".join(f"{label} 0.5 0.5 0.2 0.2\n" for label in range(4)))
    assert build("yolo")["a.jpg"]["names"] == ["car", "car", "bus", "truck"]


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (BOX | {"segmentation": {"size": [20, 40], "counts": "55"}}, "counts add up to 10, not to 40x20"),
        (BOX | {"score": "nan"}, "$.score"),
        ({"bbox": [9, 2, 1e-9, 4], "segmentation": [[1, 1, 5, 1, 5, 5]]}, "holds nothing of a.jpg"),  # in float32
        ({"file_name": "\0", "segments_info": [BOX | {"id": 1, "category_id": 1}]}, "is missing"),
    ],
)
def test_an_impossible_coco_value_is_named(build, annotation, message):
    coco("data/a.json", [annotation])
    assert message in build.error("coco", read=["instances"])


def test_an_attribute_out_of_range_is_someone_else_s(build):
    coco("data/a.json", [BOX | {"attributes": {"occlusion": "1e19", "alpha": "inf", "occluded": True}}])
    assert build("coco")["a.jpg"]["json"].keys() & {"occlusion", "alpha", "occluded"} == {"occluded"}


@pytest.mark.parametrize(
    ("kind", "file", "content", "message"),
    [
        ("csv", "t.csv", "file,x,y,w,h\na.jpg,1,1,1e99,2", "t.csv:2: w should be a number"),
        ("voc", "labelmap.txt", f"car:{'9' * 5000},0,0::", "labelmap.txt:1: expected name:red"),
        ("masks", "dataset_meta.json", '{"labels": ["a", "a", "b"]}', "'a' is listed twice"),
    ],
    ids=["csv", "voc", "masks"],
)
def test_an_impossible_list_is_named(build, kind, file, content, message):
    voc("data/a.xml", [("car", (1, 1, 5, 5))])
    save(f"data/{file}", content)
    assert message in build.error(kind)


def test_a_split_file_that_crashes_scipy_is_named(shell):
    image("data/images/1.png"), image("data/labels/1.png")
    savemat(file := io.BytesIO(), {"trainIds": [1.0]})
    save("data/split.mat", file.getvalue()[:-16] + b"\0" + file.getvalue()[-15:])  # the numbers' type
    assert "split.mat: expected" in shell("synthgen", "build", recipe("gta5"), "--out", "out", code=2).err


def test_a_bdd_corner_beyond_any_image_is_named(build):
    label = {"category": "car", "box2d": {"x1": 1, "y1": 1, "x2": 1e300, "y2": 5}}
    save("data/det_val.json", json.dumps([{"name": "a.jpg", "labels": [label]}]))
    assert "$[0].labels[0].box2d.x2" in build.error("bdd100k", read=["boxes"])


@pytest.mark.parametrize(("kind", "file"), [("coco", "b.json"), ("voc", "ImageSets/val.txt"), ("yolo", "a.txt")])
def test_a_broken_link_to_labels_is_named(build, cli, kind, file):
    voc("data/a.xml", [("car", (1, 1, 5, 5))])
    Path("data/ImageSets").mkdir()
    Path("data", file).symlink_to("gone")
    assert f"{file}: No such file" in build.error(kind)
    if kind == "yolo":  # every format's search looks at text files
        assert "voc" in cli("inspect", "data").out


def test_a_mask_with_a_negative_id_is_named_by_inspect(cli):
    image("data/images/a.jpg")
    Path("data/masks").mkdir()
    Image.fromarray(np.full((20, 40), -1, np.int32)).save("data/masks/a.tif")
    result = cli("inspect", "data", code=2)
    assert "a.tif: holds the id -1" in result.out + result.err


def test_colours_in_place_of_cityscapes_instance_ids_are_named(build):
    image("data/leftImg8bit/a_leftImg8bit.png"), image("data/gtFine/a_gtFine_instanceIds.png")
    assert "a_gtFine_instanceIds.png: holds the id" in build.error("cityscapes")


def _tar(members, **fields):
    with Path("data/a.tar").open("wb") as file:
        for name, content in members.items():
            (header := tarfile.TarInfo(name)).size = len(content)
            for field, value in fields.items():
                setattr(header, field, value)
            file.write(header.tobuf() + content + bytes(-len(content) % 512))
        file.write(bytes(1024))


@pytest.mark.parametrize(
    "fields", [{"name": "x" * 300}, {"pax_headers": {"GNU.sparse.map": "x"}}, {"pax_headers": {"size": "-1536"}}]
)
def test_a_tar_with_an_impossible_header_is_named(build, fields):
    _tar({"cat/a.png": b"x", "cat/b.png": b"x"}, **fields)
    assert "a.tar: damaged" in build.error("folders", path="data/a.tar")


def test_a_zip_whose_member_starts_before_the_file_is_named(build):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("cat/a.png", b"x")
    save("a.zip", file.getvalue()[:-6] + b"\xff" + file.getvalue()[-5:])  # the offset of the list of members
    assert "a.zip: damaged" in build.error("folders", path="a.zip")


@pytest.mark.parametrize(
    ("facts", "numbers", "message"),
    [
        ({"location": [[1, 2]]}, np.zeros((4, 6), np.uint8), "its JSON should have"),
        ({"score": ["nan"]}, np.zeros((4, 6), np.uint8), "its JSON should have"),
        ({}, np.full((4, 6), -1, np.int32), "its instance mask should hold"),
    ],
)
def test_impossible_labels_in_a_shard_are_named(build, facts, numbers, message):
    facts = json.dumps({"boxes": [[1, 1, 3, 3]], "labels": [0], **facts}).encode()
    _tar({"0.png": encoded(picture(0)), "0.json": facts, "0.instances.png": encoded(numbers, "TIFF")})
    assert message in build.error("webdataset")


def test_namesakes_in_many_folders_are_found_in_linear_time():
    find, started = ImageFinder(f"{folder}/1.png" for folder in range(5000)), time.process_time()
    assert all(find(f"C:\\data\\{folder}\\1.PNG", None, "") == f"{folder}/1.png" for folder in range(5000))
    assert time.process_time() - started < 2


@given(SMALL_MASKS)
def test_compressed_counts_mean_what_pycocotools_wrote(mask):
    (height, width), pixels = mask.shape, np.asfortranarray(mask == 1, np.uint8)
    written = rle.encode(pixels)
    counts = run_lengths({"size": [height, width], "counts": written["counts"].decode()}, (width, height), "")
    assert np.array_equal(np.repeat(np.arange(len(counts)) % 2, counts), pixels.ravel("F"))
    x, y, across, down = rle.toBbox(written)
    assert corners_of(counts, height) == (x, y, x + across, y + down)


@given(SMALL_MASKS)
def test_regions_found_from_runs_are_those_of_the_pixels(mask):
    regions = Regions(mask, classes := mask[::-1, ::-1], "")
    assert np.array_equal(regions.spread(regions.codes), mask)
    for code, box, votes in zip(regions.codes, regions.boxes(), regions.votes(), strict=True):
        rows, columns = np.nonzero(mask == code)
        assert box.tolist() == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        assert np.array_equal(votes, np.bincount(classes[mask == code], minlength=256))
