"""What synthgen publish commits, and what it refuses."""

# ruff: noqa: F401, F811

import shutil
from pathlib import Path

import pytest
from share_fixtures import DATASET, PETS, built_project, colleague, draw, edit, git, s3, set_remote, team

pytestmark = pytest.mark.usefixtures("team")
PUBLISH = ("publish", "r.yaml", "--tag", "v1.0.0")
SHARD = DATASET / "pets-train-000000.tar"


@pytest.fixture
def refused(cli, team):
    """Publishing fails, and leaves git as it was."""

    def run(*more, code=2):
        before = git("rev-parse", "HEAD"), git("status", "--porcelain"), git("tag"), team.tags()
        error = cli(*PUBLISH, *more, code=code).err
        assert (git("rev-parse", "HEAD"), git("status", "--porcelain"), git("tag"), team.tags()) == before
        assert "Traceback" not in error
        return error

    return run


def test_it_commits_only_that_dataset(cli, team, write, colleague):
    cli("build", write("zoo.yaml", PETS.replace("pets", "zoo")))
    edit("dvc.yaml", "\nparams:", "\n  mine:\n    cmd: echo\nparams:")
    git("add", write("staged.txt", "one"))
    write("staged.txt", "two")
    pipeline = [Path(name).read_text() for name in ("dvc.yaml", "dvc.lock")]
    cli(*PUBLISH)

    assert git("cat-file", "-t", "pets@v1.0.0") == "tag" and team.tags() == ["pets@v1.0.0"]
    assert set(git("show", "--name-only", "--format=").split()) == {
        *("r.yaml", "dvc.yaml", "dvc.lock", ".dvcignore", ".dvc/config", ".dvc/.gitignore"),
        *("stores/classes/pets.json", "stores/datasets/.gitignore", "stores/models/.gitignore"),
    }
    for name in ("dvc.yaml", "dvc.lock"):
        assert "zoo" not in (text := git("show", f"HEAD:{name}")) and "mine" not in text and "pets" in text
    assert git("diff", "--cached", "--name-only") == "staged.txt" and git("show", ":staged.txt") == "one"
    assert [Path(name).read_text() for name in ("dvc.yaml", "dvc.lock")] == pipeline

    cli("publish", "zoo.yaml", "--tag", "v1.0.0")
    assert git("diff", "--name-only").split() == ["dvc.yaml", "staged.txt"]
    with colleague():
        from dvc.repo import Repo

        with Repo() as repo:
            repo.pull()
            assert not repo.status() and Path("stores/datasets/zoo/index.json").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda: edit("r.yaml", "copies: 1", "copies: 2"), "r.yaml: modified"),
        (lambda: draw("photos/cat/new.png"), "photos: modified"),
        (lambda: SHARD.write_bytes(b"other"), "pets: modified"),
        (lambda: shutil.rmtree(".dvc/cache"), "not in cache"),
        (lambda: shutil.rmtree(DATASET), "no versioned build"),
    ],
)
def test_a_stale_build_is_refused(refused, team, change, cause):
    change()
    assert cause in (error := refused()) and "synthgen build r.yaml" in error and not team.storage.exists()


def test_dvc_commit_does_not_make_a_stale_build_current(refused):
    from synthgen.store.project import Project

    edit("r.yaml", "copies: 1", "copies: 2")
    with Project(Path.cwd()).opened() as repo:
        repo.commit(force=True)
    assert "not those of this recipe" in refused()


def test_inputs_that_a_clone_would_have_otherwise_are_refused(cli, refused, write):
    draw("photos/cat/new.png")
    cli("build", "r.yaml")
    assert "not committed: photos" in refused()
    text = PETS.replace("pets", "zoo").replace("folders, path: photos", f"webdataset, path: {DATASET}")
    cli("build", write("zoo.yaml", text))
    assert "the stage build@pets" in cli("publish", "zoo.yaml", "--tag", "v1.0.0", code=2).err


def test_a_tag_in_use_is_refused(refused, team):
    git("-C", team.origin, "tag", "pets@v1.0.0", "main")
    assert "already on 'origin'" in refused()
    git("-C", team.origin, "tag", "--delete", "pets@v1.0.0")
    git("tag", "pets@v1.0.0")
    assert "already exists here" in refused()
    assert "such as v1.0.0" in refused("--tag", "1.0") and not team.storage.exists()


def test_git_must_be_on_a_branch_and_not_merging(refused):
    Path(".git/MERGE_HEAD").write_text(git("rev-parse", "HEAD"))
    assert "middle of a merge" in refused()
    Path(".git/MERGE_HEAD").unlink()
    git("switch", "--detach")
    assert "not on a branch" in refused()


def test_data_that_did_not_arrive_is_not_tagged(refused, team):
    team.storage.write_text("a file in the folder's place")
    assert "Cannot push to the DVC remote 'team'" in refused(code=1)
    Path(".dvc/config").write_text("")
    assert "dvc remote add" in refused()


def test_a_half_pushed_remote_is_completed(cli, team, snapshot):
    from dvc.repo import Repo

    with Repo() as repo:
        repo.push()
    whole = snapshot(team.storage)
    team.stored(SHARD.read_bytes()).unlink()
    team.stored((DATASET / "pets-train-000001.tar").read_bytes()).write_bytes(b"cut short")
    cli(*PUBLISH)
    assert snapshot(team.storage) == whole


def test_a_rejected_push_leaves_no_tag_and_can_be_repeated(cli, team, colleague):
    with colleague():
        git("commit", "--allow-empty", "-m", "Meanwhile")
        git("push")
    assert "git pull --rebase" in cli(*PUBLISH, code=1).err
    assert not git("tag") and not team.tags()
    git("pull", "--rebase", "--autostash")
    cli(*PUBLISH)
    assert git("-C", team.origin, "log", "--format=%s", "pets@v1.0.0").splitlines() == [
        "Publish pets@v1.0.0",
        "Meanwhile",
        "Add photos",
    ]


def test_without_git_s_remote_the_tag_can_stay_here(cli, refused, team, tmp_path):
    git("remote", "set-url", "origin", tmp_path / "gone")
    assert "--no-git-push" in refused(code=1)
    assert "only in this repository" in cli(*PUBLISH, "--no-git-push").out
    assert git("tag") == "pets@v1.0.0" and not team.tags() and not git("status", "--porcelain")


def test_credentials_are_not_committed(cli, refused, team, s3):
    set_remote("s3://bucket", endpointurl=s3, access_key_id="me", secret_access_key="hunter2")
    assert "--local team secret_access_key" in (error := refused()) and "hunter2" not in error
    set_remote(team.storage)
    edit("r.yaml", "splits:", "# from https://me:hunter2@example.org/photos.zip\nsplits:")
    cli("build", "r.yaml")
    assert "r.yaml:4: " in (error := refused()) and "hunter2" not in error


@pytest.mark.parametrize("is_relative", [True, False])
def test_it_says_how_and_whether_colleagues_can_fetch(cli, team, is_relative):
    set_remote("../../storage" if is_relative else team.storage)
    said = cli(*PUBLISH).out
    assert f"synthgen get {team.origin} pets@v1.0.0" in said
    assert ("dvc remote modify team url" in said) == is_relative
