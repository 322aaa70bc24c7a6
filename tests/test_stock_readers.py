"""webdataset and Hugging Face read the shards with no synthgen code."""

import re
from pathlib import Path

import numpy as np
import pytest

from synthgen.generators.signs.options import RenderSigns
from synthgen.sample import Objects, Sample, Stream

RECIPE = """\
name: both
sources:
  photos: {format: folders, path: photos}
  held_out: {format: folders, path: held_out}
  streets: {format: masks, path: streets, classes: streets/classes.txt}
augmentations:
  rare: [{RandomGaussianNoise: {std: 0.02, p: 0.1}}]
splits:
  train: [{from: photos, copies: 10, augment: rare}]
  val: [{from: held_out}]
  scenes: [{from: streets}]
output: {shard_size: 25}
"""


@pytest.fixture(autouse=True)
def _sources(make_folders, make_masks, write):
    make_folders(), make_folders("held_out", each=1), make_masks()
    write("r.yaml", RECIPE)


@pytest.fixture
def load_dataset(tmp_path):
    import datasets

    return lambda *config: datasets.load_dataset("out", *config, cache_dir=str(tmp_path / "huggingface"))


def test_the_card_s_code_reads_the_split(cli, read_samples, monkeypatch):
    cli("build", "r.yaml", "--out", "out")
    expected = {sample["__key__"]: (sample["cls"], sample["json"]) for sample in read_samples("out", "train")}
    monkeypatch.chdir("out")
    names = {}
    exec(re.search(r"```python\n(.*?)```", Path("README.md").read_text(), re.DOTALL)[1], names)
    samples = list(names["samples"].decode("pil"))
    assert len(samples) == 60 and all(sample["jpg"].size == (16, 16) for sample in samples)
    assert {sample["__key__"]: (sample["cls"], sample["json"]) for sample in samples} == expected


def test_load_dataset_reads_every_split(cli, load_dataset, read_samples):
    cli("build", "r.yaml", "--out", "out")
    dataset = load_dataset()
    assert dataset.num_rows == {"train": 60, "val": 2}
    for row, sample in zip(dataset["train"], read_samples("out", "train"), strict=True):
        assert row["cls"] == sample["cls"] and row["json"].items() >= sample["json"].items()
        assert np.array_equal(row["jpg"], sample["jpg"])
    for row, sample in zip(load_dataset("scenes")["scenes"], read_samples("out", "scenes"), strict=True):
        assert np.array_equal(row["mask.png"], sample["mask.png"])


class RareBoxes(Stream):
    """One sample in fifty has a box and keys of its own, so the first five samples do not show the schema."""

    classes, digest = ("car",), "rare"

    def take(self, indices):
        for index in (index % 50 for index in indices):
            boxes = np.array([[0, 1.5, 3, 4]] * (index == 7), np.float32).reshape(-1, 4)
            extra = {"depth": 2.5, "night": True} if index == 7 else {}
            objects = Objects(boxes, np.zeros(len(boxes), np.int64))
            yield Sample(np.zeros((8, 8, 3), np.uint8), objects=objects, provenance={"frame": index, **extra})


def test_load_dataset_keeps_rare_boxes_and_keys(cli, write, load_dataset, monkeypatch):
    monkeypatch.setattr(RenderSigns, "open", lambda *_: RareBoxes())
    generators = "generators: {rare: {type: render_signs, artwork: lithuania}}"
    write("r.yaml", f"name: rare\n{generators}\nsplits: {{train: [{{from: rare, count: 50}}]}}")
    cli("build", "r.yaml", "--out", "out")
    [facts] = [facts for facts in load_dataset()["train"]["json"] if facts["boxes"]]
    assert (facts["frame"], facts["boxes"], facts["labels"]) == (7, [[0, 1.5, 3, 4]], [0])
    assert facts["depth"] == 2.5 and facts["night"] is True
