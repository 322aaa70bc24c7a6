"""format: gtsrb, belgiumts and tsrd. Photos of one traffic sign each, labelled by tables."""

from typing import ClassVar

from synthgen.component import Context
from synthgen.sources.base import FileStream, SourceOptions


class _SignDataset(SourceOptions):
    labels: ClassVar[frozenset[str]] = frozenset({"label"})
    has_own_splits: ClassVar[bool] = True


class Gtsrb(_SignDataset):
    """The German Traffic Sign Recognition Benchmark, as downloaded. Its classes are 0 to 42."""

    def open(self, context: Context) -> FileStream:
        from synthgen.sources.sign_photos import GtsrbPhotos

        return GtsrbPhotos(self)


class BelgiumTs(_SignDataset):
    """BelgiumTS for Classification, as downloaded. Its classes are 0 to 61."""

    def open(self, context: Context) -> FileStream:
        from synthgen.sources.sign_photos import BelgiumTsPhotos

        return BelgiumTsPhotos(self)


class Tsrd(_SignDataset):
    """The Chinese Traffic Sign Recognition Database, as downloaded. Its classes are 0 to 57."""

    def open(self, context: Context) -> FileStream:
        from synthgen.sources.sign_photos import TsrdPhotos

        return TsrdPhotos(self)
