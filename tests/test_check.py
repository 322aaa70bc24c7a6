"""synthgen check, the schema and the command line itself."""

import json
import re
import sys
from pathlib import Path

import jsonschema
import pytest

from synthgen import __version__
from synthgen.yaml_file import read_yaml

VALID = """\
name: pets
sources:
  photos: {format: folders, path: photos}
splits:
  train: [{from: photos}]
"""


@pytest.fixture(autouse=True)
def _photos(make_folders):
    make_folders(each=1)


def test_a_valid_recipe_passes_and_writes_nothing(cli, write, snapshot, here):
    write("r.yaml", VALID)
    before = snapshot(here)
    assert "r.yaml is valid" in cli("check", "r.yaml").out
    assert snapshot(here) == before


@pytest.mark.parametrize("command", ["check", "build", "fit"])
def test_every_mistake_is_reported_in_one_run_with_its_line(cli, write, command):
    write(
        "r.yaml",
        """
        name: my pets
        sed: 1
        sources:
          photos: {format: folders, path: fotos}
          more: {format: folder, path: photos}
        generators:
          gan: {type: dcgan, train_on: [fotos], steps: 0}
        augmentations:
          camera:
            - RandomAfine: {degrees: 5}
        splits:
          train:
            - {from: gann, count: many}
            - {from: photos, augment: camra}
        output:
          quality: 90
          quality: 80
        """,
    )
    expected = [
        (1, "name", "my pets"),
        (2, "sed", "Did you mean 'seed'?"),
        (4, "sources.photos.path", "Did you mean 'photos'?"),
        (5, "sources.more.format", "Did you mean 'folders'?"),
        (7, "generators.gan.steps", "not 0"),
        (7, "generators.gan.train_on.0", "Did you mean 'photos'?"),
        (10, "augmentations.camera.0", "Did you mean 'RandomAffine'?"),
        (13, "splits.train.0.count", "whole number"),
        (13, "splits.train.0.from", "Did you mean 'gan'?"),
        (14, "splits.train.1.augment", "Did you mean 'camera'?"),
        (17, "output.quality", "first given on line 16"),
    ]
    lines = cli(command, "r.yaml", code=2).err.splitlines()
    assert len(lines) == len(expected), lines
    for line, (number, key, words) in zip(lines, expected, strict=True):
        assert line.startswith(f"r.yaml:{number}: {key}") and words in line


@pytest.mark.parametrize(
    ("addition", "words"),
    [
        ("generators: {g: {type: dcgan, train_on: [g]}}", "'g' feeds itself"),
        ("generators: {g: {type: dcgan, train_on: photos}}", "should be a list"),
        ("generators: {g: {type: dcgan, train_on: [true]}}", "Put true in quotes"),
        ("generators: {photos: {type: render_signs, artwork: lithuania}}", "a source has this name"),
        ("generators: {g: {type: render_signs, artwork: lituania}}", "Did you mean 'lithuania'?"),
        ("classes: [cat, dog, cat]", "'cat' twice"),
        ("generators: {" + "".join(f"g{n}: {{}}, " for n in range(101)) + "}", "over the limit of 100"),
        ("classes: []", "should not be empty"),
        ('classes: ["\\ud800"]', "half of a \\u pair"),
        ("seed: 1e4", "whole number, not 1e4"),
        ("seed: '11'", "without quotes"),
        ("seed:", "has no value"),
        ("```", "Markdown fence"),
        ("seed: true", "whole number"),
        ("seed: -1", "not -1"),
        ("seed: !!int ''", "no valid int"),
        ("seed: !!python/object/apply:os.getpid []", "not allowed"),
        ("seed: *nowhere", "undefined alias"),
        ("seed: 1\x00", "U+0000"),
        ("\tseed: 1", "Indent with spaces"),
        ("--- {}", "second document"),
        ("output: {quality: ${q}}", "needs quotes"),
        ("output: {quality: 101}", "not 101"),
        ("output: [png]", "should be a mapping"),
        ('vars: {where: "C:\\data"}', "forward slashes"),
        ("vars: &self {again: *self}", "over the limit"),
        ("vars: {deep: " + "[" * 40 + "]" * 40 + "}", "over the limit"),
    ],
)
def test_a_mistake_names_its_line_and_cause(cli, write, addition, words):
    write("r.yaml", VALID + addition)
    first = cli("check", "r.yaml", code=2).err.splitlines()[0]
    assert first.startswith("r.yaml:6: ") and words in first


def test_an_unset_var_leaves_an_option_out_and_a_count_of_0_an_entry(cli, write):
    text = VALID.replace("path: photos", "path: photos, ignore: '${void}'")
    text = text.replace("{from: photos}", "{from: photos}, {from: gan, count: 0}")
    write("r.yaml", text + "vars: {void: null}\ngenerators: {gan: {type: dcgan, train_on: [photos]}}")
    assert "Streams: photos." in cli("check", "r.yaml").out
    assert "ignore (from --set void): unknown key" in cli("check", "r.yaml", "--set", "void=11", code=2).err
    assert "every entry has 0 samples" in cli("check", "r.yaml", "--set", "splits.train.0.copies=0", code=2).err


def test_a_cycle_through_another_generator_is_refused(cli, write):
    write("r.yaml", VALID + "generators:\n  a: {type: dcgan, train_on: [b]}\n  b: {type: dcgan, train_on: [a]}")
    error = cli("check", "r.yaml", code=2).err
    assert re.search(r"r.yaml:7: .*'a' feeds itself through 'b'", error)


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("fotos/cat", "Did you mean 'photos'?"),
        ("photos/cat/0.png", "should be a folder"),
        ("'photos\\cat'", "Use forward slashes"),
        ("~nobody_at_all/photos", "does not exist"),
        ("x" * 300, "too long"),
        ("loop", "links to loop"),
        ("[photos]", "should be a path"),
        ('"\\ud800"', "half of a \\u pair"),
    ],
)
def test_a_bad_path_is_explained(cli, write, path, words):
    Path("loop").symlink_to("loop")
    write("r.yaml", VALID.replace("path: photos", f"path: {path}"))
    error = cli("check", "r.yaml", code=2).err
    assert error.startswith("r.yaml:3: sources.photos.path") and words in error


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "r.yaml:1: a recipe is a mapping"),
        (b"- a list", "r.yaml:1: a recipe is a mapping"),
        (VALID.encode() + "# ženklai".encode("cp1257"), "r.yaml:6: this is not UTF-8"),
        (b"name:\xc2\xa0pets\nseed: 1", "no-break space"),
        (b"%YAML 1.3\n---\n" + VALID.encode(), "not valid YAML"),
        (b'name: "\\U99999999"', "not valid YAML"),
        (b"[" * 700, "limit"),
        (b"#" * 1_000_001, "limit"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_recipe_is_refused(cli, content, words):
    Path("r.yaml").write_bytes(content)
    assert words in cli("check", "r.yaml", code=2).err


@pytest.mark.parametrize("path", ["nowhere.yaml", "photos"])
def test_a_missing_recipe_is_named(cli, path):
    assert cli("check", path, code=2).err.startswith(f"{path}: ")


def test_aliases_and_vars_cannot_explode(cli, write):
    aliases = "".join(f"  v{n + 1}: &v{n + 1} [{', '.join([f'*v{n}'] * 9)}]\n" for n in range(12))
    write("aliases.yaml", f"{VALID}vars:\n  v0: &v0 x\n{aliases}")
    references = "".join(f"  v{n + 1}: {f'${{v{n}}}' * 9}\n" for n in range(12))
    write("vars.yaml", f"{VALID}vars:\n  v0: x\n{references}")
    assert "limit" in cli("check", "aliases.yaml", code=2).err
    assert "limit" in cli("check", "vars.yaml", code=2).err


def test_a_recipe_saved_on_windows_passes(cli):
    Path("r.yaml").write_bytes(VALID.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "is valid" in cli("check", "r.yaml").out


def test_check_imports_no_heavy_library(shell, repository):
    recipe = repository / "recipes" / "lithuania_signs.yaml"
    program = "from synthgen.cli.main import main; main()"
    imports = shell(sys.executable, "-X", "importtime", "-c", program, "check", recipe).err
    packages = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "pydantic" in packages and not packages & {"torch", "kornia", "dvc"}


def test_version_help_and_bad_usage(cli, write):
    write("r.yaml", VALID)
    assert cli("--version").out == f"synthgen {__version__}\n"
    assert all(command in cli("--help").out for command in ("init", "check", "build"))
    cli("build", "r.yaml", "--workers", 0, code=2)
    cli("built", code=2)


def test_the_shipped_schema_is_current(cli, repository):
    shipped = json.loads((repository / "recipes" / "recipe.schema.json").read_text(encoding="utf-8"))
    assert json.loads(cli("schema").out) == shipped, "Run: synthgen schema > recipes/recipe.schema.json"


def test_the_schema_accepts_the_shipped_recipes_and_refuses_mistakes(cli, repository, write):
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema").out))
    recipes = [write("r.yaml", VALID), *(repository / "recipes").glob("*.yaml")]
    assert len(recipes) > 2
    for path in recipes:
        validator.validate(read_yaml(path).data)
    for wrong in ("sed: 1", "output: {quality: 101}", "augmentations: {a: [{RandomAfine: {}}]}"):
        assert not validator.is_valid(read_yaml(write("r.yaml", VALID + wrong)).data)


@pytest.mark.parametrize(
    ("entries", "output", "message"),
    [
        ("{from: photos, count: 60000000}, " * 2, "", "has 120,000,000 samples, over the limit of 100,000,000."),
        ("{from: photos, count: 200001}", "output: {shard_size: 2}", "has 100,001 shards, over the limit of 100,000."),
    ],
)
def test_a_split_past_a_limit_is_reported(cli, write, entries, output, message):
    write("r.yaml", VALID.replace("{from: photos}", entries) + output)
    assert cli("check", "r.yaml", code=2).err.startswith(f"r.yaml:5: splits.train: {message}")
