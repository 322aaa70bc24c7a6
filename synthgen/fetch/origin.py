"""Where a source's files lie, as a recipe says it. Nothing here reads them or touches the network."""

import posixpath
import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, ValidationInfo, model_validator

from synthgen.fields import Name, Written, existing_folder, existing_path
from synthgen.options import Options
from synthgen.wording import without_secrets

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
_ANY_URL = r"[A-Za-z][\w+.-]+://.*"
_REMOTE_REPOSITORY = r"(https?|ssh|git|file)://\S+|\w[\w.-]*@\w[\w.-]*:\S+"


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


def _folder_or_archive(value: object, info: ValidationInfo) -> Path:
    path = existing_path(value, info)
    if not path.is_dir() and not is_archive(path.name):
        raise ValueError(
            f"{path} should be a folder, or an archive: {', '.join(ARCHIVE_SUFFIXES)}. "
            "For an annotation file or data.yaml, give the dataset's folder. For a video, save its frames first."
        )
    return path


def _url(text: str) -> str:
    if not re.fullmatch(r"https?://[^/\s]+(/.*)?", text, re.I):
        raise ValueError("should start with http:// or https://. For other storage, name a DVC repository.")
    return text


def _sha256(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{64}", text := text.lower()):
        raise ValueError("should be 64 hexadecimal digits, as sha256sum prints them.")
    return text


def _repository(value: object, info: ValidationInfo) -> Path | str:
    if isinstance(value, str) and re.fullmatch(_REMOTE_REPOSITORY, value):
        return str(value)
    if isinstance(value, str) and re.fullmatch(_ANY_URL, value):
        raise ValueError("should be a folder, or an http, https, ssh or git address.")
    return existing_folder(value, info)


def _revision(text: str) -> str:
    if not re.fullmatch(r"\w[\w./@+-]*", text):
        raise ValueError(f"should be a tag or a commit, not {text!r:.60}.")
    return text


def _inner(text: str) -> str:
    path = posixpath.normpath(text.replace("\\", "/"))
    if path.startswith("/") or path.split("/")[0] == ".." or "\0" in path:
        raise ValueError(f"should be a path inside the source, not {text!r:.60}.")
    return path


InnerPath = Annotated[Name, AfterValidator(_inner)]


class Origin(Options):
    """An archive, a download, or a path in a git or DVC repository."""

    local: Annotated[Path, BeforeValidator(_folder_or_archive)] | None = Field(None, alias="archive")
    """A zip or tar file."""
    url: Annotated[Name, AfterValidator(_url)] | None = None
    """The address of a zip or tar file."""
    sha256: Annotated[Name, AfterValidator(_sha256)] | None = None
    """The checksum of the file at url."""
    repo: Annotated[Path | str, BeforeValidator(_repository)] | None = None
    """The address or folder of a git or DVC repository."""
    rev: Annotated[Name, AfterValidator(_revision)] | None = None
    """A tag or commit of repo, not a branch."""
    inside: InnerPath | None = None
    """The source's path in the archive or repository. A dot is its top."""

    @model_validator(mode="after")
    def _pinned(self) -> Self:
        if sum(place is not None for place in (self.local, self.url, self.repo)) != 1:
            raise ValueError("give one of archive, url and repo.")
        if bool(self.url) != bool(self.sha256):
            raise ValueError("url and sha256 go together. Write {url: URL, sha256: DIGITS}, or URL#sha256=DIGITS.")
        if bool(self.repo) != bool(self.rev):
            raise ValueError("repo and rev go together. Write {repo: ADDRESS, rev: TAG_OR_COMMIT}.")
        return self

    @property
    def name(self) -> str:
        """The last name in its path or address."""
        if self.local:
            return self.local.name
        address = without_secrets(str(self.url or self.repo)).partition("#")[0]
        return re.split(r"[/:]", address.rstrip("/"))[-1]

    def described(self) -> str | dict[str, str]:
        """Datasets are shared, so they record what was read, and never a host, a folder or a credential."""
        facts = self.model_dump(include={"sha256", "rev", "inside"}, exclude_none=True)
        kind = "archive" if self.local else "url" if self.url else "repo"
        return {kind: self.name, **facts} if facts else self.name


def _origin(value: object, info: ValidationInfo) -> object:
    if isinstance(value, dict):
        return value
    if isinstance(value, str | Written) and re.fullmatch(_ANY_URL, str(value)):
        url, marker, checksum = str(value).partition("#sha256=")
        if not marker:
            _url(url)
            raise ValueError("a URL needs a checksum. Write URL#sha256=DIGITS, with the digits that sha256sum prints.")
        return Origin.model_construct(url=_url(url), sha256=_sha256(checksum))
    return Origin.model_construct(local=_folder_or_archive(value, info))


Place = Annotated[
    Origin, BeforeValidator(_origin, json_schema_input_type=str | Origin), PlainSerializer(Origin.described)
]
