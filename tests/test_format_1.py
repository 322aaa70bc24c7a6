"""Datasets and a model that the first release wrote. Every later release must open them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import synthgen
from synthgen.errors import InputError

FIXTURES = Path(__file__).parent / "fixtures" / "format_1"
DATASETS, MODEL = FIXTURES / "datasets", Path("stores/models/signs")
SPLITS = {"classes": {"train": 6}, "masks": {"train": 2, "test": 1}, "boxes": {"train": 4}, "signs": {"train": 4}}


def labels(sample):
    facts = sample["json"]
    pixels = [sample[name].tobytes() for name in ("jpg", "png", "mask.png", "instances.png") if name in sample]
    return repr((pixels, sample.get("cls"), facts.get("boxes"), facts.get("labels")))


def raise_version(path):
    path.write_text(json.dumps({**json.loads(path.read_text()), "format_version": 2}))


@pytest.mark.parametrize("name", SPLITS)
def test_load_and_verify(cli, read_samples, name):
    report = json.loads(cli("verify", DATASETS / name, "--json", "--workers", 1).out)
    assert report["ok"] and report["samples"] == sum(SPLITS[name].values())
    for split, count in SPLITS[name].items():
        items, stored = synthgen.load(DATASETS / name, split), read_samples(DATASETS / name, split)
        assert len(items) == len(stored) == count
        for number, sample in enumerate(stored):
            item = items[number]
            assert item["key"] == sample["__key__"] and item["json"] == sample["json"]
            assert (
                np.abs(item["image"].permute(1, 2, 0).numpy() - sample.get("png", sample.get("jpg")).astype(int)).max()
                <= 2
            )
            assert item.get("label") == sample.get("cls")
            for field, member in (("mask", "mask.png"), ("instances", "instances.png")):
                assert np.array_equal(item.get(field), sample.get(member))
            for field in ("boxes", "labels"):
                assert (item[field].tolist() if field in item else None) == sample["json"].get(field)


@pytest.mark.parametrize("name", SPLITS)
def test_as_a_source(cli, write, read_samples, read_index, name):
    old = read_index(DATASETS / name)
    recipe = {
        "name": "again",
        "sources": {"old": {"format": "webdataset", "path": str(DATASETS / name)}},
        "splits": {split: [{"from": "old"}] for split in SPLITS[name]},
        "output": old["recipe"]["output"],
    }
    cli("build", write("r.yaml", json.dumps(recipe)), "--out", "out")
    assert read_index("out")["classes"] == old["classes"]
    for split in SPLITS[name]:
        assert sorted(map(labels, read_samples("out", split))) == sorted(
            map(labels, read_samples(DATASETS / name, split))
        )


def test_export(cli, read_samples):
    cli("export", DATASETS / "classes", "--to", "folders", "--out", "classes")
    colours = [(path.parent.name, Image.open(path).getpixel((16, 12))) for path in Path("classes").rglob("*.jpg")]
    assert sorted((name, red > blue) for name, (red, _, blue) in colours) == [("blue", False)] * 3 + [("red", True)] * 3

    cli("export", DATASETS / "masks", "--to", "masks", "--out", "masks")
    masks = [np.asarray(Image.open(path)).tobytes() for path in Path("masks").glob("**/masks/**/*.png")]
    assert sorted(masks) == sorted(sample["mask.png"].tobytes() for sample in read_samples(DATASETS / "masks"))

    cli("export", DATASETS / "boxes", "--to", "coco", "--out", "boxes")
    (coco,) = [
        document
        for path in Path("boxes").rglob("*.json")
        if "annotations" in (document := json.loads(path.read_text()))
    ]
    names = {category["id"]: category["name"] for category in coco["categories"]}
    assert len(coco["images"]) == 4 and all(found["segmentation"] for found in coco["annotations"])
    assert sorted((names[found["category_id"]], found["bbox"], found["area"]) for found in coco["annotations"]) == [
        ("blue", [1, 14, 8, 9], 72),
        ("blue", [18, 10, 11, 12], 132),
        ("red", [2, 3, 10, 8], 80),
        ("red", [4, 9, 11, 11], 121),
        ("red", [20, 1, 11, 7], 77),
    ]


@pytest.fixture
def signs(here, monkeypatch):
    """A project that holds the old model. Its network is narrower than any preset's, to keep it small."""
    from synthgen.generators.dcgan import options

    monkeypatch.setitem(options._PRESETS, "standard", (1, 2, 32))
    shutil.copytree(FIXTURES / "signs", here, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "models" / "signs", MODEL)
    Path(".dvc").mkdir()


def test_the_model_is_found_and_draws_the_same_pictures(cli, signs, read_samples):
    assert "gan (cached)" in cli("build", "signs.yaml", "--out", "out").out
    for new, old in zip(read_samples("out"), read_samples(DATASETS / "signs"), strict=True):
        assert new["cls"] == old["cls"] and np.abs(new["png"] - old["png"].astype(int)).mean() < 1  # CPUs differ


def test_a_newer_model_says_to_upgrade(cli, signs):
    raise_version(next(MODEL.glob("*/receipt.json")))
    assert "newer format. Upgrade synthgen" in cli("build", "signs.yaml", "--out", "out", code=2).err


def test_a_newer_dataset_says_to_upgrade(cli, write):
    raise_version(shutil.copytree(DATASETS / "classes", Path("new")) / "index.json")
    write("r.yaml", "name: again\nsources: {old: {format: webdataset, path: new}}\nsplits: {train: [{from: old}]}")
    for command in (
        ("verify", "new"),
        ("export", "new", "--to", "folders"),
        ("build", "r.yaml"),
        ("diff", "new", "new"),
    ):
        assert "format version 2. Upgrade synthgen" in cli(*command, code=2).err
    with pytest.raises(InputError, match="format version 2"):
        synthgen.load("new", "train")
