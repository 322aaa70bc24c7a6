"""synthgen init, from the source tree and from a wheel."""

import ast
import re
import shlex
import shutil
import sys
import sysconfig
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from synthgen.recipe.load import load_recipe
from synthgen.store.project import Project
from synthgen.yaml_file import read_yaml

SMALL = "splits.train=[{from: rendered, count: 4}]"


def test_init_makes_a_project_whose_next_command_builds(cli, shell, monkeypatch, read_samples):
    hint = shlex.split(cli("init", "my project").out.partition("Next: ")[2])
    assert hint[:4] == ["cd", "my project", "&&", "synthgen"]
    monkeypatch.chdir("my project")
    assert "build@lithuania_signs" in shell("dvc", "stage", "list").out
    cli(*hint[4:], "--set", SMALL, "--save")
    assert len(read_samples("stores/datasets/lithuania_signs")) == 4


def test_init_here_stages_dvc_with_its_analytics_off(cli, shell):
    assert "Next: synthgen build" in cli("init", ".").out
    assert shell("git", "diff", "--name-only").out == ""
    assert "analytics = False" in shell("git", "show", ":.dvc/config").out


def test_init_again_changes_nothing(cli, snapshot):
    cli("init", "p")
    with Path("p/recipes/lithuania_signs.yaml").open("a") as recipe:
        recipe.write("# Mine.\n")
    before = snapshot("p")
    cli("init", "p")
    assert snapshot("p") == before


@pytest.mark.parametrize(("ignored", "own_repository"), [("other", False), ("p/", True)])
def test_init_joins_a_repository_unless_that_ignores_it(cli, shell, write, ignored, own_repository):
    shell("git", "init")
    write(".gitignore", ignored)
    cli("init", "p")
    assert Path("p/.dvc").is_dir() and Path("p/.git").exists() == own_repository


@pytest.mark.parametrize("folder", ["file", "file/p"])
def test_init_refuses_a_file(cli, write, folder):
    write("file", "mine")
    assert "is a file" in cli("init", folder, code=2).err


def test_init_says_that_it_needs_git(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "needs git" in cli("init", "p", code=1).err


def test_stages_find_a_synthgen_that_is_not_on_the_path(cli, shell, write, make_folders, monkeypatch):
    scripts = Path(sysconfig.get_path("scripts"))
    monkeypatch.setenv("PATH", str(Path(shutil.which("git")).parent))
    assert f'export PATH="$PATH":{scripts}' in cli("init", ".").out
    write("recipes/r.yaml", "name: r\nsources: {it: {format: folders, path: ../photos}}\nsplits: {train: [{from: it}]}")
    make_folders()
    cli("build", "r")
    make_folders(each=4)
    assert "train: 8 samples" in shell(scripts / "dvc", "repro", "build@r").out


def test_a_wheel_has_every_file_and_builds(shell, repository, here, monkeypatch, read_index):
    backend = pytest.importorskip("hatchling.build")
    with monkeypatch.context() as patch:
        patch.chdir(repository)
        wheel = zipfile.ZipFile(here / backend.build_wheel(str(here)))
    files = [path for path in (repository / "synthgen").rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert {path.relative_to(repository).as_posix() for path in files} <= set(wheel.namelist())
    wheel.extractall("site")
    monkeypatch.setenv("PYTHONPATH", str(here / "site"))
    synthgen = [sys.executable, "-c", "import synthgen.cli.main as cli; print(cli.__file__); cli.main()"]
    assert shell(*synthgen, "init", "p").out.startswith(str(here / "site"))
    assert {path.name for path in Path("p/recipes").iterdir()} == {p.name for p in (repository / "recipes").iterdir()}
    shell(*synthgen, "build", "p/recipes/lithuania_signs.yaml", "--set", SMALL, "--out", "out")
    signs = {path.name for path in (repository / "synthgen" / "artwork" / "lithuania").iterdir() if path.is_dir()}
    assert set(read_index("out")["classes"]) == signs


def test_every_package_that_the_code_imports_is_a_dependency(repository):
    def spelt(requirement):
        return re.sub(r"[._]", "-", re.match(r"[\w.-]+", requirement)[0].lower())

    project = tomllib.loads((repository / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = set(map(spelt, project["dependencies"]))
    nodes = [node for path in repository.glob("synthgen/**/*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    outside = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"synthgen", "ray"}
    owners = packages_distributions()
    assert not {module for module in outside if declared.isdisjoint(map(spelt, owners[module]))}


def test_the_shipped_pipeline_is_current_and_needs_no_outside_data(repository, project):
    for name in ("dvc.yaml", "recipes/lithuania_signs.yaml"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(repository / name, name)
    shipped = read_yaml(Path("dvc.yaml")).data["stages"]["build"]
    recipe = load_recipe(Path("recipes/lithuania_signs.yaml"))
    Path("dvc.yaml").unlink()
    Project(project).register(recipe.name, recipe.path, recipe.paths())
    assert shipped["do"]["cmd"] == read_yaml(Path("dvc.yaml")).data["stages"]["build"]["do"]["cmd"]
    assert set(shipped["foreach"][recipe.name]["deps"]) == {"recipes/lithuania_signs.yaml"}
    with Project(project).opened() as repo:
        assert set(repo.status()) == {"fit@lithuania_signs", "build@lithuania_signs"}
