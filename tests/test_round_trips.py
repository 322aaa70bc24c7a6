"""Import, export, import gives the same labels, but for what docs/datasets.md says that a format loses."""

import json
from pathlib import Path

import numpy as np
import pytest
from output_fixtures import picture, scene, store, streets
from test_export import AWKWARD

import synthgen
from synthgen.sample import ATTRIBUTES, Sample

KEPT = {
    "coco": ("crowd", "score"),
    "yolo": (),
    "voc": ("crowd", "truncated", "occluded", "pose"),
    "kitti": ("crowd", "score", "truncation", "occlusion", "alpha", "dimensions", "location", "rotation_y"),
}

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # from pycocotools


@pytest.fixture
def build(cli, write):
    def run(name, sources, image="jpg", **more):
        """`sources` maps each split to its source. Splits with equal sources read their own sides of one."""
        names = {split: next(first for first in sources if sources[first] == own) for split, own in sources.items()}
        recipe = {"name": name, "sources": {first: sources[first] for first in names.values()}, **more}
        recipe |= {"splits": {split: [{"from": first}] for split, first in names.items()}, "output": {"image": image}}
        cli("build", write(f"{name}.yaml", json.dumps(recipe, default=str, ensure_ascii=False)), "--out", name)
        return Path(name)

    return run


@pytest.fixture
def round_trip(cli, build, read_index):
    """Exports a dataset, builds another from the export, and compares the two."""

    def run(dataset, to, read=("boxes",)):
        index = read_index(dataset)
        cli("export", dataset, "--to", to, "--out", to)
        source = {"format": to, "path": to}
        if (renamed := Path(to, "class_map.json")).exists():
            source["class_map"] = json.loads(renamed.read_bytes())
        if to in KEPT:
            sources = dict.fromkeys(index["splits"], source | {"read": read})
        else:
            source |= {"classes": f"{to}/classes.txt"} if to == "masks" else {}
            sources = {split: source | {"path": f"{to}/{split}"} for split in index["splits"]}
        # Folders have no order of their own.
        order = {"classes": index["classes"]} if to == "folders" else {}
        image = next(iter(index["splits"].values()))["members"][0]
        again = build(f"from_{to}", sources, image, **order)
        further = ["DontCare"] if to == "kitti" else []
        assert read_index(again)["classes"] in (index["classes"], index["classes"] + further)
        for split in index["splits"]:
            compare(synthgen.load(dataset, split), synthgen.load(again, split), to, read, image)

    return run


def compare(before, after, to, read, before_format):
    by_position = {int(Path(item["json"]["source"]).stem.rpartition("-")[2]): item for item in after}
    for position, old in enumerate(before):
        if to == "yolo" and len(old["crowd"]) and old["crowd"].all():
            continue
        new = by_position.pop(position)
        slack = 4 if to == "voc" else 0  # it saves PNG as JPEG
        assert (old["image"].int() - new["image"]).abs().max() <= slack * (before_format == "png")
        if to == "folders":
            assert old["label"] == new["label"]
        if "masks" in read:
            assert np.array_equal(old["mask"], new["mask"])
        if "instances" in read:
            assert np.array_equal(old["instances"], new["instances"])
        if {"boxes", "instances"} & set(read):
            compare_boxes(old["json"], new["json"], to, before.classes, after.classes)
    assert not by_position


def compare_boxes(old, new, to, old_classes, new_classes):
    rows = [row for row, crowd in enumerate(old["crowd"]) if not (crowd and to == "yolo")]
    slack = 0.0051 if to == "yolo" else 0  # its reader rounds to a hundredth of a pixel
    assert np.ravel(new["boxes"]) == pytest.approx(np.ravel([old["boxes"][row] for row in rows]), abs=slack)
    names = ["DontCare" if to == "kitti" and old["crowd"][row] else old_classes[old["labels"][row]] for row in rows]
    assert [new_classes[label] for label in new["labels"]] == names
    for attribute in set(KEPT[to]) & old.keys():
        assert new.get(attribute, []) == old[attribute], attribute
    if to == "voc":
        difficult = old.get("difficult", old["crowd"])
        assert new.get("difficult", []) == [hard or crowd for hard, crowd in zip(difficult, old["crowd"], strict=True)]


@pytest.mark.parametrize("image", ["jpg", "png"])
@pytest.mark.parametrize(
    ("to", "read"),
    [
        ("coco", ["instances"]),
        ("yolo", ["boxes"]),
        ("voc", ["instances", "masks"]),
        ("kitti", ["boxes"]),
        ("masks", ["masks"]),
    ],
)
def test_edges_fractions_negatives_crowds_and_an_unused_class(round_trip, to, read, image):
    splits = streets(instances=True, mask=True)
    splits["test"] = [scene(6, [(0, 0, 1, 1), (31, 23, 32, 24)], [2, 2], instances=True, mask=True)]
    round_trip(store(splits, image=image), to, read)


@pytest.mark.parametrize("to", ["coco", "voc", "kitti"])
def test_each_boxs_further_facts(round_trip, to):
    facts = {"score": 0.875, "difficult": True, "truncated": True, "occluded": True, "pose": "Left & <up>"}
    facts |= {"truncation": 0.25, "occlusion": 2, "alpha": -1.57, "rotation_y": 3.14}
    facts |= {"dimensions": (1.5, 1.6, 3.9), "location": (-2.5, 1.7, 40.25)}
    columns = {name: [value, ATTRIBUTES[name].unknown] for name, value in facts.items()}
    round_trip(store({"train": [scene(0, [(1, 2, 9, 8), (10, 3, 20, 13)], [0, 2], **columns)]}), to)


@pytest.mark.parametrize("to", [*KEPT, "folders", "masks"])
def test_awkward_class_names(round_trip, to):
    classes = [
        name for name in AWKWARD if name.isprintable() and len(name) < 99 and not (to == "masks" and ";" in name)
    ]
    samples = [scene(id_, [(1, 1, 9, 9)], [id_], mask=True) for id_ in range(len(classes))]
    for id_, sample in enumerate(samples):
        sample.label = id_
    round_trip(store({"train": samples}, classes), to, {"folders": [], "masks": ["masks"]}.get(to, ["boxes"]))


def test_masks_that_lie_in_each_others_boxes_keep_their_own(round_trip):
    sample = scene(0, [(1, 1, 9, 9), (20, 10, 30, 20), (12, 1, 15, 4)], [0, 0, 2], instances=True)
    sample.objects.instances[:] = np.array([0, 2, 1, 0])[sample.objects.instances]
    sample.objects.instances[20:, :5] = 3
    round_trip(store({"train": [sample]}), "voc", ["instances"])


def test_folders_with_a_class_that_a_split_lacks(round_trip):
    splits = {"train": [Sample(picture(0), 0), Sample(picture(1), 2)], "test": [Sample(picture(2), 2)]}
    round_trip(store(splits), "folders", [])


BOXES = {to: ["boxes"] for to in KEPT}


@pytest.mark.parametrize(
    ("path", "source", "splits", "targets"),
    [
        (
            "formats/tinycoco",
            {"format": "coco", "read": ["instances"]},
            ["train", "val"],
            BOXES | {"coco": ["instances"], "voc": ["instances"]},
        ),
        ("formats/dawn_fog", {"format": "voc"}, ["train"], BOXES),
        ("scenes/gtsdb", {"format": "yolo"}, ["train"], BOXES),
        ("scenes/kitti", {"format": "kitti"}, ["train"], BOXES),
        (
            "scenes/test_dusk",
            {"format": "masks", "classes": "scenes/classes.txt", "ignore": 11},
            ["train"],
            {"masks": ["masks"], "voc": ["masks"]},
        ),
        ("formats/bdd100k", {"format": "bdd100k"}, ["train"], {"masks": ["masks"]}),
        ("signs/germany/photos", {"format": "folders"}, ["train"], {"folders": []}),
    ],
    ids=["tinycoco", "dawn", "gtsdb", "kitti", "camvid", "bdd100k", "gtsrb"],
)
def test_real_datasets(shared, build, round_trip, path, source, splits, targets):
    source = source | {"path": shared / path} | ({"classes": shared / source["classes"]} if "classes" in source else {})
    dataset = build("real", dict.fromkeys(splits, source))
    for to, read in targets.items():
        round_trip(dataset, to, read)
