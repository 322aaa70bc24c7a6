"""Published versions, which are git tags called <name>@<version>."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from synthgen.errors import InputError, SynthgenError, nearest
from synthgen.files import natural
from synthgen.store.git import Git
from synthgen.wording import without_secrets

_NUMBER = r"(0|[1-9][0-9]*)"
_VERSION = re.compile(rf"v{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?")
_FIELDS = ("refname:lstrip=2", "*objectname", "taggerdate:short", "taggername", "contents:subject")


def is_version(text: str) -> bool:
    return bool(_VERSION.fullmatch(text)) and not text.endswith(".lock")  # which git refuses


def tag_for(name: str, version: str) -> str:
    version = version.removeprefix(f"{name}@")
    if not is_version(version):
        raise InputError(f"--tag should be a version such as v1.0.0 or v2.1.0-rc1, not {version!r:.60}.")
    return f"{name}@{version}"


@dataclass(frozen=True)
class Version:
    name: str
    version: str
    commit: str
    date: str
    publisher: str
    message: str

    @property
    def tag(self) -> str:
        return f"{self.name}@{self.version}"

    def order(self) -> tuple[object, ...]:
        """A pre-release comes before its release."""
        release, _, early = self.version.partition("-")
        return self.name, natural(release), not early, natural(early)


@dataclass(frozen=True)
class Tags:
    address: str  # as git and DVC take it
    git: Git

    def versions(self, name: str | None = None) -> list[Version]:
        """Oldest first. A name must have some."""
        listing = self.git("for-each-ref", "--format=" + "%00".join(f"%({field})" for field in _FIELDS), "refs/tags")
        found = []
        for tag, *facts in (line.split("\0") for line in listing.split("\n") if line):
            dataset, _, version = tag.partition("@")
            is_annotated = bool(facts[0])
            if is_annotated and re.fullmatch(r"\w[\w-]*", dataset) and is_version(version):
                found.append(Version(dataset, version, *facts))
        wanted = sorted((version for version in found if name in (None, version.name)), key=Version.order)
        if name and not wanted:
            hint = nearest(name, [version.name for version in found]) if found else "Publish one: synthgen publish"
            raise InputError(f"{without_secrets(self.address)}: no version of '{name}' is published here. {hint}")
        return wanted

    def find(self, name: str, version: str | None) -> Version:
        """By default the highest, and a pre-release only if there is no release."""
        versions = self.versions(name)
        if version is None:
            return ([known for known in versions if "-" not in known.version] or versions)[-1]
        if found := next((known for known in versions if version in (known.version, known.tag)), None):
            return found
        latest = ", ".join(known.version for known in versions[-10:])
        raise InputError(f"{without_secrets(self.address)}: '{name}' has no version '{version}'. It has {latest}.")

    def stores(self, version: Version) -> str:
        """The path of stores/ in that commit, since a project need not be at its repository's top."""
        own = f"/classes/{version.name}.json"
        files = self.git("ls-tree", "-r", "-z", "--name-only", "--full-tree", version.commit).split("\0")
        if not (found := [file.removesuffix(own) for file in files if f"/{file}".endswith(f"/stores{own}")]):
            raise InputError(f"{without_secrets(self.address)}: the tag {version.tag} holds no synthgen dataset.")
        return min(found, key=len)


@contextmanager
def tags_of(repository: str | None) -> Iterator[Tags]:
    """Of a folder or an address, or else of the repository around the current folder."""
    if (folder := Path(repository or ".").expanduser()).is_dir():
        git = Git(folder)
        if not (top := git.answer("rev-parse", "--show-toplevel") or git.answer("rev-parse", "--absolute-git-dir")):
            raise InputError(f"{folder.absolute()} is not in a git repository. Give a project's folder or address.")
        yield Tags(top, Git(Path(top)))
        return
    assert repository is not None
    with tempfile.TemporaryDirectory() as clone:
        try:
            Git(Path.cwd())("clone", "--quiet", "--bare", "--filter=blob:none", "--", repository, clone)
        except SynthgenError as error:
            raise InputError(f"{without_secrets(repository)}: cannot read this repository. {error}") from None
        yield Tags(repository, Git(Path(clone)))
