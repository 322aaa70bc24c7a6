"""One dataset feeds the next, and so do other tools' shards."""

import io
import json
import pickle
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from source_fixtures import encoded, picture, read_source, row, save, stripes

__all__ = ["read_source"]  # a fixture


def _shard(path, members):
    Path(path).parent.mkdir(exist_ok=True)
    with tarfile.open(path, "w:gz" if path.endswith("gz") else "w") as tar:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))


def _plain(samples):
    def plain(sample):
        return {
            k: v.tolist() if isinstance(v, np.ndarray) else v
            for k, v in sample.items()
            if k not in ("__key__", "notes")
        }

    return {file: plain(sample) for file, sample in samples.items()}


def test_masks_boxes_instances_and_splits_survive(read_source):
    for split, instances in (("train", stripes(0, 1, 1, 2, 0, 0)), ("test", stripes(0, 0, 0, 0, 0, 0))):
        save(f"data/{split}/images/a.png")
        save(f"data/{split}/masks/a.png", stripes(0, 1, 1, 2, 255, 0))
        save(f"data/{split}/instances/a.png", instances)
    sides = ("train", "test")
    first = read_source("masks", sides=sides, classes=["road", "car", "bus", "unused"], read=["masks", "instances"])
    assert first["train/images/a.png"]["json"]["labels"] == [1, 2]
    assert _plain(read_source("webdataset", "out0", sides=sides)) == _plain(first)
    sample = read_source("webdataset", "out0", splits=["train"], class_map={"car": None})["train/images/a.png"]
    assert row(sample) == ["road", None, None, "bus", None, "road"] and sample["json"]["boxes"] == [[3, 0, 4, 4]]
    assert sample["instances.png"][0].tolist() == [0, 0, 0, 1, 0, 0]
    shutil.make_archive("packed", "zip", "out0")
    assert "say which labels to read" in read_source("webdataset", "packed.zip", code=2)
    assert _plain(read_source("webdataset", "packed.zip", sides=sides, read=["masks", "instances"])) == _plain(first)


def test_copies_of_a_photo_stay_on_one_side_and_jpegs_are_not_encoded_again(cli, write, make_folders, read_samples):
    make_folders(each=5)
    write(
        "one.yaml",
        """
        name: one
        sources: {it: {format: folders, path: photos}}
        augmentations: {turn: [RandomRotation: {degrees: 30, p: 1}]}
        splits: {train: [{from: it, copies: 4, augment: turn}]}
        """,
    )
    write(
        "two.yaml",
        """
        name: two
        sources: {it: {format: webdataset, path: one, split: {train: 0.6, test: 0.4}}}
        splits: {train: [{from: it}], test: [{from: it}]}
        """,
    )
    for name in ("one", "two"):
        cli("build", f"{name}.yaml", "--out", name)
    train, test = ({sample["json"]["source"] for sample in read_samples("two", side)} for side in ("train", "test"))
    assert (len(train), len(test), train & test) == (6, 4, set())
    one, two = (sorted((s["jpg"].tobytes(), s["cls"]) for s in read_samples(name)) for name in ("one", "two"))
    assert one == two


def test_a_changed_or_missing_shard_is_refused(read_source, make_folders):
    read_source("folders", make_folders())
    shard = next(Path("out0").glob("*.tar"))
    shard.write_bytes(shard.read_bytes() + bytes(512))
    assert "not the shard that index.json describes" in read_source("webdataset", "out0", code=2)
    shard.unlink()
    assert "dvc pull" in read_source("webdataset", "out0", code=2)


@pytest.mark.parametrize("ending", ["tar", "tar.gz"])
def test_another_tools_shards(read_source, ending):
    for split, label in (("train", b"2\n"), ("validation", b"0")):
        members = {"./x/._1.png": b"junk", "./x/1.PNG": encoded(picture(split)), "./x/1.cls": label}
        _shard(f"data/pets-{split}-0.{ending}", members)
    samples = read_source("webdataset", sides=("train", "val"), classes=["ant", "bee", "cat"])
    assert [(sample["json"]["class"], sample["split"]) for sample in samples.values()] == [
        ("cat", "train"),
        ("ant", "val"),
    ]
    [sample] = read_source("webdataset", f"data/pets-train-0.{ending}").values()
    assert sample["cls"] == 2 and (sample["png"] == picture("train")).all()


class _Trap:
    def __reduce__(self):
        return Path("sprung").touch, ()


def test_a_shard_runs_no_code_and_its_faults_are_listed(cli, read_source):
    image, trap = encoded(picture(0)), pickle.dumps(_Trap())
    members = {"a.png": image, "a.json": b'{"label": "cat"}', "a.pyd": trap, "b.pth": trap, "b.cls": b"0"}
    _shard("data/0.tar", members | {"c.png": image, "c.cls": trap, "d.png": image, "d.json": b"{"})
    problems = json.loads(cli("inspect", "data", "--json").out)["problems"]
    assert [problem.split(":")[0] for problem in problems] == ["0.tar/b", "0.tar/c", "0.tar/d"]
    assert read_source("webdataset", skip_bad_files=True)["0.tar/a"]["json"]["class"] == "cat"
    assert "does not exist" in read_source("webdataset", "pipe:touch sprung", code=2)
    assert not Path("sprung").exists()
