"""Generators and formats from other packages. The examples are those of docs/extending.md."""

import json
import re
import shutil
import sys
import textwrap
import zipfile
from contextlib import chdir
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from hatchling.build import build_wheel
from share_fixtures import set_remote
from split_fixtures import save, scene

from synthgen.yaml_file import read_yaml

BUILD = ("build", "dim_streets.yaml", "--set", "output.image=png", "--out")
MODULE = Path("vignette/synthgen_vignette.py")


@pytest.fixture(autouse=True)
def _examples(repository, write, make_masks, here, monkeypatch):
    page = (repository / "docs" / "extending.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", page, re.DOTALL):
        write(name, text)
    make_masks()
    monkeypatch.setenv("PYTHONPATH", str(here / "site"), prepend=":")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.fixture
def synthgen(shell):
    def run(*arguments, code=0, first="pass"):
        program = f"import sys; {first}; from synthgen.cli.main import main; main()"
        return shell(sys.executable, "-c", program, *arguments, code=code)

    return run


def install(folder="vignette"):
    """As pip would: a wheel, unpacked on the path."""
    with chdir(folder):
        wheel = Path(folder, "dist", build_wheel("dist"))
    for earlier in Path("site").glob(f"{wheel.name.partition('-')[0]}-*.dist-info"):
        shutil.rmtree(earlier)
    with zipfile.ZipFile(wheel) as files:
        files.extractall("site")


def install_another(name, code, group, entries):
    Path(name).mkdir(exist_ok=True)
    project = Path("vignette/pyproject.toml").read_text().partition("[project.entry")[0].replace("vignette", name)
    lines = "".join(f'{key} = "synthgen_{name}:{value}"\n' for key, value in entries.items())
    Path(name, "pyproject.toml").write_text(f'{project}[project.entry-points."synthgen.{group}"]\n{lines}')
    Path(name, f"synthgen_{name}.py").write_text(code)
    install(name)


def test_the_generator_builds_the_same_in_spawned_workers_and_keeps_labels(synthgen, cli, read_samples, snapshot):
    install()
    synthgen(*BUILD, "one", "--set", "output.shard_size=6", "--workers", 1)
    as_if_torch_were_loaded = "sys.modules['torch'] = None"  # workers are then spawned, not forked
    synthgen(*BUILD, "two", "--set", "output.shard_size=6", "--workers", 2, first=as_if_torch_were_loaded)
    assert snapshot("one") == snapshot("two")
    samples = read_samples("one")
    assert len({sample["json"]["vignette"] for sample in samples}) == 12
    for sample in samples:
        red, mask = sample["png"][..., 0], sample["mask.png"]  # equal in the source
        assert red[12, 16] == mask[12, 16] and red[0, 0] == np.round(mask[0, 0] * (1 - sample["json"]["vignette"]))
    cli("verify", "one", "--workers", 1)


@pytest.mark.parametrize(
    ("returned", "words"),
    [
        ("image=image / 255", "an image of float64 (24, 32, 3)"),
        ("mask=sample.mask.astype('int64')", "a mask of int64 (24, 32)"),
        ("image=image[1:]", "a mask of uint8 (24, 32), not uint8 (23, 32)"),
    ],
)
def test_arrays_that_a_shard_cannot_hold_are_refused(synthgen, returned, words):
    MODULE.write_text(MODULE.read_text().replace("image=image", returned))
    install()
    error = synthgen(*BUILD, "out", "--workers", 1, code=1).err
    assert f"'dim' made {words}" in error and "Traceback" not in error


def test_check_schema_and_preview_know_it(synthgen):
    install()
    error = synthgen("check", "dim_streets.yaml", "--set", "generators.dim.strength=2", code=2).err
    assert "generators.dim.strength" in error and "less than or equal to 1" in error
    error = synthgen("check", "dim_streets.yaml", "--set", "generators.dim.type=vignete", code=2).err
    assert "Did you mean 'vignette'?" in error
    jsonschema.validate(read_yaml(Path("dim_streets.yaml")).data, json.loads(synthgen("schema").out))
    synthgen("preview", "dim_streets.yaml", "--stream", "dim", "--out", "sheets")
    assert len(list(Path("sheets").glob("*dim.png"))) == 1


def test_an_upgrade_or_an_edit_builds_and_fits_again(synthgen, read_index):
    fitting = textwrap.indent(Path("vignette/fitting.py").read_text(), "    ")
    code = re.sub(r"    def __init__.*?\n\n", lambda _: fitting, MODULE.read_text(), flags=re.DOTALL)
    MODULE.write_text(code.replace("import Derived,", "import digest, Derived,"))
    install()
    assert "dim (fitted)" in synthgen(*BUILD, "out").out
    assert "up to date" in synthgen(*BUILD, "out").out
    for path, old, new in [(Path("vignette/pyproject.toml"), "1.0", "1.1"), (MODULE, "/ 255", "/ 300")]:
        path.write_text(path.read_text().replace(old, new))
        install()
        said = synthgen(*BUILD, "out").out
        assert "Built dim_streets" in said and "dim (fitted)" in said
    assert read_index("out")["libraries"]["synthgen-vignette"].startswith("1.1 ")


def test_publish_refuses_a_build_by_an_earlier_release(synthgen, project, here):
    install()
    set_remote(here / "remote")
    synthgen("build", "dim_streets.yaml", "--workers", 1)
    MODULE.write_text(MODULE.read_text().replace("/ 2", "/ 3"))
    install()
    error = synthgen("publish", "dim_streets.yaml", "--tag", "v1.0.0", code=2).err
    assert "stale (synthgen-vignette has changed)" in error


def test_the_format_is_mapped_and_split_like_any_other(synthgen, write, read_index):
    install_another("named", Path("named/synthgen_named.py").read_text(), "sources", {"named": "Named"})
    for number, name in enumerate(["stop", "yield", "other"] * 2):
        save(f"signs/{name}-{number}.jpg", scene(number))
    source = "{format: named, path: signs, class_map: {other: null}, split: {train: 0.5, test: 0.5}}"
    write("r.yaml", f"name: r\nsources: {{s: {source}}}\nsplits: {{train: [{{from: s}}], test: [{{from: s}}]}}")
    synthgen("build", "r.yaml", "--out", "out", "--workers", 1)
    assert [split["classes"] for split in read_index("out")["splits"].values()] == [{"stop": 1, "yield": 1}] * 2


def test_a_bad_package_is_named_and_stops_only_its_own_recipes(synthgen, write):
    install()
    install_another("broken", "import no_such_library", "generators", {"haze": "Haze"})
    code = "from synthgen.extend import Derived\nclass Unfinished(Derived): ..."
    entries = {"soil": "Unfinished", "vignette": "Unfinished", "blur": "Unfinished", "odd": "__name__"}
    install_another("rival", code, "generators", entries)
    expected = {
        "haze": "the package synthgen-broken provides 'haze' as synthgen_broken:Haze, which cannot be loaded (Module",
        "blur": "it should define open",
        "odd": "it should be a subclass of synthgen.extend.StreamOptions",
        "vignette": "the packages synthgen-rival and synthgen-vignette each provide 'vignette'",
        "synthgen_vignette:Vignette": "unknown type",
    }
    lines = "".join(f"  g{n}: {{type: '{kind}', from: streets}}\n" for n, kind in enumerate(expected))
    write(
        "r.yaml", Path("dim_streets.yaml").read_text().replace("  dim: {type: vignette", f"{lines}  dim: {{type: soil")
    )
    warning, *errors = synthgen("check", "r.yaml", code=2).err.splitlines()
    assert warning == "'soil' is built in, so the one from the package synthgen-rival is ignored."
    for number, (error, words) in enumerate(zip(errors, expected.values(), strict=False)):
        assert error.startswith(f"r.yaml:{5 + number}: generators.g{number}.type: ") and words in error
    assert "generators.dim.strength: unknown key" in errors[len(expected)]
    assert "Left out 'haze'" in synthgen("schema").err

    no_search = "import importlib.metadata; importlib.metadata.entry_points = None"
    built_in = ("--set", "generators.dim={type: soil, from: streets}", "--workers", 1)
    assert "rival" not in synthgen(*BUILD, "out", *built_in, first=no_search).err


def test_what_a_generator_prints_stays_out_of_the_json(synthgen):
    MODULE.write_text(MODULE.read_text().replace("        loss = ", "        print('debugging')\n        loss = "))
    install()
    done = synthgen(*BUILD, "out", "--set", "output.shard_size=6", "--workers", 2, "--json")
    assert json.loads(done.out)["name"] == "dim_streets" and "debugging" in done.err
