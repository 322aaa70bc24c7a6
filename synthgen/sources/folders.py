"""format: folders. One folder of images a class."""

from collections.abc import Collection
from pathlib import Path
from typing import ClassVar

from synthgen.component import Context
from synthgen.errors import InputError
from synthgen.files import files_under, suffix, visible
from synthgen.images import IMAGE_SUFFIXES, read_image
from synthgen.sample import Sample
from synthgen.sources.base import FileStream, SourceOptions

_SPLIT_NAMES = {"train", "training", "val", "valid", "validation", "test", "testing"}


class Folders(SourceOptions):
    """<path>/<class>/<image>."""

    labels: ClassVar[frozenset[str]] = frozenset({"label"})

    def open(self, context: Context) -> FileStream:
        return LabelledFiles(self, class_folders(self.path, IMAGE_SUFFIXES))


def class_folders(root: Path, suffixes: Collection[str]) -> dict[str, list[str]]:
    """Each class's files, relative to `root`. A folder without any keeps its place among the classes."""
    classes = {}
    for entry in visible(root):
        if entry.is_dir():
            classes[entry.name] = [f"{entry.name}/{file}" for file in files_under(entry.path, suffixes)]
        elif suffix(entry.name) in suffixes:
            raise InputError(f"{entry.path}: this image has no class. Move it into a folder named after its class.")
    if not any(classes.values()):
        raise InputError(f"{root}: no images found. Expected <class>/<image>.")
    names = {name.lower() for name in classes}
    if names <= _SPLIT_NAMES or {"images", "masks"} <= names:
        raise InputError(
            f"{root}: its folders ({', '.join(classes)}) are not classes. "
            "Give the folder that holds one folder a class, or the format of this layout."
        )
    return classes


class LabelledFiles(FileStream):
    def __init__(self, options: SourceOptions, files_by_class: dict[str, list[str]]) -> None:
        self.classes, ids = options.map_classes(list(files_by_class))
        groups = zip(files_by_class.values(), ids, strict=True)
        excluded = options.excluded([file for files in files_by_class.values() for file in files])
        labelled = {f: label for files, label in groups if label is not None for f in files if f not in excluded}
        if not labelled:
            raise InputError(f"{options.path}: no images are left after class_map and exclude.")
        super().__init__(options.path, list(labelled))
        self.ids = list(labelled.values())
        self.symmetry = options.symmetry(self.classes, options.path)
        self.digest = self.content_digest()

    def read(self, index: int) -> Sample:
        file = self.files[index]
        return Sample(read_image(f"{self.root}/{file}"), self.ids[index], provenance={"source": file})

    def annotation(self, index: int) -> object:
        return self.ids[index]

    def class_of(self, index: int) -> str:
        return self.classes[self.ids[index]]
