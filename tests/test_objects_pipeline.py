"""Boxes on their way to shards: augmentations, crops, bad files, and images that are copied as they are."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from object_files import Builds, coco, image, recipe, save, voc
from PIL import Image
from test_augment_helpers import always, augment, box_of
from test_augment_labels import STEPS

from synthgen.sample import IGNORE, Objects, Sample


@pytest.fixture
def build(cli, read_samples, read_index):
    return Builds(cli, read_samples, read_index)


def three_objects():
    """A pixel's class is its instance's number plus 10, and so is its box's label. Each box's score is that number."""
    boxes = np.array([[2, 4, 20, 22], [30, 20, 50, 44], [58, 2, 62, 8]], np.float32)
    instances = np.zeros((48, 64), np.uint16)
    for number, (x0, y0, x1, y1) in enumerate(boxes.astype(int), 1):
        instances[y0:y1, x0:x1] = number
    attributes = {"score": [1, 2, 3], "truncation": [0.0] * 3, "truncated": [False] * 3, "alpha": [0.5] * 3}
    objects = Objects(boxes, np.array([11, 12, 13]), attributes, instances)
    return Sample(np.zeros((48, 64, 3), np.uint8), mask=(instances + 10).astype(np.uint8), objects=objects)


@settings(max_examples=60)
@example([always("PadTo", size=[60, 56]), always("SmallestMaxSize", max_size=70)], 0)
@given(st.lists(STEPS, min_size=1, max_size=4), st.integers(0, 1000))
def test_instances_and_attributes_follow_any_chain(steps, seed):
    source = three_objects()
    for sample in augment(steps, [source] * 3, seed=seed):
        objects = sample.objects
        assert [score + 10 for score in objects.attributes["score"]] == objects.labels.tolist()
        kept = np.isin(sample.mask, objects.labels)
        assert np.array_equal(
            np.array([IGNORE, *objects.labels])[objects.instances], np.where(kept, sample.mask, IGNORE)
        )
    assert np.array_equal(source.objects.instances, three_objects().objects.instances)


def test_a_crop_cuts_one_box_and_removes_the_others():
    [sample] = augment([always("CenterCrop", size=[48, 16])], [three_objects()])
    assert (sample.objects.labels.tolist(), sample.objects.boxes.tolist()) == ([12], [[6, 20, 16, 44]])
    assert sample.objects.attributes == {"score": [2], "truncation": [0.5], "truncated": [True], "alpha": [0.5]}
    assert box_of(sample.objects.instances == 1).tolist() == [6, 20, 16, 44]


def test_a_box_goes_when_only_an_empty_corner_of_it_is_left():
    source = three_objects()
    source.objects.instances[:, :42] = 0
    [sample] = augment([always("CenterCrop", size=[48, 16])], [source])
    assert sample.objects.labels.tolist() == []


def test_a_mirrored_object_s_direction_is_unknown():
    [sample] = augment([always("RandomHorizontalFlip")], [three_objects()])
    assert (sample.objects.attributes["alpha"], sample.objects.attributes["truncated"]) == ([-10] * 3, [False] * 3)


def streets(count=6):
    for number in range(count):
        image(f"data/{number}.jpg", white=(10, 5, 20, 15))
        voc(f"data/{number}.xml", [("sign", (11, 6, 20, 15)), ("car", (31, 1, 34, 20))])


def test_check_sees_labels_that_depend_on_options(cli, write):
    streets(1)
    text = """
        name: set
        sources:
          boxes: {format: voc, path: data}
          masks: {format: voc, path: data, read: [masks]}
        generators: {crops: {type: crop, from: masks}}
        augmentations: {bend: [RandomElasticTransform]}
        splits: {train: [{from: masks, augment: bend}, {from: boxes, augment: bend}], more: [{from: crops}]}
    """
    error = " ".join(cli("check", write("r.yaml", text), code=2).err.split())
    assert "'boxes' has boxes, but this split's first stream has a mask" in error
    assert "'crops' needs samples with boxes, which 'masks' lacks" in error
    assert error.count("boxes cannot follow it") == 1


def test_crops_show_their_boxes_and_keep_to_their_side(cli, write, read_samples, read_index):
    streets()
    text = """
        name: set
        sources: {streets: {format: voc, path: data, split: {train: 0.5, test: 0.5}, group_pattern: '(\\d)'}}
        generators: {signs: {type: crop, from: streets, margin: 0, min_size: 5}}
        splits: {train: [{from: signs, copies: 2}], test: [{from: signs}]}
    """
    for number in range(6):
        image(f"data/{number}.jpg", (400, 200), white=(10, 5, 20, 15))
        save(path := Path(f"data/{number}.xml"), path.read_text().replace(">40<", ">400<").replace("t>20<", "t>200<"))
    cli("build", write("r.yaml", text), "--out", "out")
    train, test = read_samples("out", "train"), read_samples("out", "test")
    assert (len(train), len(test), read_index("out")["classes"]) == (6, 3, ["sign"])
    assert all(sample["jpg"].shape == (10, 10, 3) and sample["jpg"].min() > 200 for sample in train + test)
    assert not {sample["json"]["source"] for sample in train} & {sample["json"]["source"] for sample in test}


def test_a_class_that_only_the_held_out_side_has_gets_an_id(cli, write, read_samples):
    for split, name in (("train", "sign"), ("test", "car")):
        image(f"data/{split}/a.jpg")
        voc(f"data/{split}/a.xml", [(name, (1, 1, 9, 9))])
    parts = "sources: {s: {format: voc, path: data}}, generators: {c: {type: crop, from: s}}"
    splits = "splits: {train: [{from: c}], test: [{from: c}]}"
    cli("build", write("r.yaml", f"{{name: set, {parts}, {splits}}}"), "--out", "out")
    assert [(sample["json"]["class"], sample["cls"]) for sample in read_samples("out")] == [("car", 1), ("sign", 0)]


def test_crowds_are_not_cropped_and_margins_end_at_the_edge(cli, write, read_samples):
    image("data/a.jpg")
    coco("data/a.json", [{"bbox": [0, 0, 9, 9], "iscrowd": 1}, {"bbox": [0, 5, 10, 10]}])
    parts = "sources: {s: {format: coco, path: data}}, generators: {c: {type: crop, from: s}}"
    cli("build", write("r.yaml", f"{{name: set, {parts}, splits: {{train: [{{from: c}}]}}}}"), "--out", "out")
    [sample] = read_samples("out")
    assert (sample["jpg"].shape, sample["json"]["box"]) == ((12, 11, 3), 1)


def test_bad_files_stop_a_build_or_are_listed(build, shell, snapshot, here):
    streets()
    save("data/1.jpg", Path("data/1.jpg").read_bytes()[:-200])
    assert "1.jpg: cannot read this image" in build.error("voc")
    save("data/2.xml", "<annotation>")
    assert "2.xml:1: not valid XML" in build.error("voc")
    assert sorted(build("voc", skip_bad_files=True)) == ["0.jpg", "3.jpg", "4.jpg", "5.jpg"]
    assert sorted(build.index["skipped"]["source"]) == ["1.jpg", "2.jpg"]
    card = Path("out/README.md").read_text()
    assert "| source | 1.jpg |" in card and "not valid XML" in card and str(here) not in card
    more = ["--set", "splits.train.0.count=9", "--set", "output.shard_size=4"]
    for workers in (1, 2):
        shell("synthgen", "build", "r.yaml", *more, "--out", f"out{workers}", "--workers", workers)
    assert snapshot("out1") == snapshot("out2")
    assert json.loads(Path("out1/index.json").read_text())["splits"]["train"]["count"] == 9


def test_any_format_can_skip_a_corrupt_image(build, make_folders):
    make_folders("data")
    save("data/cat/1.png", "junk")
    assert len(build("folders", skip_bad_files=True)) == 5 and list(build.index["skipped"]["source"]) == ["cat/1.png"]


def stored_images(extension="jpg"):
    with tarfile.open("out/set-train-000000.tar") as tar:
        contents = {member.name: tar.extractfile(member).read() for member in tar}
    facts = {name[:-4]: json.loads(content) for name, content in contents.items() if name.endswith(".json")}
    return {sample["source"]: contents[key + extension] for key, sample in facts.items()}


def test_only_plain_images_reach_the_shard_as_their_own_bytes(build, cli):
    image("data/a/plain.jpg"), image("data/a/turned.jpg", orientation=3), image("data/a/plain.png")
    for mode, name in (("CMYK", "cmyk.jpg"), ("L", "grey.jpg"), ("LA", "alpha.png")):
        Image.open("data/a/plain.png").convert(mode).save(f"data/a/{name}")

    def copied(extension="jpg"):
        return [
            file for file, content in stored_images(extension).items() if content == Path("data", file).read_bytes()
        ]

    assert all(sample["jpg"].shape == (20, 40, 3) for sample in build("folders").values())
    assert copied() == ["a/plain.jpg"]
    cli("build", "r.yaml", "--out", "out", "--set", "output.image=png")
    assert copied("png") == ["a/plain.png"]
    cli("build", "r.yaml", "--out", "out", "--set", "output.quality=50")
    assert copied() == []


@pytest.mark.parametrize(("quality", "sampling"), [(95, 2), (96, 1)])
def test_high_quality_keeps_colour_at_full_resolution(cli, quality, sampling):
    image("data/a/0.png")
    cli("build", recipe("folders"), "--out", "out", "--set", f"output.quality={quality}")
    save("stored.jpg", stored_images()["a/0.png"])
    with Image.open("stored.jpg") as stored:
        assert stored.layer[0][1:3] == (sampling, sampling)


def test_hugging_face_reads_instances_and_rare_attributes(build, tmp_path):
    import datasets

    files = [f"{number}.jpg" for number in range(12)]
    for file in files:
        image(f"data/{file}")
    attributes = {"pose": "Left", "occlusion": 2, "location": [1, 2.5, 3]}
    square = {"bbox": [2, 2, 10, 10], "segmentation": [[2, 2, 12, 2, 12, 12, 2, 12]]}
    coco("data/a.json", [square | {"iscrowd": 1, "score": 0.5, "attributes": attributes}], files)
    samples = build("coco", read=["instances"])
    rows = datasets.load_dataset("out", cache_dir=str(tmp_path / "huggingface"))["train"]
    assert len(rows) == 12 and samples["0.jpg"]["location"] == [[1, 2.5, 3]]
    for row in rows:
        assert row["json"] == samples[row["json"]["source"]]["json"]
        assert np.array_equal(row["instances.png"], samples[row["json"]["source"]]["instances.png"])
