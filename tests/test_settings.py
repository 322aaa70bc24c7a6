"""vars, --set, --save and --out."""

from pathlib import Path

import pytest

from synthgen.recipe.load import load_recipe
from synthgen.recipe.settings import save_settings

RECIPE = """\
# A comment at the top.
name: pets
vars:
  source: ../photos # a comment on a var
  copies: 2
  spellings: [2e-4, +1, .5, 1.10, 007, 1_000, 2024-01-01T10:00:00Z, NO]
sources:
  photos: {format: folders, path: "${source}"}
splits:
  train:
    - {from: photos, copies: "${copies}"}
"""
PATH = "recipes/r.yaml"
TRIAL = Path(".synthgen/trials/pets")


@pytest.fixture(autouse=True)
def recipe(make_folders, write):
    make_folders()
    make_folders("data/zoo #1: new", classes=("ant", "bee", "cow"), each=1)
    return write(PATH, RECIPE)


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ([], 12),
        (["copies=3"], 18),
        (["vars.copies=3"], 18),
        (["copies=3", "copies=1"], 6),
        (["splits.train.0.copies=4"], 24),
        (["splits.train[0].copies=4"], 24),
        (["splits.train=[{from: photos, count: 5}]"], 5),
        (["source=data/zoo #1: new"], 6),
        (["sources.photos.class_map.cat=null", "output.image=png"], 6),
    ],
)
def test_set_takes_a_var_or_a_dotted_key(cli, read_samples, recipe, settings, count):
    cli("build", PATH, "--out", "out", *(f"--set={setting}" for setting in settings))
    assert len(read_samples("out")) == count
    assert recipe.read_text() == RECIPE


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("copies", "expected KEY=VALUE"),
        ("copys=3", "Did you mean 'copies'?"),
        ("vars.copys=3", "Did you mean 'copies'?"),
        ("copies=lots", "r.yaml:11: splits.train.0.copies (from --set copies): should be a whole number"),
        ("output.qualty=3", "Did you mean 'quality'?"),
        ("splits.train.1.copies=3", "positions 0 to 0"),
        ("name.first=x", "a single value"),
        ("source=../photos", "does not exist"),
        ("source=", "--set source=PATH"),
        ("classes=[cat, dog", "not valid YAML"),
        ("source=caf\udce9", "not UTF-8"),
    ],
)
def test_a_bad_setting_is_refused_and_not_saved(cli, recipe, setting, words):
    assert words in cli("build", PATH, "--set", setting, "--save", code=2).err
    assert recipe.read_text() == RECIPE


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ("{sourc: ../photos}", "no var is named 'source'. Did you mean 'sourc'?"),
        ('{source: "${root}/photos", root: ..}', "only those above it"),
        ('{root: [a, b], source: "${root}/photos"}', "several values"),
    ],
)
def test_a_bad_var_is_reported_once(cli, write, variables, words):
    sources = 'sources: {p: {format: folders, path: "${source}"}}'
    write(PATH, f"name: a\nvars: {variables}\n{sources}\nsplits: {{train: [{{from: p}}]}}")
    [error] = cli("check", PATH, code=2).err.splitlines()
    assert words in error


def test_a_path_is_relative_to_where_its_beginning_was_written(write, here):
    write(PATH, RECIPE.replace("vars:", "vars:\n  root: ..\n  leaf: x").replace("../photos", "${root}/${leaf}"))
    assert load_recipe(Path(PATH), ["leaf=photos"]).paths() == [here / "photos"]
    assert load_recipe(Path(PATH), ["root=.", "leaf=data"]).paths() == [here / "data"]


def test_a_trial_says_so_and_leaves_the_version_alone(cli, project, shell, snapshot, read_samples):
    cli("build", PATH)
    shell("git", "add", ".")
    versioned, status = snapshot("stores"), shell("git", "status", "--porcelain").out
    result = cli("build", PATH, "--set", "copies=1")
    assert "trial" in result.out and "--set copies=1 --save" in result.out
    assert len(read_samples(TRIAL)) == 6
    assert snapshot("stores") == versioned and shell("git", "status", "--porcelain").out == status


def test_out_writes_nothing_else(cli, project, snapshot, tmp_path, read_samples):
    before = snapshot(project)
    cli("build", PATH, "--out", tmp_path / "new" / "folder")
    assert len(read_samples(tmp_path / "new" / "folder")) == 12
    assert snapshot(project) == before


def test_save_changes_only_the_values_and_makes_a_version(cli, project, recipe, snapshot):
    settings = ["--set", "copies=5", "--set", "source=data/zoo #1: new"]
    cli("build", PATH, *settings)
    cli("build", PATH, *settings, "--save")
    saved = RECIPE.replace("copies: 2", "copies: 5").replace("../photos", "'../data/zoo #1: new'")
    assert recipe.read_text() == saved
    assert snapshot("stores/datasets/pets") == snapshot(TRIAL)
    assert "build@pets" in Path("dvc.lock").read_text()


@pytest.mark.parametrize(
    "setting",
    [
        "sources.photos.path=data",
        "sources.photos={format: folders, path: data}",
        "source=recipes",
        "sources.photos.class_map.00014=halt",
        "sources.photos.class_map.7=x",
        "classes=[007, 1.10, NO, 'true', 2024-01-01]",
        "output.quality=50",
        "name=2024",
    ],
)
def test_the_saved_recipe_means_what_the_trial_meant(write, setting):
    path = write(PATH, RECIPE.replace('"${source}"', '"${source}", class_map: {00014: stop, 14: other}'))
    trial = load_recipe(path, [setting])
    save_settings(path, [setting], trial.path_settings)
    saved = load_recipe(path)
    assert (saved.description, saved.paths()) == (trial.description, trial.paths())


def test_a_saved_folder_is_not_taken_for_the_bundled_artwork(make_folders, write, here):
    make_folders("lithuania")
    generators = "generators: {g: {type: render_signs, artwork: lithuania}}"
    path = write("r.yaml", f"name: a\n{generators}\nsplits: {{train: [{{from: g, count: 1}}]}}")
    settings = ["generators.g.artwork=./lithuania"]
    save_settings(path, settings, load_recipe(path, settings).path_settings)
    assert load_recipe(path).paths() == [here / "lithuania"]


def test_save_refuses_to_change_an_alias_too(cli, write):
    text = RECIPE.replace("- {from", "- &entry {from") + "    - *entry\n"
    path = write(PATH, text)
    assert "by hand" in cli("build", PATH, "--set", "splits.train.0.copies=1", "--save", code=2).err
    assert path.read_text() == text


def test_save_needs_a_setting(cli):
    assert "none was given" in cli("build", PATH, "--save", code=2).err
