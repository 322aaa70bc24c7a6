"""A stream over image files, and a part of one."""

import itertools
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from synthgen.sample import Objects, Pixels, Sample, Stream
from synthgen.seeds import digest
from synthgen.sources.bad_files import file_checksum
from synthgen.sources.layout import drive_of


class FileStream(Stream):
    """One sample an image file. Checking a recipe imports this, so what needs Pillow is imported late."""

    own_splits: Sequence[str] = ()  # each image's split, where the source comes in several: train, val or test
    only_split: str = "train"  # otherwise, that of all
    notes: Sequence[str] = ()  # what was passed over, for the user
    skipped: Mapping[str, str] = {}  # file -> why, from BadFiles.settle
    # Neighbours often show one object and nothing says which, so a side takes a stretch of them, not a random draw.
    is_one_shoot: bool = False

    def __init__(self, root: Path, files: list[str], checksums: list[str] | None = None) -> None:
        self.root, self.files, self.size = root, files, len(files)
        if checksums:
            self.checksums = checksums

    def labelled(self, index: int, image: Pixels) -> Sample:
        """The sample around this image, of which only the shape may be used: a copied file is never decoded.

        A format overrides this, or `read` if it makes the pixels itself.
        """
        return self.read(index)

    @abstractmethod
    def annotation(self, index: int) -> object:
        """Plain data that changes whenever this image's labels do."""

    def content(self, index: int) -> bytes | None:
        """The image's bytes, where it is not a file of its own."""
        return None

    def class_of(self, index: int) -> str | None:
        """The class of the whole image, where it has one."""
        return None

    def drive(self, index: int) -> str | None:
        """The track or drive that this image is a frame of."""
        return drive_of(self.files[index])

    @cached_property
    def checksums(self) -> list[str]:
        return [file_checksum(self.root, file) for file in self.files]

    @cached_property
    def digest(self) -> str:  # type: ignore[override]
        """Late, since it reads every file, and a conversion has no use for it."""
        annotations = [self.annotation(index) for index in range(len(self.files))]
        return digest(self.classes, self.files, self.checksums, annotations)

    def take(self, indices: Iterable[int]) -> Iterator[Sample]:
        return _each_once(indices, self.read)

    def take_stored(self, indices: Iterable[int], image_format: str) -> Iterator[Sample]:
        return _each_once(indices, lambda index: self.read_stored(index, image_format))

    def read(self, index: int) -> Sample:
        from synthgen.images import read_image

        return self.labelled(index, read_image(f"{self.root}/{self.files[index]}", content=self.content(index)))

    def read_stored(self, index: int, image_format: str) -> Sample:
        from synthgen.sources.stored import as_stored

        if (stored := as_stored(f"{self.root}/{self.files[index]}", image_format, self.content(index))) is None:
            return self.read(index)
        sample = self.labelled(index, stored.blank)
        is_whole_file = sample.image.shape == stored.blank.shape  # a format may cut its images
        return replace(sample, encoded=stored.content) if is_whole_file else sample

    def objects_of(self, index: int) -> Objects | None:
        """The image's boxes, for which its header is enough."""
        from synthgen.sources.stored import as_copied

        copy = as_copied(f"{self.root}/{self.files[index]}", self.content(index))
        return (self.labelled(index, copy.blank) if copy else self.read(index)).objects


class Subset(FileStream):
    """Some of a source's images. Its digest, and so a model's cache key, owes nothing to the others."""

    def __init__(self, source: FileStream, indices: list[int]) -> None:
        super().__init__(source.root, [source.files[i] for i in indices], [source.checksums[i] for i in indices])
        self._source, self._indices = source, indices
        self.classes, self.symmetry = source.classes, source.symmetry

    def stand_in(self, skipped: Mapping[str, str]) -> None:
        """Takes the place of the whole source, which has lost these files."""
        source = self._source
        self.own_splits = source.own_splits and [source.own_splits[index] for index in self._indices]
        self.notes, self.skipped, self.is_one_shoot = source.notes, {**source.skipped, **skipped}, source.is_one_shoot

    def read(self, index: int) -> Sample:
        return self._source.read(self._indices[index])

    def labelled(self, index: int, image: Pixels) -> Sample:
        return self._source.labelled(self._indices[index], image)

    def annotation(self, index: int) -> object:
        return self._source.annotation(self._indices[index])

    def content(self, index: int) -> bytes | None:
        return self._source.content(self._indices[index])

    def class_of(self, index: int) -> str | None:
        return self._source.class_of(self._indices[index])

    def drive(self, index: int) -> str | None:
        return self._source.drive(self._indices[index])


def _each_once(indices: Iterable[int], read: Callable[[int], Sample]) -> Iterator[Sample]:
    for index, copies in itertools.groupby(indices):
        sample = read(index)
        yield from (sample for _ in copies)
