"""A built project with a git remote and a DVC remote. It is built once, and each test gets a copy."""

import shutil
import subprocess
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

PETS = """\
name: pets
sources:
  photos: {format: folders, path: photos, licence: CC0-1.0}
splits:
  train: [{from: photos, copies: 1}]
output: {shard_size: 4}
"""
DATASET = Path("stores/datasets/pets")


def git(*arguments):
    return subprocess.run(["git", *map(str, arguments)], capture_output=True, text=True, check=True).stdout.strip()


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def draw(path):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(list(bytes(path))).integers(256, size=(16, 16, 3), dtype=np.uint8)).save(path)


def set_remote(url, **options):
    lines = "".join(f"    {key} = {value}\n" for key, value in {"url": url, **options}.items())
    core = "[core]\n    analytics = false\n    check_update = false\n    remote = team\n"
    Path(".dvc/config").write_text(f"{core}['remote \"team\"']\n{lines}")


@pytest.fixture(scope="session")
def built_project(tmp_path_factory):
    from synthgen.build import run
    from synthgen.build.destination import destination
    from synthgen.component import silent
    from synthgen.recipe.load import load_recipe
    from synthgen.store.project import Project

    with chdir(root := tmp_path_factory.mktemp("built")):
        git("init", "--initial-branch", "main")
        Project.create(root)
        for name in ("cat/0", "cat/1", "cat/2", "dog/0", "dog/1", "dog/2"):
            draw(f"photos/{name}.png")
        Path("r.yaml").write_text(PETS)
        recipe = load_recipe(Path("r.yaml"))
        run.build(recipe, destination(recipe), 1, "cpu", silent)
        git("add", "photos")
        git("commit", "-m", "Add photos", "--", "photos")
    return root


@dataclass(frozen=True)
class Team:
    origin: Path
    storage: Path

    @property
    def url(self):
        return self.origin.as_uri()

    def tags(self):
        return git("-C", self.origin, "tag").split()

    def stored(self, content):
        """The remote's copy of a file, made writable."""
        (path,) = [path for path in self.storage.rglob("*") if path.is_file() and path.read_bytes() == content]
        path.chmod(0o644)
        return path


@pytest.fixture
def team(built_project, here, tmp_path):
    shutil.copytree(built_project, here, dirs_exist_ok=True)
    team = Team(tmp_path / "origin.git", tmp_path / "storage")
    git("init", "--bare", "--initial-branch", "main", team.origin)
    git("remote", "add", "origin", team.origin)
    git("push", "--set-upstream", "origin", "main")
    set_remote(team.storage)
    return team


@pytest.fixture
def colleague(team, tmp_path):
    """`with colleague():` works in a new clone."""

    def clone(*options):
        git("clone", *options, team.url, folder := tmp_path / "colleague" / "clone")
        return chdir(folder)

    return clone


@pytest.fixture
def s3(monkeypatch, tmp_path):
    """The address of an S3 server on localhost with the bucket `team`. Nothing looks elsewhere for keys."""
    (empty := tmp_path / "aws").touch()
    variables = {
        **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "testing"),
        **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), str(empty)),
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    import boto3
    from moto.server import ThreadedMotoServer

    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    address = "http://{}:{}".format(*server.get_host_and_port())
    boto3.client("s3", endpoint_url=address).create_bucket(Bucket="team")
    yield address
    server.stop()
