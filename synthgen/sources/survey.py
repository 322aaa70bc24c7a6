"""Telling a source's format from its files, and reading all of it to see what it holds."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from synthgen.component import Context, Fit, Progress
from synthgen.errors import InputError, nearest
from synthgen.fetch.cache import fetch
from synthgen.files import files_under, suffix, visible
from synthgen.options import Mistake, validate
from synthgen.registry import FORMATS
from synthgen.sources.base import FileStream, Proposal, SourceOptions
from synthgen.sources.folders import Images
from synthgen.sources.shards import WebDataset

_KINDS = {name: kind for name, kind in FORMATS.items() if issubclass(kind, SourceOptions)}


class Guess(NamedTuple):
    format: str
    options: dict[str, Any]  # as in a recipe, with any local path as a Path
    unlabelled: dict[str, Any] | None  # those of a second source
    rivals: list[str]  # other formats that fit as well


@dataclass
class Survey:
    labels: frozenset[str] = frozenset()
    images: dict[str, tuple[str, str]] = field(default_factory=dict)  # usable file -> its split and checksum
    classes: dict[str, int] = field(default_factory=dict)  # the images that show each
    boxes: Counter[str] = field(default_factory=Counter)
    sizes: Counter[tuple[int, int]] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def splits(self) -> Counter[str]:
        return Counter(split for split, _ in self.images.values())


def _options(kind: type[SourceOptions], given: Mapping[str, Any]) -> SourceOptions:
    mistakes: list[Mistake] = []
    raw = {key: str(value) if isinstance(value, Path) else value for key, value in given.items()}
    if (options := validate(kind, raw, (), mistakes, folder=Path.cwd(), path_settings=set())) is None:
        raise InputError("\n".join(f"{'.'.join(map(str, m.at))}: {m.message}".removeprefix(": ") for m in mistakes))
    return options


def guess(place: str, progress: Progress, wanted: str | None = None) -> Guess:
    """`place` is a folder, an archive, a URL with its checksum, or a table."""
    if wanted is not None and wanted not in _KINDS:
        raise InputError(f"--format {wanted}: unknown format. {nearest(wanted, _KINDS)}")
    if suffix(place) in (".csv", ".tsv", ".txt") and (table := Path(place).expanduser().absolute()).is_file():
        return Guess("csv", {"path": table.parent, "table": table.name}, None, [])
    source = _options(Images, {"path": place})
    path: Path | str = source.origin.local or place
    packed = fetch(source.origin, progress, lambda file: wanted == "webdataset" or bool(WebDataset.recognise(file)))
    if packed.is_file():
        return Guess("webdataset", {"path": path, **(WebDataset.recognise(packed) or Proposal()).options}, None, [])
    proposals = _proposals(packed)
    # A download is often a folder around the dataset.
    while path == packed and max((p.certainty for p in proposals.values()), default=0) == 0:
        entries = visible(packed)
        if len(entries) != 1 or not entries[0].is_dir():
            break
        path = packed = packed / entries[0].name
        proposals = _proposals(packed)
    if not proposals and not wanted:
        raise InputError(f"{source.origin.local or source.origin.name}: no images or shards found in it.")
    name = wanted or max(proposals, key=lambda name: proposals[name].certainty)
    best = proposals.get(name, Proposal())
    rivals = [other for other, p in proposals.items() if other != name and p.certainty >= max(best.certainty, 2)]
    unlabelled = None if best.unlabelled is None else {"path": path, **best.unlabelled}
    return Guess(name, {"path": path, **best.options}, unlabelled, rivals)


def _proposals(folder: Path) -> dict[str, Proposal]:
    proposals = {}
    for name, kind in _KINDS.items():
        if proposal := kind.recognise(folder):
            proposals[name] = proposal
    return proposals


def _nothing_to_fit(key: str, fit: Fit) -> Path:
    raise NotImplementedError("a source fits no model")


def survey(format_name: str, given: Mapping[str, Any], progress: Progress) -> Survey:
    options = _options(_KINDS[format_name], {**given, "skip_bad_files": True})
    result, failure = Survey(options.labels), []
    try:
        options.fetch(progress)
        _read_all(options.open(Context("", 0, None, {}, "cpu", progress, _nothing_to_fit)), options, result, progress)
        if isinstance(options, Images) and (unread := files_under(options.path, (".json", ".xml", ".csv", ".txt"))):
            result.notes.append(f"{len(unread):,} file(s) such as {unread[0]} may hold labels, which are not read.")
    except InputError as error:
        failure = [str(error).replace(f"{options.path}/", "")]
    result.problems = list(dict.fromkeys([*options.skipped().values(), *failure]))
    return result


def _read_all(stream: FileStream, options: SourceOptions, result: Survey, progress: Progress) -> None:
    bad, shown, firsts = options.bad_files(), Counter[int](), dict[str, int]()
    copies = []
    with progress("Reading images", len(stream.files)) as advance:
        for index, file in enumerate(stream.files):
            with bad.trying(file):
                sample = stream.read_stored(index, "jpg")
                result.images[file] = (
                    (stream.own_splits[index] if stream.own_splits else "train"),
                    stream.checksums[index],
                )
                result.sizes[sample.image.shape[1], sample.image.shape[0]] += 1
                shown.update(sample.shown())
                if sample.objects is not None:
                    result.boxes.update(stream.classes[label] for label in sample.objects.labels.tolist())
                if (first := firsts.setdefault(stream.checksums[index], index)) != index:
                    copies.append((first, index))
            advance(1)
    result.classes = {name: shown[number] for number, name in enumerate(stream.classes)}
    result.notes = list(stream.notes)
    if copies:
        original, copy = (stream.files[index] for index in copies[0])
        result.notes.append(f"{len(copies):,} file(s) repeat another, as {copy} does {original}.")
    for first_index, index in copies:
        if (one := stream.class_of(first_index)) != (other := stream.class_of(index)):
            files = stream.files[first_index], stream.files[index]
            result.notes.append(f"{files[0]} ({one}) and {files[1]} ({other}) are one image in two classes.")


def leaks(images: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    """Each file that a split must lose, with its copy that stays in a more held-out one."""
    kept: dict[str, str] = {}
    for file in sorted(images, key=lambda file: {"test": 0, "train": 2, "unlabelled": 3}.get(images[file][0], 1)):
        kept.setdefault(images[file][1], file)
    return {file: kept[checksum] for file, (split, checksum) in images.items() if images[kept[checksum]][0] != split}
