"""format: folders and images. One folder of images a class, and images without labels."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import ClassVar

from synthgen.component import Context
from synthgen.errors import InputError
from synthgen.files import IMAGE_SUFFIXES, files_under, natural, suffix, visible
from synthgen.sample import Pixels, Sample
from synthgen.sources.bad_files import BadFiles
from synthgen.sources.base import Proposal, SourceOptions
from synthgen.sources.depth import WithDepth
from synthgen.sources.layout import several, split_folders, split_named, subfolders
from synthgen.sources.stream import FileStream


class _PlainFolder(SourceOptions):
    @property
    def has_own_splits(self) -> bool:
        return self.local_folder is None or len(split_folders(self.local_folder)) > 1

    def own_splits(self, files: list[str]) -> list[str]:
        splits = split_folders(self.path)
        return several(splits.get(file.partition("/")[0]) for file in files) if splits else []


class Folders(_PlainFolder):
    """<path>/<class>/<image>, or <path>/<split>/<class>/<image>."""

    labels: ClassVar[frozenset[str]] = frozenset({"label"})

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        tops = [folder / name for name in split_folders(folder)] or [folder]
        filled = {lower for top in tops for lower, name in subfolders(top).items() if _holds_images(top / name)}
        return Proposal(certainty=1) if len(filled) > 1 and "images" not in filled else None

    def open(self, context: Context) -> FileStream:
        bad, classes = self.bad_files(), dict[str, list[str]]()
        for split in [f"{name}/" for name in split_folders(self.path)] or [""]:
            for name, files in _classes_in(self.path, split, IMAGE_SUFFIXES, bad).items():
                classes.setdefault(name, []).extend(files)
        classes = {name: classes[name] for name in sorted(classes, key=natural)}
        _refuse_other_layout(self.path, classes)
        names, ids = self.map_classes(list(classes))
        excluded = self.excluded([file for files in classes.values() for file in files])
        groups = zip(classes.values(), ids, strict=True)
        labelled = {f: label for files, label in groups if label is not None for f in files if f not in excluded}
        stream = LabelledFiles(self, names, labelled, bad)
        stream.own_splits = self.own_splits(stream.files)
        return stream


class Images(_PlainFolder, WithDepth):
    """Images without labels, at any depth."""

    @property
    def labels(self) -> frozenset[str]:
        return self.depth_label

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        return Proposal(certainty=0) if _holds_images(folder) else None

    def open(self, context: Context) -> FileStream:
        if not (files := files_under(self.path, IMAGE_SUFFIXES)):
            raise InputError(f"{self.path}: no images found.")
        excluded = self.excluded(files)
        stream = LabelledFiles(self, (), {file: None for file in files if file not in excluded}, self.bad_files())
        stream.own_splits = self.own_splits(stream.files)
        return stream


def _holds_images(folder: Path) -> bool:
    return any(
        _holds_images(folder / e.name) if e.is_dir() else suffix(e.name) in IMAGE_SUFFIXES for e in visible(folder)
    )


def class_folders(root: Path, suffixes: Collection[str]) -> dict[str, list[str]]:
    """Each class's files, relative to `root`. A folder without any keeps its place among the classes."""
    classes = _classes_in(root, "", suffixes, None)
    _refuse_other_layout(root, classes)
    return classes


def _classes_in(root: Path, split: str, suffixes: Collection[str], bad: BadFiles | None) -> dict[str, list[str]]:
    classes = {}
    for entry in visible(root / split):
        if entry.is_dir():
            classes[entry.name] = [f"{split}{entry.name}/{file}" for file in files_under(entry.path, suffixes)]
    for folder in {"", split}:
        for entry in visible(root / folder):
            if suffix(entry.name) in suffixes and not entry.is_dir():
                reason = f"{entry.path}: this image has no class. Move it into a folder named after its class."
                if bad is None or not (classes or split):
                    raise InputError(reason)
                bad.add(folder + entry.name, reason)
    return classes


def _refuse_other_layout(root: Path, classes: dict[str, list[str]]) -> None:
    if not any(classes.values()):
        raise InputError(f"{root}: no images found. Expected <class>/<image>.")
    if all(map(split_named, classes)) or {"images", "masks"} <= set(map(str.lower, classes)):
        raise InputError(
            f"{root}: its folders ({', '.join(classes)}) are not classes. "
            "Give the folder that holds one folder a class, or the format of this layout."
        )


class LabelledFiles(FileStream):
    """Images with one class each, or all with none."""

    def __init__(
        self, options: SourceOptions, classes: tuple[str, ...], labels: Mapping[str, int | None], bad: BadFiles
    ) -> None:
        checksums = bad.checksums(labels)
        self.classes, self.skipped = classes, bad.settle()
        if not checksums:
            raise InputError(f"{options.path}: no images are left after class_map and exclude.")
        super().__init__(options.path, list(checksums), list(checksums.values()))
        self.ids = [labels[file] for file in self.files]
        self.symmetry = options.symmetry(self.classes, options.path)

    def labelled(self, index: int, image: Pixels) -> Sample:
        return Sample(image, self.ids[index], provenance={"source": self.files[index]})

    def annotation(self, index: int) -> object:
        return self.ids[index]

    def class_of(self, index: int) -> str | None:
        return None if (label := self.ids[index]) is None else self.classes[label]
