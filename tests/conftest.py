"""Fixtures that run synthgen as a user does. Those that take a path read it relative to the test's own folder."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import textwrap
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

# Tests run on every core at once, so a thread that spins while it waits would slow them all.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# huggingface_hub reads these when it is imported, which collecting the tests may do.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(Path(tempfile.gettempdir(), "synthgen-tests-have-no-models")))
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job's children would ignore Ctrl-C

REPOSITORY = Path(__file__).resolve().parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """Keep tests off the network and out of the user's caches, and let DVC stages find this synthgen."""
    home = tmp_path_factory.mktemp("home")
    variables = {
        "PATH": f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}",
        "XDG_CACHE_HOME": home / "cache",
        "DVC_SITE_CACHE_DIR": home / "dvc",
        "DVC_NO_ANALYTICS": 1,
        "HF_HOME": home / "huggingface",
        "HF_DATASETS_OFFLINE": 1,
        "GIT_CONFIG_GLOBAL": os.devnull,
        **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{role}_EMAIL": "test@example.org" for role in ("AUTHOR", "COMMITTER")},
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, str(value))
        yield


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty current folder, with an empty model cache."""
    (folder := tmp_path / "here").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return folder


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(here, monkeypatch, capsys):
    """cli("check", "r.yaml", code=2) runs main() in this process, and asserts the exit code."""
    from synthgen.cli.main import main

    def run(*arguments, code=0):
        words = list(map(str, arguments))
        if words[:1] == ["build"] and "--workers" not in words:
            words += ["--workers", "1"]
        monkeypatch.setattr(sys, "argv", ["synthgen", *words])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        result = Result(stop.value.code or 0, *capsys.readouterr())
        assert result.code == code, result.out + result.err
        return result

    return run


@pytest.fixture
def shell(here):
    """shell("dvc", "repro") runs a real process, and asserts the exit code."""

    def run(*arguments, code=0):
        done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, check=False)
        assert done.returncode == code, done.stdout + done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def project(here):
    """The current folder as a git and DVC repository without any recipe."""
    from synthgen.store.project import Project

    return Project.create(here).root


@pytest.fixture
def write(here):
    """write("r.yaml", text) writes dedented text and returns the path."""

    def write_text(name, text):
        (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write_text


def _save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def _noise(path, shape, high=256):
    return np.random.default_rng(zlib.crc32(os.fsencode(path))).integers(high, size=shape, dtype=np.uint8)


@pytest.fixture
def make_folders(here):
    """A `folders` source, <root>/<class>/<number>.png, in which no two images are alike."""

    def make(root="photos", classes=("cat", "dog"), each=3, size=(16, 16)):
        for name in classes:
            for number in range(each):
                _save(path := Path(root, name, f"{number}.png"), _noise(path, (*size, 3)))
        return Path(root)

    return make


@pytest.fixture
def make_masks(here):
    """A `masks` source with <root>/classes.txt. An image's red channel equals its mask."""

    def make(root="streets", classes=("road", "car", "sky"), count=4, size=(24, 32)):
        for number in range(count):
            image = _noise(path := Path(root, "images", f"{number}.png"), (*size, 3))
            image[..., 0] = _noise(path, size, len(classes))
            _save(path, image)
            _save(Path(root, "masks", path.name), image[..., 0])
        Path(root, "classes.txt").write_text("".join(f"{name}\n" for name in classes), encoding="utf-8")
        return Path(root)

    return make


@pytest.fixture
def artwork(here):
    """Two of the bundled signs, in artwork/."""
    for name in ("stop", "give_way"):
        shutil.copytree(REPOSITORY / "synthgen" / "artwork" / "lithuania" / name, f"artwork/{name}")
    return Path("artwork")


def _decode(extension, content):
    if extension in ("json", "cls"):
        return json.loads(content)
    return np.asarray(Image.open(io.BytesIO(content))) if extension.endswith(("jpg", "png")) else content


@pytest.fixture(scope="session")
def read_samples():
    """A dataset's samples in order, read without synthgen: {"__key__": ..., "json": dict, "cls": int, "jpg": array}."""

    def read(folder, split="*"):
        samples = {}
        for shard in sorted(Path(folder).glob(f"*-{split}-*.tar")):
            with tarfile.open(shard) as tar:
                for member in tar:
                    key, _, extension = member.name.partition(".")
                    sample = samples.setdefault((shard, key), {"__key__": key})
                    sample[extension] = _decode(extension, tar.extractfile(member).read())
        return list(samples.values())

    return read


@pytest.fixture(scope="session")
def read_index():
    return lambda folder: json.loads(Path(folder, "index.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def snapshot():
    """Every file under a folder, with its content."""
    return lambda folder: {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def shared():
    """Outside data, in shared/data beside the repository. Skips the test without it."""
    if not (folder := REPOSITORY.parent / "shared" / "data").is_dir():
        pytest.skip("needs the outside data in ../shared/data")
    return folder
