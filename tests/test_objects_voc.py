"""format: voc."""

from pathlib import Path

import numpy as np
import pytest
from object_files import Builds, image, save, voc, white_box
from PIL import Image

from synthgen.sources.objects.formats import Voc, Yolo

ORIGINAL, TOOL = (f"<source><database>{name}</database></source>" for name in ("The VOC2007 Database", "Unknown"))
COLOURS = {0: (0, 0, 0), 1: (128, 0, 0), 2: (0, 128, 0), 7: (128, 128, 128), 8: (64, 0, 0), 255: (224, 224, 192)}


@pytest.fixture
def build(cli, read_samples, read_index):
    return Builds(cli, read_samples, read_index)


def labelled(name, objects, **more):
    image(f"data/JPEGImages/{name}.jpg")
    voc(f"data/Annotations/{name}.xml", objects, **more)


def save_mask(path, ids, mode="P"):
    picture = Image.fromarray(ids.astype(np.uint8))
    picture.putpalette([value for number in range(256) for value in COLOURS.get(number, (1, 2, number))])
    save(path, b"")
    picture.convert(mode).save(path)


@pytest.mark.parametrize(
    ("head", "other_xmin", "options", "box"),
    [
        (ORIGINAL, 0, {}, [4.5, 2, 20.25, 10]),
        (TOOL, 1, {}, [5.5, 3, 20.25, 10]),
        ("<path>/home/me/a.jpg</path>", 1, {}, [5.5, 3, 20.25, 10]),
        ("", 1, {}, [4.5, 2, 20.25, 10]),
        ("", 0, {}, [5.5, 3, 20.25, 10]),
        (TOOL, 1, {"first_pixel": 1}, [4.5, 2, 20.25, 10]),
        (ORIGINAL, 1, {"first_pixel": 0}, [5.5, 3, 20.25, 10]),
    ],
)
def test_the_first_pixel_s_number(build, head, other_xmin, options, box):
    labelled("a", [("car", (5.5, 3, "20,25", 10))], head=head)
    labelled("b", [("car", (other_xmin, 3, 45, 10))])
    samples = build("voc", **options)
    assert samples["JPEGImages/a.jpg"]["boxes"] == [box] and samples["JPEGImages/b.jpg"]["boxes"][0][2] == 40


def test_attributes_are_kept_and_parts_are_no_objects(build):
    part = "<part><name>head</name><bndbox><xmin>2</xmin><ymin>2</ymin><xmax>3</xmax><ymax>3</ymax></bndbox></part>"
    marks = "<pose>Left</pose><difficult>1</difficult><truncated>0</truncated>"
    labelled("a", [("person", (1, 1, 9, 9), part, marks), ("car", (7, 7, 7, 7))], size=(0, 0))
    labelled("b", [])
    a, b = (samples := build("voc"))["JPEGImages/a.jpg"], samples["JPEGImages/b.jpg"]
    assert (a["names"], a["boxes"]) == (["person", "car"], [[0, 0, 9, 9], [6, 6, 7, 7]])
    assert (a["difficult"], a["truncated"], a["pose"]) == ([True, False], [False, False], ["Left", "Unspecified"])
    assert b["boxes"] == b["difficult"] == b["pose"] == []


def test_image_sets_are_the_splits(build):
    for name in ("a", "b c.1", "d", "e"):
        labelled(name, [("car", (1, 1, 9, 9))])
    lists = {"train": "\ufeffa\r\n", "val": "b c.1", "trainval": "a\nb c.1", "car_val": "a -1", "real_val": "d"}
    for name, ids in lists.items():
        save(f"data/ImageSets/Main/{name}.txt", ids)
    splits = {Path(file).stem: sample["split"] for file, sample in build("voc", ["train", "val", "real_val"]).items()}
    assert splits == {"a": "train", "b c.1": "val", "d": "real_val"}
    assert any("'unlisted' is unused" in note for note in build.index["notes"])
    save("data/ImageSets/Main/val.txt", "b c.1\nlost")
    assert "val.txt:2: no image is named 'lost'" in build.error("voc")


@pytest.mark.parametrize("mode", ["P", "RGB"])
@pytest.mark.parametrize("numbers", [(1, 2), (2, 1)])
def test_masks_give_classes_and_find_their_boxes(build, mode, numbers):
    labelled("a", [("car", (1, 1, 10, 20)), ("cat", (21, 1, 30, 20))])
    stripes = np.tile(np.arange(40) // 10, (20, 1))
    save_mask("data/SegmentationClass/a.png", np.array([7, 255, 8, 0])[stripes], mode)
    save_mask("data/SegmentationObject/a.png", np.array([numbers[0], 255, numbers[1], 0])[stripes], mode)
    [sample] = build("voc", **Voc.recognise(Path("data")).options).values()
    assert (sample["labels"], sample["names"]) == ([7, 8], ["car", "cat"])
    assert sample["mask.png"][0, ::10].tolist() == [7, 255, 8, 0]
    assert sample["instances.png"][0, ::10].tolist() == [1, 0, 2, 0]


@pytest.mark.parametrize("other", [(21, 1, 30, 20), (1, 1, 40, 20)], ids=["beside", "around"])
def test_a_mask_that_spills_out_of_its_box_stays_with_it(build, other):
    labelled("a", [("car", (1, 1, 4, 20)), ("car", other)])
    save_mask("data/SegmentationObject/a.png", ids := np.tile(np.arange(40) < 10, (20, 1)).astype(int))
    [sample] = build("voc", read=["instances"]).values()
    assert np.array_equal(sample["instances.png"], ids)


def test_masks_alone_give_boxes_and_take_a_label_map(build):
    image("data/JPEGImages/a.jpg")
    ids = np.zeros((20, 40))
    ids[2:5, 10:30] = 1
    save_mask("data/SegmentationClass/a.png", ids * 8, "RGB"), save_mask("data/SegmentationObject/a.png", ids)
    save("data/labelmap.txt", "# label:color_rgb:parts:actions\nbackground:0,0,0::\nsign:64,0,0::\n")
    [sample] = build("voc", read=["instances", "masks"]).values()
    assert (sample["names"], sample["boxes"]) == (["sign"], [[10, 2, 30, 5]])
    assert np.array_equal(sample["mask.png"], ids)


@pytest.mark.parametrize(("size", "corners"), [((40, 20), (2, 2, 12, 8)), ((20, 40), (12, 2, 18, 12))])
def test_the_stated_size_says_whether_the_tool_saw_exif(build, size, corners):
    image("data/a.jpg", orientation=6, white=(2, 2, 12, 8))
    voc("data/a.xml", [("car", corners)], size, TOOL)
    [sample] = build("voc").values()
    assert sample["boxes"] == [white_box(sample["jpg"])]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<xmin>1<", "<xmin>one<", "a.xml:3: <xmin> should be a number, not 'one'"),
        ("<xmin>1<", "<xmin>15<", "a.xml:3: the box's width or height is negative"),
        ("<name>car</name>", "", "a.xml:3: the object has no <name>"),
        ("</object>", "", "a.xml:4: not valid XML: mismatched tag"),
        ("<annotation>", '<!DOCTYPE a [<!ENTITY b "c">]><annotation>', "a.xml: declares XML entities"),
    ],
)
def test_a_broken_file_is_named(build, old, new, message):
    labelled("a", [("car", (1, 1, 9, 9))])
    save(path := Path("data/Annotations/a.xml"), path.read_text().replace(old, new))
    assert message in build.error("voc")


def test_dawn_s_two_copies_agree(shared):
    options = {"path": str(shared / "formats" / "dawn_fog")}
    one, other = (kind.model_validate(options, context={"folder": Path()}).open(None) for kind in (Voc, Yolo))
    names = {1: "person", 2: "bicycle", 3: "car", 4: "motorcycle", 6: "bus", 8: "truck"}
    assert one.files == other.files and one.size == 93
    for first, second in ((one.objects_of(index), other.objects_of(index)) for index in range(one.size)):
        assert [one.classes[label] for label in first.labels] == [names[label] for label in second.labels]
        assert np.allclose(first.boxes, second.boxes, rtol=0, atol=0.02)
