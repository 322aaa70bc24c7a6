"""Reading all of a source to see what it holds."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from synthgen.component import Progress
from synthgen.errors import InputError
from synthgen.files import files_under
from synthgen.sources.base import SourceOptions
from synthgen.sources.folders import Images
from synthgen.sources.guess import lone_context, source_options
from synthgen.sources.stream import FileStream
from synthgen.wording import counted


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


def survey(format_name: str, given: Mapping[str, Any], progress: Progress) -> Survey:
    options = source_options(format_name, {**given, "skip_bad_files": True})
    result, failure = Survey(options.labels), []
    try:
        options.fetch(progress)
        _read_all(options.open(lone_context(progress)), options, result, progress)
        if isinstance(options, Images) and (unread := files_under(options.path, (".json", ".xml", ".csv", ".txt"))):
            result.notes.append(f"{counted(len(unread), 'file')}, such as {unread[0]}, may hold unread labels.")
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
        result.notes.append(f"{counted(len(copies), 'repeated file')}, such as {copy}, a copy of {original}.")
    for first_index, index in copies:
        if (one := stream.class_of(first_index)) != (other := stream.class_of(index)):
            files = stream.files[first_index], stream.files[index]
            result.notes.append(f"{files[0]} ({one}) and {files[1]} ({other}) are one image in two classes.")
