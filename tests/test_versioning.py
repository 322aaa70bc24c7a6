"""synthgen build and DVC."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
from share_fixtures import edit

from synthgen.yaml_file import read_yaml

PETS = """\
name: pets
sources:
  photos: {format: folders, path: photos}
splits:
  train: [{from: photos, copies: 1}]
"""
STREETS = """\
name: streets
sources:
  day: {format: masks, path: streets, classes: streets/classes.txt}
splits:
  train: [{from: day}]
"""
SIGNS = """\
name: signs
generators:
  rendered: {type: render_signs, artwork: artwork, size: 32}
  gan: {type: dcgan, train_on: [rendered], steps: 3, size: 32}
splits:
  train: [{from: rendered, count: 6}, {from: gan, count: 6}]
"""
DATASET = Path("stores/datasets/pets")


@pytest.fixture(autouse=True)
def _pets(project, make_folders, write):
    make_folders()
    write("r.yaml", PETS)


def stale():
    """The stages that `dvc status` lists."""
    from dvc.repo import Repo

    with Repo() as repo:
        return set(repo.status())


@pytest.fixture
def clone(shell, tmp_path, monkeypatch):
    """Commit everything, and move into a fresh clone."""

    def enter():
        shell("git", "add", ".")
        shell("git", "commit", "-m", "Everything")
        shell("git", "clone", ".", folder := tmp_path / "elsewhere" / "clone")
        monkeypatch.chdir(folder)

    return enter


def test_build_and_repro_never_redo_each_other_s_work(cli, shell, read_samples):
    cli("build", "r.yaml")
    assert "Running stage" not in shell("dvc", "repro").out
    edit("r.yaml", "copies: 1", "copies: 2")
    assert "Running stage 'build@pets'" in shell("dvc", "repro").out
    assert len(read_samples(DATASET)) == 12
    files = [Path(name).read_text() for name in ("dvc.yaml", "dvc.lock")]
    assert "up to date" in cli("build", "r.yaml").out
    assert [Path(name).read_text() for name in ("dvc.yaml", "dvc.lock")] == files


def test_a_changed_source_makes_the_stages_stale(cli, make_folders):
    cli("build", "r.yaml")
    make_folders(each=4)
    assert stale() == {"fit@pets", "build@pets"}
    cli("build", "r.yaml")
    assert not stale()


def test_a_failed_repro_keeps_the_previous_version(cli, shell, snapshot):
    cli("build", "r.yaml")
    good = snapshot(DATASET)
    Path("photos/cat/0.png").write_bytes(b"corrupt")
    assert "photos/cat/0.png" in shell("dvc", "repro", code=255).err
    assert snapshot(DATASET) == good


def test_a_changed_count_does_not_refit(cli, shell, write, artwork, snapshot, read_samples):
    write("signs.yaml", SIGNS)
    assert "gan (fitted)" in cli("build", "signs.yaml", "--set", "splits.train.0.count=1").out
    assert not Path("stores").exists()
    assert "gan (cached)" in cli("build", "signs.yaml").out
    models = snapshot("stores/models/signs")
    shutil.rmtree(".synthgen")

    edit("signs.yaml", "gan, count: 6", "gan, count: 9")
    result = shell("dvc", "repro")
    assert "gan (cached)" in result.out and "Fitting" not in result.err
    assert len(read_samples("stores/datasets/signs")) == 15 and snapshot("stores/models/signs") == models

    assert "gan (fitted)" in cli("build", "signs.yaml", "--set", "generators.gan.steps=2", "--save").out
    assert snapshot("stores/models/signs").keys() & models.keys() == {"models.json"}
    assert "gan (cached)" in cli("build", "signs.yaml", "--set", "generators.gan.steps=3", "--save").out
    assert snapshot("stores/models/signs") == models and not stale()


def test_stages_find_the_synthgen_that_last_built_and_keep_an_earlier_command(cli, shell, monkeypatch):
    cli("build", "r.yaml")
    Path("r.yaml").write_text(Path("r.yaml").read_text() + "seed: 5\n")
    monkeypatch.setenv("PATH", os.defpath)
    assert "Built " in shell(Path(sysconfig.get_path("scripts"), "dvc"), "repro").out
    earlier = Path("dvc.yaml").read_text().replace(":.synthgen/bin", "")
    Path("dvc.yaml").write_text(earlier)
    cli("build", "r.yaml")
    assert Path("dvc.yaml").read_text() == earlier


def test_a_fresh_clone_rebuilds_with_no_remote_and_no_activated_venv(cli, shell, clone, snapshot, monkeypatch):
    cli("build", "r.yaml")
    original = snapshot(DATASET)
    clone()
    Path(".venv").mkdir()
    Path(".venv/bin").symlink_to(sysconfig.get_path("scripts"))
    with monkeypatch.context() as patch:
        patch.setenv("PATH", os.defpath)
        shell(".venv/bin/dvc", "repro")
    assert snapshot(DATASET) == original
    assert shell("git", "status", "--porcelain").out == "?? .venv/\n"


def test_push_and_pull_share_a_version_and_checkout_restores_one(cli, shell, clone, snapshot, tmp_path):
    cli("build", "r.yaml")
    original = snapshot(DATASET)
    shell("dvc", "remote", "add", "--default", "team", tmp_path / "remote")
    shell("dvc", "push")
    clone()
    shell("dvc", "pull")
    assert "up to date" in cli("build", "r.yaml").out
    cli("build", "r.yaml", "--set", "seed=1", "--save")
    assert snapshot(DATASET) != original
    assert "seed" in shell("dvc", "params", "diff").out
    shell("git", "checkout", ".")
    shell("dvc", "checkout")
    assert snapshot(DATASET) == original


def test_a_rebuild_does_not_write_through_links_into_the_cache(cli, snapshot):
    with Path(".dvc/config").open("a") as config:
        config.write("[cache]\n    type = hardlink\n")
    cli("build", "r.yaml")
    cache = snapshot(".dvc/cache/files")
    cli("build", "r.yaml", "--set", "seed=1", "--save")
    assert snapshot(".dvc/cache/files").items() > cache.items() and not stale()


def test_class_ids_are_never_renumbered(cli, make_folders, clone, read_index, read_samples):
    cli("build", "r.yaml")
    clone()
    make_folders(classes=("ant",))
    shutil.rmtree("photos/cat")
    cli("build", "r.yaml")
    cli("build", "r.yaml", "--out", "out")
    for folder in (DATASET, "out"):
        assert read_index(folder)["classes"] == ["cat", "dog", "ant"]
        assert {(s["json"]["source"][:3], s["cls"]) for s in read_samples(folder)} == {("dog", 1), ("ant", 2)}
    cli("build", "r.yaml", "--set", "classes=[ant, dog]", "--save")
    assert json.loads(Path("stores/classes/pets.json").read_text()) == ["ant", "dog"]


@pytest.mark.parametrize("text", ["<<<<<<< HEAD", '"cat"', '{"cat": 0}', '["cat", "cat"]', "[[]]"])
def test_damaged_class_ids_are_refused(cli, write, text):
    write("stores/classes/pets.json", text)
    assert "pets.json:1: " in cli("build", "r.yaml", code=2).err


def test_several_recipes_share_dvc_yaml_with_the_user_s_stages(cli, shell, write, make_masks):
    cli("build", "r.yaml")
    mine = "  # My own stage.\n  train:\n    cmd: echo done > model.txt\n    outs: [model.txt]\n"
    edit("dvc.yaml", "\nparams:", f"\n{mine}params:")
    make_masks()
    cli("build", write("my streets.yaml", STREETS))
    assert mine in Path("dvc.yaml").read_text() and stale() == {"train"}

    make_masks(count=5)
    ran = [line for line in shell("dvc", "repro").out.splitlines() if line.startswith("Running stage")]
    assert sorted(ran) == [f"Running stage '{name}':" for name in ("build@streets", "fit@streets", "train")]

    Path("my streets.yaml").unlink()
    cli("build", "r.yaml")
    assert "streets" not in Path("dvc.yaml").read_text() and mine in Path("dvc.yaml").read_text() and not stale()


def test_recipes_build_at_the_same_time(write):
    paths = [write(f"{name}.yaml", PETS.replace("pets", name)) for name in "abc"]
    builds = [subprocess.Popen(["synthgen", "build", path]) for path in paths]
    assert [build.wait() for build in builds] == [0, 0, 0]
    assert set(read_yaml(Path("dvc.yaml")).data["stages"]["build"]["foreach"]) == set("abc") and not stale()


@pytest.mark.parametrize(
    "change",
    [
        ("path: photos", 'path: photos, class_map: {14: stop, "*": other}'),
        ("name: pets", "name: 2024-01-01"),
        ("name: pets", "name: 007"),
    ],
)
def test_dvc_takes_any_valid_recipe(cli, make_folders, change):
    make_folders(classes=("14",))
    edit("r.yaml", *change)
    cli("build", "r.yaml")
    assert "build@" in Path("dvc.lock").read_text() and not stale()


def test_a_name_belongs_to_one_recipe(cli, write, snapshot):
    write("r.yaml", PETS.replace("name: pets", "vars: {title: pets}\nname: ${title}"))
    cli("build", "r.yaml")
    before, copy = snapshot("stores"), write("copy.yaml", PETS.replace("pets", "zoo"))
    assert "taken by r.yaml" in cli("build", copy, "--set", "name=pets", "--save", code=2).err
    assert snapshot("stores") == before and "name: zoo" in copy.read_text()


def test_a_moved_or_renamed_recipe_keeps_one_pair_of_stages(cli):
    cli("build", "r.yaml")
    Path("r.yaml").rename("moved.yaml")
    assert "up to date" in cli("build", "moved.yaml").out
    cli("build", "moved.yaml", "--set", "name=zoo", "--save")
    pipeline = read_yaml(Path("dvc.yaml")).data
    assert list(pipeline["stages"]["fit"]["foreach"]) == ["zoo"] and pipeline["params"] == ["moved.yaml"]
    assert not stale()


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("stages:\n  build:\n    cmd: make", "dvc.yaml:2: stages.build: synthgen needs this stage name"),
        ("stages:\n  a: [", "dvc.yaml:2: not valid YAML"),
        ("- a list", "dvc.yaml:1: synthgen cannot read"),
        ("stages:\n  build:\n    do: {cmd: synthgen build x}", "dvc.yaml:2: synthgen cannot read"),
    ],
)
def test_an_unusable_dvc_yaml_is_refused_before_the_build(cli, write, text, start):
    path = write("dvc.yaml", text)
    assert start in cli("build", "r.yaml", code=2).err
    assert path.read_text() == text and not DATASET.exists()


def test_a_recipe_from_outside_is_versioned_but_no_clone_needs_it(cli, shell, write, make_folders, clone, snapshot):
    cli("build", "r.yaml")
    pipeline = Path("dvc.yaml").read_text()
    make_folders("../outside/photos")
    recipe = write("../outside/r.yaml", PETS.replace("pets", "guest"))
    outside = snapshot("../outside")
    cli("build", recipe)
    assert snapshot("../outside") == outside and Path("dvc.yaml").read_text() == pipeline and not stale()
    edit(recipe, "copies: 1", "copies: 2")
    assert "12 samples" in shell("dvc", "repro", "stores/dvc.yaml:build@guest").out
    clone()
    shell("dvc", "repro")
    assert DATASET.is_dir()


def test_a_recipe_that_moves_into_the_project_takes_its_stages_along(cli, write):
    outside = write("../r.yaml", PETS.replace("path: photos", "path: here/photos"))
    cli("build", outside)
    outside.unlink()
    assert "up to date" in cli("build", "r.yaml").out
    assert "pets" not in Path("stores/dvc.yaml").read_text() and not stale()


def test_a_linked_source_is_recorded_by_its_link(cli, tmp_path, make_folders):
    Path("photos").rename(tmp_path / "mounted")
    Path("photos").symlink_to(tmp_path / "mounted")
    cli("build", "r.yaml", "--set", "sources.photos.path=photos", "--save")
    assert not any("mounted" in Path(name).read_text() for name in ("r.yaml", "dvc.yaml", "dvc.lock"))
    assert not stale()
    make_folders(each=4)
    assert stale()


@pytest.mark.parametrize("folder", [".", "photos", ".."])
def test_the_next_command_records_the_version_from_any_folder(cli, shell, project, monkeypatch, folder):
    monkeypatch.chdir(folder)
    hint = cli("build", os.path.relpath(project / "r.yaml")).out.partition("to record this version: ")[2]
    shell("sh", "-c", hint)
    assert shell("git", "-C", project, "status", "--porcelain").out == "?? photos/\n"
