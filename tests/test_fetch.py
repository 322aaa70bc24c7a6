"""Sources in archives, at URLs and in repositories. Every server and repository here is the test's own."""

import hashlib
import io
import shutil
import stat
import tarfile
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synthgen.errors import InputError
from synthgen.fetch.archive import within


@pytest.fixture
def recipe(write):
    return lambda path: write(
        "r.yaml",
        f"name: pets\nsources:\n  photos: {{format: folders, path: {path}}}\nsplits:\n  train: [{{from: photos}}]",
    )


@pytest.fixture
def built(cli, recipe, read_samples):
    def build(path):
        cli("build", recipe(path), "--out", "out")
        return sorted((s["json"]["source"], s["json"]["class"], s["jpg"].tobytes()) for s in read_samples("out"))

    return build


@pytest.fixture
def expected(built, make_folders):
    return built(make_folders(classes=("cat", "šuo"), size=(128, 128)))


def _tar(*members):
    with tarfile.open("photos.tar", "w") as tar:
        tar.add("photos")
        for name, kind, link in members:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, link
            tar.addfile(info, io.BytesIO())
    return "photos.tar"


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_reads_as_its_folder(expected, built, kind):
    assert built(Path(shutil.make_archive("wrapped", kind, ".", "photos")).name) == expected
    assert built(Path(shutil.make_archive("bare", kind, "photos")).name) == expected


def test_zips_as_macos_and_windows_make_them(expected, built):
    with zipfile.ZipFile("p.zip", "w") as archive:
        for file in Path("photos").rglob("*.png"):
            archive.writestr(str(file).replace("/", "\\").replace("š", "##"), file.read_bytes())
            archive.writestr(f"__MACOSX/photos/cat/._{file.parent.name[-1]}{file.name}", b"junk")
    Path("p.zip").write_bytes(Path("p.zip").read_bytes().replace(b"##uo", "šuo".encode()))  # UTF-8, without the flag
    assert built("p.zip") == expected


def test_a_folder_inside_an_archive(expected, built, cli, recipe, make_folders):
    shutil.copytree("photos", "all/2024/photos")
    shutil.make_archive("all", "zip", "all")
    assert built("{archive: all.zip, inside: 2024/photos}") == expected
    assert "Did you mean 'photos'?" in cli("build", recipe("{archive: all.zip, inside: 2024/photo}"), code=2).err


def test_a_changed_archive_is_unpacked_again(expected, built):
    assert built(_tar()) == expected
    Path("photos/cat/0.png").unlink()
    assert built(_tar()) == expected[1:]


def test_links_inside_an_archive_become_files(expected, built):
    links = ("photos/cat/a.png", tarfile.SYMTYPE, "0.png"), ("photos/cat/b.png", tarfile.LNKTYPE, "photos/cat/0.png")
    images = {file: pixels for file, _, pixels in built(_tar(*links))}
    assert images["cat/a.png"] == images["cat/b.png"] == expected[0][2]


@pytest.mark.parametrize(
    ("name", "kind", "link"),
    [
        ("../../../../here/escaped", tarfile.REGTYPE, ""),
        ("{here}/escaped", tarfile.REGTYPE, ""),
        ("photos/cat/9.png", tarfile.SYMTYPE, "{here}/r.yaml"),
        ("photos/cat/9.png", tarfile.LNKTYPE, "../../../../here/r.yaml"),
        ("photos/pipe", tarfile.FIFOTYPE, ""),
        ("photos/cat", tarfile.REGTYPE, ""),
    ],
)
def test_nothing_is_unpacked_outside(cli, recipe, make_folders, here, name, kind, link):
    make_folders()
    error = cli("build", recipe(_tar((name.format(here=here), kind, link.format(here=here)))), code=2).err
    assert "photos.tar: " in error and not Path("escaped").exists()
    assert not list((here.parent / "cache").rglob("*.png"))


def test_a_zip_link_cannot_lead_outside(cli, recipe, here):
    with zipfile.ZipFile("p.zip", "w") as archive:
        link = zipfile.ZipInfo("door")
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        archive.writestr(link, str(here))
        archive.writestr("door/escaped", b"")
    assert "outside its folder" in cli("build", recipe("p.zip"), code=2).err and not Path("escaped").exists()


@given(st.lists(st.sampled_from(["a", "..", ".", "/", "\\", "C:", "..."]), max_size=8).map("".join))
def test_any_member_name_stays_inside_or_is_refused(name):
    try:
        path = within(Path("/top"), name, "a.zip")
    except InputError as error:
        assert "outside" in str(error)
    else:
        assert path.parts[:2] == ("/", "top") and ".." not in path.parts


def test_growth_is_refused_before_anything_is_written(cli, recipe):
    with zipfile.ZipFile("p.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("cat/0.png", bytes(80_000_000))
    header = tarfile.TarInfo("cat/0.png")
    header.size = 10**12
    Path("p.tar").write_bytes(header.tobuf())
    started = time.process_time()
    for archive in ("p.zip", "p.tar"):
        assert "100 times its size plus 64 MB" in cli("build", recipe(archive), code=2).err
    assert time.process_time() - started < 2


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_a_cut_archive_is_refused(cli, recipe, make_folders, kind):
    path = Path(shutil.make_archive("p", kind, make_folders()))
    size = path.stat().st_size // 2
    if kind == "tar":  # between two members, where tarfile sees an ordinary end
        with tarfile.open(path) as tar:
            size = tar.getmembers()[-1].offset
    path.write_bytes(path.read_bytes()[:size])
    assert "damaged, cut short" in cli("build", recipe(path.name), code=2).err


class _Server(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.ranges.append(self.headers["Range"])
        if site.statuses:
            return self.send_error(site.statuses.pop(0))
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and site.resumes else 0
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(site.content) - start))
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        if site.cut:
            site.statuses, stop, site.cut = [503], site.cut, None
            return self.wfile.write(site.content[start:stop])
        return self.wfile.write(site.content[start:])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(expected, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), _Server) as server:
        server.content = Path(shutil.make_archive("p", "gztar", ".", "photos")).read_bytes()
        server.ranges, server.statuses, server.cut, server.resumes = [], [], None, True
        server.url = f"http://me:hunter2@127.0.0.1:{server.server_port}/files/p.tar.gz?token=hunter3"
        server.sha256 = hashlib.sha256(server.content).hexdigest()
        server.path = f"'{server.url}#sha256={server.sha256}'"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_url_is_fetched_once_and_not_by_check(site, expected, built, cli, recipe, read_index, snapshot):
    cli("check", recipe(site.path))
    assert site.ranges == []
    assert built(site.path) == built(f"{{url: '{site.url}', sha256: {site.sha256}}}") == expected
    assert site.ranges == [None]
    assert read_index("out")["recipe"]["sources"]["photos"]["path"] == {"url": "p.tar.gz", "sha256": site.sha256}
    assert not any(word in text for text in snapshot("out").values() for word in (b"hunter", b"127.0.0.1", b"/cache/"))


@pytest.mark.parametrize("resumes", [True, False])
def test_a_download_resumes_in_a_later_run(site, expected, built, cli, recipe, resumes):
    site.cut, site.resumes = 1 << 17, resumes
    assert "hunter" not in cli("build", recipe(site.path), code=1).err
    assert built(site.path) == expected
    assert site.ranges == [None, "bytes=131072-", "bytes=131072-"]


def test_a_wrong_checksum_and_a_missing_file_are_named(site, cli, recipe):
    error = cli("build", recipe(f"{{url: '{site.url}', sha256: {'0' * 64}}}"), code=2).err
    assert f"its SHA-256 is {site.sha256}" in error and "hunter" not in error
    site.statuses = [404]
    assert "answered 404" in cli("build", recipe(site.path), code=2).err


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("http://127.0.0.1/p.zip", "needs a checksum"),
        ("{url: 'http://127.0.0.1/p.zip', sha256: abc}", "64 hexadecimal digits"),
        ("ftp://127.0.0.1/p.zip", "http:// or https://"),
        ("{repo: .}", "repo and rev go together"),
        ("{repo: ., rev: --help}", "a tag or a commit"),
        ("{repo: ., rev: v1, inside: ../x}", "inside the source"),
        ("{repo: ., revv: v1}", "Did you mean 'rev'?"),
        ("r.yaml", "should be a folder, or an archive"),
    ],
)
def test_check_explains_a_wrong_place(cli, recipe, path, message):
    error = cli("check", recipe(path), code=2).err
    assert "r.yaml:3" in error and message in error


@pytest.fixture
def upstream(expected, shell):
    """A git repository whose tag v1 has the photos, and whose branch has lost one."""
    shutil.copytree("photos", "upstream/data/photos")

    def git(*arguments):
        return shell("git", "-C", "upstream", *arguments).out.strip()

    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Add")
    git("tag", "-a", "v1", "-m", "One")
    git("rm", "data/photos/cat/0.png")
    git("commit", "-m", "Remove")
    return git


def test_a_git_repository_at_a_tag_or_commit(upstream, expected, built, here):
    assert built(f"{{repo: upstream, rev: {upstream('rev-parse', 'HEAD')}, inside: data/photos}}") == expected[1:]
    tagged = f"{{repo: 'file://{here}/upstream', rev: v1, inside: data/photos}}"
    assert built(tagged) == expected and str(here) not in Path("out/README.md").read_text()
    shutil.rmtree("upstream")
    assert built(tagged) == expected


def test_a_branch_or_a_wrong_revision_or_path_is_refused(upstream, cli, recipe):
    for options, message in [
        ("rev: main", f"rev: {upstream('rev-parse', 'HEAD')}"),
        ("rev: v2", "no tag 'v2'"),
        ("rev: abcdef123", "Is the revision there"),
        ("rev: v1, inside: nowhere", "no files under nowhere"),
    ]:
        assert message in cli("build", recipe(f"{{repo: upstream, {options}}}"), code=2).err


def test_a_dvc_repository_gives_pushed_data(expected, built, shell, here, cli, recipe):
    from dvc.repo import Repo

    shell("git", "init", "upstream")
    shutil.copytree("photos", "upstream/photos")
    with Repo.init("upstream") as repo:
        with repo.config.edit() as config:
            config["remote"]["store"], config["core"]["remote"] = {"url": str(here / "remote")}, "store"
        repo.add(str(here / "upstream/photos"))
        repo.push()
    for command in (["add", "."], ["commit", "-m", "Add"], ["tag", "v1"]):
        shell("git", "-C", "upstream", *command)
    shutil.rmtree("upstream/.dvc/cache")
    shutil.rmtree("upstream/photos")
    path = f"{{repo: 'file://{here}/upstream', rev: v1, inside: photos}}"
    lost = next(file for file in Path("remote").rglob("*") if file.is_file() and file.suffix != ".dir")
    lost.rename("aside")
    assert "its data pushed?" in cli("build", recipe(path), code=2).err
    Path("aside").rename(lost)
    assert built(path) == expected


def test_dvc_follows_the_archive_or_the_recipe_and_never_the_cache(site, project, cli, recipe):
    from dvc.repo import Repo

    def stale():
        with Repo(str(project)) as repo:
            return set(repo.status())

    for path in (site.path, "p.tar.gz"):
        cli("build", recipe(path))
        assert not stale() and "sources/" not in Path("dvc.yaml").read_text()
    Path("photos/cat/0.png").unlink()
    shutil.make_archive("p", "gztar", ".", "photos")
    assert stale() == {"fit@pets", "build@pets"}
