"""synthgen verify, on datasets with one fault each."""

import hashlib
import io
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

DATASETS = Path(__file__).parent / "fixtures" / "format_1" / "datasets"


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def change_index(change):
    index = json.loads(Path("set/index.json").read_text())
    change(index)
    Path("set/index.json").write_text(json.dumps(index))


def members(shard):
    with tarfile.open(Path("set", shard)) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def rewrite(shard, changes):
    """As a faulty build would have: with a checksum that matches. None removes a member, and a dict edits a JSON."""
    contents = members(shard)
    with tarfile.open(path := Path("set", shard), "w", format=tarfile.USTAR_FORMAT) as tar:
        for name, old in contents.items():
            if isinstance(content := changes.get(name, old), dict):
                content = json.dumps(json.loads(old) | content).encode()
            if content is not None:
                (header := tarfile.TarInfo(name)).size = len(content)
                tar.addfile(header, io.BytesIO(content))
    facts = {"bytes": path.stat().st_size, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    change_index(lambda index: next(entry for entry in index["shards"] if entry["file"] == shard).update(facts))


@pytest.fixture
def problems(cli):
    def run(code=2, workers=1):
        report = json.loads(cli("verify", "set", "--json", "--workers", workers, code=code).out)
        assert report["ok"] == (code == 0)
        return [tuple(problem.values()) for problem in report["problems"]]

    return run


def test_each_damaged_shard_is_named(cli, problems):
    shutil.copytree(DATASETS / "classes", "set")
    first, second = sorted(Path("set").glob("*.tar"))
    (content := bytearray(first.read_bytes()))[700] ^= 1
    first.write_bytes(content)
    assert [found[:2] for found in problems(workers=2)] == [("checksum", first.name)]
    assert (
        f"{first.name}: damaged" in (text := cli("verify", "set", "--workers", 1, code=2).out)
        and second.name not in text
    )
    first.write_bytes(content[:1000])
    second.rename("set/classes-train-000007.tar")
    assert [found[:2] for found in problems()] == [
        ("stray", "classes-train-000007.tar"),
        ("checksum", first.name),
        ("missing", second.name),
    ]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda index: index["splits"]["train"].update(count=7), "'train' has 7 samples, and its shards 6"),
        (lambda index: index["splits"]["train"]["classes"].update(red=2), "2 samples of the class 'red'"),
        (lambda index: index["splits"]["train"]["streams"].update(other=1), "of the stream 'other'"),
        (lambda index: index["shards"][0].update(count=2), "does not hold the 2 samples"),
        (lambda index: index["shards"][0].update(split="other"), "'other' has 0 samples"),
        (lambda index: index["shards"].append(index["shards"][0]), "2 times"),
        (lambda index: index["classes"].reverse(), "cls says"),
    ],
)
def test_an_index_that_disagrees(problems, change, words):
    shutil.copytree(DATASETS / "classes", "set")
    change_index(change)
    assert any(words in message for *_, message in problems())


@pytest.mark.parametrize(
    ("name", "member", "content", "words"),
    [
        ("classes", "cls", b"2", "no class id"),
        ("classes", "cls", b"-1", "no class id"),
        ("classes", "cls", None, "has the members"),
        ("classes", "jpg", b"not a picture", "cannot be decoded"),
        ("classes", "json", b"[]", "names no stream"),
        ("classes", "json", b"{", "line 1"),
        ("masks", "mask.png", png(np.full((24, 32), 3, np.uint8)), "holds 3"),
        ("masks", "mask.png", png(np.zeros((24, 31), np.uint8)), "has the shape"),
        ("masks", "mask.png", png(np.zeros((24, 32, 3), np.uint8)), "has the shape"),
        ("boxes", "instances.png", png(np.full((24, 32), 9, np.uint16)), "marks box 9"),
        ("boxes", "json", {"boxes": [[0, 0, 33, 5]], "labels": [0], "crowd": [False]}, "leaves its image"),
        ("boxes", "json", {"boxes": [[5, 0, 5, 5]], "labels": [0], "crowd": [False]}, "is empty"),
        ("boxes", "json", {"boxes": [[0, 0, 5, 5]], "labels": [2], "crowd": [False]}, "the label 2"),
        ("boxes", "json", {"boxes": [[0, 0, 5, 5]], "labels": [], "crowd": [False]}, "for every box"),
        ("boxes", "json", {"boxes": "none"}, "for every box"),
        ("boxes", "json", {"width": 24}, "not its image's"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_wrong_label_is_named_by_shard_and_key(problems, name, member, content, words):
    shutil.copytree(DATASETS / name, "set")
    rewrite(shard := f"{name}-train-000000.tar", {f"train-000000001.{member}": content})
    ((*place, message),) = problems()
    assert place == ["sample", shard, "train-000000001"] and words in message


def test_one_image_in_two_splits_leaks_unless_it_is_blank(problems):
    shutil.copytree(DATASETS / "masks", "set")
    train, test = "masks-train-000000.tar", "masks-test-000000.tar"
    rewrite(test, {"test-000000000.png": members(train)["train-000000001.png"]})
    assert problems() == [("leak", test, "test-000000000", f"the same image as train-000000001 in {train}.")]
    blank = png(np.zeros((24, 32, 3), np.uint8))
    rewrite(train, {"train-000000001.png": blank})
    rewrite(test, {"test-000000000.png": blank})
    assert problems(code=0) == []


def test_copies_of_one_photo_leak_but_unlabelled_may_share_with_train(cli, write, make_masks, problems, read_samples):
    make_masks(count=8)
    recipe = """
    name: set
    sources:
      day: {format: masks, path: streets, classes: streets/classes.txt, split: {train: 0.5, test: 0.5}}
    generators:
      dirty: {type: soil, from: day}
    splits:
      train: [{from: day}]
      unlabelled: [{from: day}]
      test: [{from: dirty}]
    """
    cli("build", write("r.yaml", recipe), "--out", "set")
    assert problems(code=0) == []
    photo = read_samples("set", "train")[0]["json"]["source"]
    rewrite("set-test-000000.tar", {"test-000000002.json": {"source": photo}})
    ((*place, message),) = problems()
    assert place == ["leak", "set-test-000000.tar", "test-000000002"] and f"made of {photo} of 'day'" in message
    rewrite("set-test-000000.tar", {"test-000000000.soiling.png": png(np.full((24, 32), 3, np.uint8))})
    assert "a soiling map should" in problems()[0][3]


def test_two_sources_may_use_the_same_file_names(cli, write, make_folders, problems):
    make_folders("one"), make_folders("two")
    sources = "sources: {one: {format: folders, path: one}, two: {format: folders, path: two}}"
    text = f"name: set\n{sources}\nsplits: {{train: [{{from: one}}], test: [{{from: two}}]}}"
    cli("build", write("r.yaml", text), "--out", "set")
    assert problems(code=0) == []


def test_many_problems_are_counted_and_few_listed(cli, write, make_folders):
    make_folders(each=10)
    text = "name: set\nsources: {one: {format: folders, path: photos}}\nsplits: {train: [{from: one}]}"
    cli("build", write("r.yaml", text), "--out", "set")
    change_index(lambda index: index["classes"].reverse())
    lines = cli("verify", "set", "--workers", 1, code=2).out.splitlines()
    assert lines[5:7] == ["... and 15 more.", "set has 20 problems."]


@pytest.mark.parametrize("damage", [{"shards": []}, {"recipe": {"sources": -1}}, {"recipe": {"generators": {"g": 1}}}])
def test_an_index_of_another_shape_is_called_damaged(cli, write, make_folders, read_index, damage):
    make_folders("pets")
    write("p.yaml", "name: p\nsources: {s: {format: folders, path: pets}}\nsplits: {train: [{from: s}]}")
    cli("build", "p.yaml", "--out", "p")
    write("p/index.json", json.dumps(read_index("p") | damage))
    assert "index.json: damaged" in cli("verify", "p", code=2).err
