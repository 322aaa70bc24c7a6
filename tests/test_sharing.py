"""Published versions, as a colleague sees them."""

# ruff: noqa: F401, F811

import json
import shutil
import sys
from pathlib import Path

from share_fixtures import DATASET, PETS, built_project, colleague, draw, edit, git, s3, set_remote, team


def evaluate(read_index, accuracy):
    """Leaves what `synthgen evaluate` would."""
    from synthgen.store.metrics import write_metrics

    setup = {"dataset": read_index(DATASET)["fingerprint"][:12]}
    write_metrics(Path("stores/metrics/pets/arms"), {"accuracy": {"all": accuracy}, "setup": setup}, [], True)


def test_a_killed_get_leaves_no_half_file_in_the_dataset(cli, shell, team, snapshot, tmp_path):
    cli("publish", "r.yaml", "--tag", "v1.0.0")
    arguments = "get", team.url, "pets", "--out", tmp_path / "got"
    dies_before_renaming = "import os, pathlib; pathlib.Path.replace = lambda *_: os._exit(9)"
    shell(sys.executable, "-c", f"{dies_before_renaming}; import synthgen.cli.main as m; m.main()", *arguments, code=9)
    cli(*arguments)
    assert snapshot(tmp_path / "got") == snapshot(DATASET)


def test_a_colleague_gets_any_version_and_repro_runs_nothing(cli, shell, team, colleague, snapshot):
    cli("publish", "r.yaml", "--tag", "v1.9.0", "-m", "#1: the first")
    first = snapshot(DATASET), snapshot("stores/models/pets")
    cli("build", "r.yaml", "--set", "splits.train.0.copies=2", "--save")
    cli("publish", "r.yaml", "--tag", "v1.10.0")
    second = snapshot(DATASET)
    assert second != first[0] and not git("status", "--porcelain")

    with colleague():
        shell("dvc", "pull")
        assert snapshot(DATASET) == second and "Running stage" not in shell("dvc", "repro").out
        git("checkout", "pets@v1.9.0")
        shell("dvc", "pull")
        assert (snapshot(DATASET), snapshot("stores/models/pets")) == first
        assert "Running stage" not in shell("dvc", "repro").out and not git("status", "--porcelain")

        lines = cli("versions").out.splitlines()
        assert [(line.split()[0], line.partition("Test: ")[2]) for line in lines] == [
            ("pets@v1.9.0", "#1: the first"),
            ("pets@v1.10.0", "12 train"),
        ]
        cli("get", team.url, "pets", "--tag", "v1.9.0", "--out", "old")
        assert "pets@v1.10.0" in cli("get", team.origin, "pets").out
        assert snapshot("old") == first[0] and snapshot("pets") == second and not list(Path().glob(".*partial"))
        for command in ("get", "import"):
            shell("dvc", command, team.url, DATASET, "--rev", "pets@v1.9.0", "--out", command)
            assert snapshot(command) == first[0]


def test_s3(cli, s3, team, colleague, snapshot):
    import boto3
    from dvc.repo import Repo

    set_remote("s3://team/dvc", endpointurl=s3)
    cli("publish", "r.yaml", "--tag", "v1.0.0")
    client = boto3.client("s3", endpoint_url=s3)
    largest = max(client.list_objects_v2(Bucket="team")["Contents"], key=lambda entry: entry["Size"])
    client.delete_object(Bucket="team", Key=largest["Key"])
    cli("publish", "r.yaml", "--tag", "v1.0.1")
    original = snapshot(DATASET)
    with colleague():
        cli("get", team.url, "pets@v1.0.0")
        assert "the shards are the same" in cli("diff", "pets@v1.0.0", "v1.0.1").out
        with Repo() as repo:
            repo.pull()
            assert not repo.reproduce("dvc.yaml")
        assert snapshot("pets") == snapshot(DATASET) == original


def test_missing_s3_support_is_named(cli, s3, team, monkeypatch):
    cli("publish", "r.yaml", "--tag", "v1.0.0")
    set_remote("s3://team/dvc", endpointurl=s3)
    git("commit", "--all", "-m", "Move to S3")
    git("tag", "--annotate", "-m", "On S3", "pets@v2.0.0")
    git("push", "--follow-tags")
    monkeypatch.setitem(sys.modules, "dvc_s3", None)
    for command in (("publish", "r.yaml", "--tag", "v3.0.0"), ("get", team.url, "pets")):
        assert "pip install 'dvc[s3]'" in cli(*command, code=1).err
    assert "pip install 'dvc[s3]'" in cli("diff", "pets@v1.0.0", "v2.0.0", "--repo", team.url, code=1).err


def test_a_colleague_needs_no_outside_data(cli, team, colleague, tmp_path, snapshot):
    from dvc.repo import Repo

    shutil.copytree("photos", tmp_path / "private")
    cli("build", "r.yaml", "--set", "sources.photos.path=../private", "--save")
    assert (
        "../private. A clone without it needs: dvc repro --allow-missing"
        in cli("publish", "r.yaml", "--tag", "v1.0.0").out
    )
    original = snapshot(DATASET)
    with colleague(), Repo() as repo:
        repo.pull()
        assert not repo.reproduce("dvc.yaml", allow_missing=True) and snapshot(DATASET) == original
        assert "is sound" in cli("verify", "pets").out


def test_sources_that_dvc_holds_come_with_a_pull(cli, team, colleague):
    from dvc.repo import Repo

    shutil.copytree("photos", "data")
    cli("build", "r.yaml", "--set", "sources.photos.path=data", "--save")
    with Repo() as repo:
        repo.add("data")
        repo.push("data.dvc")
    assert "not committed: data.dvc" in cli("publish", "r.yaml", "--tag", "v1.0.0", code=2).err
    git("add", "data.dvc", ".gitignore")
    git("commit", "-m", "Add data", "--", "data.dvc", ".gitignore")
    cli("publish", "r.yaml", "--tag", "v1.0.0")
    with colleague(), Repo() as repo:
        repo.pull()
        assert Path("data/cat/0.png").exists() and not repo.reproduce("dvc.yaml")


def test_a_recipe_from_outside_the_project(cli, team, colleague, write, snapshot):
    from dvc.repo import Repo

    cli("publish", "r.yaml", "--tag", "v1.0.0")
    recipe = write("../guest.yaml", PETS.replace("pets", "guest").replace("path: photos", "path: here/photos"))
    cli("build", recipe)
    cli("publish", recipe, "--tag", "v1.0.0")
    original = snapshot("stores/datasets/guest")
    with colleague():
        with Repo() as repo:
            repo.pull()
            assert not repo.reproduce("dvc.yaml") and snapshot("stores/datasets/guest") == original
        cli("get", team.url, "guest")
        assert snapshot("guest") == original


def test_a_project_in_a_subfolder(cli, team, here, monkeypatch, snapshot):
    (inner := here / "my data").mkdir()
    for path in set(here.iterdir()) - {inner, here / ".git"}:
        path.rename(inner / path.name)
    git("add", "photos", inner / "photos")
    git("commit", "-m", "Move", "--", "photos", inner / "photos")
    monkeypatch.chdir(inner)
    cli("publish", "r.yaml", "--tag", "v1.0.0")
    cli("get", team.url, "pets")
    assert snapshot("pets") == snapshot(DATASET) and "are the same" in cli("diff", "pets@v1.0.0").out


def test_get_keeps_other_files_and_refuses_damage(cli, team, write, snapshot):
    assert "no version of 'pets'" in cli("get", team.url, "pets", code=2).err
    cli("publish", "r.yaml", "--tag", "v1.0.0")
    git("tag", "--annotate", "-m", "Early", "pets@v2.0.0-rc1")
    git("push", "--tags")
    assert [v["version"] for v in json.loads(cli("versions", "--repo", team.url, "--json").out)] == [
        "v1.0.0",
        "v2.0.0-rc1",
    ]
    assert "Did you mean 'pets'" in cli("get", team.url, "pet", code=2).err
    assert "It has v1.0.0, v2.0.0-rc1" in cli("get", team.url, "pets@v3.0.0", code=2).err
    assert "cannot read this repository" in cli("get", "nowhere", "pets", code=2).err
    write("mine/notes.txt", "mine")
    assert "not empty" in cli("get", team.url, "pets", "--out", "mine", code=2).err

    stored = team.stored(good := (DATASET / "pets-train-000001.tar").read_bytes())
    stored.write_bytes(good[::-1])
    assert "pets-train-000001.tar arrived damaged" in cli("get", team.url, "pets", code=2).err
    assert not Path("pets").exists()
    stored.write_bytes(good)
    Path("pets").mkdir()
    assert "pets@v1.0.0" in cli("get", team.url, "pets").out and snapshot("pets") == snapshot(DATASET)


def test_diff(cli, team, colleague, read_index):
    evaluate(read_index, 0.5)
    cli("publish", "r.yaml", "--tag", "v1.0.0")
    draw("photos/ant/0.png")
    git("add", "photos")
    git("commit", "-m", "Add an ant")
    edit("r.yaml", "copies: 1", "copies: 2")
    cli("build", "r.yaml")
    text = cli("diff", "pets@v1.0.0").out
    assert "arms.accuracy.all: 0.5 -> none" in text and "No evaluation of pets." in text  # that of the earlier build
    evaluate(read_index, 0.75)
    assert "arms.accuracy.all: 0.5 -> 0.75 (+0.25)" in cli("diff", "pets@v1.0.0").out
    cli("publish", "r.yaml", "--tag", "v1.1.0")
    with colleague():
        report = json.loads(cli("diff", "pets@v1.0.0", "pets@v1.1.0", "--json").out)
        assert not DATASET.exists()
    assert not report["same_shards"] and not report["unmeasured"]
    assert {part: {key: (c["old"], c["new"]) for key, c in of.items()} for part, of in report["changes"].items()} == {
        "recipe": {"splits.train.0.copies": (1, 2)},
        "counts": {"train": (6, 14), "train.photos": (6, 14)},
        "class_ids": {"ant": (None, 2)},
        "class_counts": {"train.cat": (3, 6), "train.dog": (3, 6), "train.ant": (None, 2)},
        "metrics": {"arms.accuracy.all": (0.5, 0.75)},
        "libraries": {},
    }
