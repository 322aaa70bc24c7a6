"""Reading a source that no recipe describes: its format, its options, and the copies that would leak."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from synthgen.component import Context, Fit, Progress
from synthgen.errors import InputError, nearest
from synthgen.fetch.cache import fetch
from synthgen.fetch.origin import ARCHIVE_SUFFIXES
from synthgen.files import files_under, listing_once, suffix, visible
from synthgen.options import Mistake, validate
from synthgen.registry import FORMATS
from synthgen.sources.base import Proposal, SourceOptions
from synthgen.sources.stream import FileStream


class Guess(NamedTuple):
    format: str
    path: Path | str  # a Path if it is local
    proposal: Proposal
    rivals: tuple[str, ...] = ()  # other formats that fit as well

    @property
    def options(self) -> dict[str, Any]:
        """As in a recipe."""
        return {"path": self.path, **self.proposal.options}

    @property
    def unlabelled(self) -> dict[str, Any] | None:
        """The options of a second source."""
        return None if self.proposal.unlabelled is None else {"path": self.path, **self.proposal.unlabelled}

    @property
    def name(self) -> str:
        """One that a recipe may have."""
        path = self.path
        last = path.name if isinstance(path, Path) else re.split("[?#]", path)[0].rpartition("/")[2]
        stem = next((last[: -len(ending)] for ending in ARCHIVE_SUFFIXES if last.lower().endswith(ending)), last)
        letters = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode()
        return re.sub(r"[^\w-]+", "_", letters).strip("_-")[:80] or "photos"

    def validated(self, **changes: object) -> SourceOptions:
        return source_options(self.format, self.options | changes)

    def open(self, options: SourceOptions, progress: Progress) -> FileStream:
        options.fetch(progress)
        return options.open_proposed(lone_context(progress), self.proposal)


def _kind(format_name: str) -> type[SourceOptions]:
    if (kind := FORMATS.get(format_name)) is None or not issubclass(kind, SourceOptions):
        raise InputError(f"--format {format_name}: unknown format. {nearest(format_name, FORMATS)}")
    return kind


def source_options(format_name: str, given: Mapping[str, Any]) -> SourceOptions:
    mistakes: list[Mistake] = []
    raw = {key: str(value) if isinstance(value, Path) else value for key, value in given.items()}
    if (options := validate(_kind(format_name), raw, (), mistakes, folder=Path.cwd(), path_settings=set())) is None:
        keys = (".".join(map(str, mistake.at)).removeprefix("path") for mistake in mistakes)  # which no user typed
        raise InputError("\n".join(f"{k}: {m.message}".removeprefix(": ") for k, m in zip(keys, mistakes, strict=True)))
    return options


def guess(place: str, progress: Progress, wanted: str | None = None, opens_next: bool = False) -> Guess:
    """`place` is a folder, an archive, a URL with its checksum, or a table.

    If the caller `opens_next`, what recognising has read is kept, and a `wanted` format's rivals are not sought.
    """
    if wanted is not None:
        _kind(wanted)
    if suffix(place) in (".csv", ".tsv", ".txt") and (table := Path(place).expanduser().absolute()).is_file():
        return Guess("csv", table.parent, Proposal({"table": table.name}))
    origin = source_options(wanted or "images", {"path": place}).origin
    path: Path | str = origin.local or place
    packed = fetch(origin, progress, lambda file: wanted == "webdataset" or bool(_kind("webdataset").recognise(file)))
    if packed.is_file():
        return Guess("webdataset", path, _kind("webdataset").recognise(packed) or Proposal())
    proposals = (_proposals(packed, [wanted]) if wanted and opens_next else {}) or _proposals(packed, FORMATS)
    # A download is often a folder around the dataset.
    while path == packed and max((p.certainty for p in proposals.values()), default=0) == 0:
        entries = visible(packed)
        if len(entries) != 1 or not entries[0].is_dir():
            break
        path = packed = packed / entries[0].name
        proposals = _proposals(packed, FORMATS)
    if not proposals and not wanted:
        hint = " Its SVG files can be the artwork of render_signs." * bool(files_under(packed, [".svg"]))
        raise InputError(f"{origin.local or origin.name}: no images or shards found in it.{hint}")
    name = wanted or max(proposals, key=lambda name: proposals[name].certainty)
    best = proposals.get(name, Proposal())
    rivals = [other for other, p in proposals.items() if other != name and p.certainty >= max(best.certainty, 2)]
    return Guess(name, path, best if opens_next else replace(best, indexed=None), tuple(rivals))


def _proposals(folder: Path, formats: Iterable[str]) -> dict[str, Proposal]:
    with listing_once():
        return {name: proposal for name in formats if (proposal := _kind(name).recognise(folder))}


def lone_context(progress: Progress) -> Context:
    def nothing_to_fit(key: str, fit: Fit) -> Path:
        raise NotImplementedError("a source fits no model")

    return Context("", 0, None, {}, "cpu", progress, nothing_to_fit)


def leaks(images: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    """Each file that a split must lose, with its copy that stays in a more held-out one."""
    kept: dict[str, str] = {}
    for file in sorted(images, key=lambda file: {"test": 0, "train": 2, "unlabelled": 3}.get(images[file][0], 1)):
        kept.setdefault(images[file][1], file)
    return {file: kept[checksum] for file, (split, checksum) in images.items() if images[kept[checksum]][0] != split}
