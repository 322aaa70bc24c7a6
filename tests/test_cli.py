"""What all commands share: their flags, --json, and the names of recipes and datasets."""

import json
import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest
import typer

from synthgen.cli.main import app

RECIPE = "name: pets\nsources: {photos: {format: folders, path: ../photos}}\nsplits: {train: [{from: photos}]}"


@pytest.fixture
def recipe(write, make_folders):
    make_folders()
    return write("recipes/animals.yaml", RECIPE)


def test_a_flag_has_one_meaning_and_every_report_has_json():
    commands, helps = typer.main.get_command(app).commands, defaultdict(set)
    for command in commands.values():
        for parameter in command.params:
            helps[parameter.opts[0]].add(parameter.help)
    assert all(len(helps[flag]) == 1 for flag in ("--set", "--workers", "--device", "--format", "--repo", "--json"))
    without = {name for name, command in commands.items() if not any("--json" in p.opts for p in command.params)}
    assert without == {"init", "schema"}


def test_json_is_all_of_stdout(cli, recipe):
    def facts(*words):
        return json.loads(cli(*words, "--json").out)

    assert facts("check", recipe) == {"name": "pets", "streams": ["photos"], "splits": ["train"]}
    assert facts("fit", recipe, "--set", "seed=1") == {"name": "pets", "models": {}}
    built = facts("build", recipe, "--set", "splits.train.0.copies=2", "--save")
    assert built["splits"]["train"]["count"] == 12 and built["classes"] == ["cat", "dog"]
    assert not built["up_to_date"] and facts("build", recipe)["up_to_date"]
    assert Path(facts("preview", recipe, "--workers", 1)["sheets"][0]["file"]).is_file()
    assert Path(facts("report", built["folder"])["file"]).is_file()
    assert facts("export", built["folder"], "--to", "folders")["images"] == {"train": 12}


def test_a_recipe_goes_by_its_name_and_a_dataset_by_its_recipe(cli, project, recipe, monkeypatch):
    monkeypatch.chdir("photos")
    cli("build", "animals")
    assert "is sound: 6 samples" in cli("verify", "../recipes/animals.yaml", "--workers", 1).out
    assert "the shards are the same" in cli("diff", "../recipes/animals.yaml", project / "stores/datasets/pets").out


@pytest.mark.parametrize(
    ("given", "advice"),
    [("animal", "Did you mean 'animals'?"), ("other/animals.yaml", "Did you mean recipes/animals.yaml?")],
)
def test_a_missing_recipe_leads_to_one_that_exists(cli, recipe, given, advice):
    assert cli("build", given, code=2).err == f"{given}: no such recipe. {advice}\n"


def test_a_missing_recipe_outside_a_project_leads_to_init(cli):
    assert "synthgen init" in cli("build", "recipes/lithuania_signs.yaml", code=2).err


def test_out_takes_a_tilde_that_the_shell_left(cli, recipe, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    cli("build", recipe, "--out=~/built")
    assert (tmp_path / "built" / "index.json").is_file() and not Path("~").exists()


def test_diff_asks_whose_version_is_meant(cli):
    assert "NAME@v1.0.0" in cli("diff", "v1.0.0", "v1.1.0", code=2).err


def test_a_dataset_goes_by_its_name_anywhere_in_its_project(cli, project, recipe, monkeypatch):
    cli("build", recipe)
    monkeypatch.chdir("recipes")
    assert "is sound: 6 samples" in cli("verify", "pets", "--workers", 1).out


def test_following_the_advice_drops_a_renamed_class(cli, project, recipe):
    cli("build", recipe)
    renamed = cli("build", recipe, "--set", "sources.photos.class_map={dog: hound}", "--save").out
    ids, dataset = re.search(r"No sample shows dog.\n.* delete (\S+) and (\S+),", renamed).groups()
    Path(ids).unlink()
    shutil.rmtree(dataset)
    assert json.loads(cli("build", recipe, "--json").out)["classes"] == ["cat", "hound"]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (("build", "photos"), "synthgen init . --from"),
        (("versions", "../team/data.git"), "with --repo"),
        (("diff", "pets"), "such as pets@v1.0.0"),
    ],
)
def test_an_argument_of_another_kind_leads_to_the_right_command(cli, recipe, words, advice):
    assert advice in cli(*words, code=2).err
