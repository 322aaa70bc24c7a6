"""format: gtsrb, belgiumts and tsrd. Photos of one traffic sign each, labelled by tables."""

import re
from pathlib import Path
from typing import ClassVar

from synthgen.component import Context
from synthgen.files import files_under
from synthgen.sources.base import Proposal, SourceOptions
from synthgen.sources.stream import FileStream


class _SignDataset(SourceOptions):
    labels: ClassVar[frozenset[str]] = frozenset({"label"})
    has_own_splits: ClassVar[bool] = True

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        return Proposal(certainty=3) if _dataset_in(folder) is cls else None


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


def _dataset_in(folder: Path) -> type[_SignDataset] | None:
    paths = "\n".join(files_under(folder, (".csv", ".txt", ".ppm")))
    if re.search(r"(?im)TsignRecg.*Annotation\.(txt|csv)$", paths):
        return Tsrd
    if not re.search(r"(?im)\bGT-(\d+|final_test)\.csv$", paths):
        return None
    # The two share a layout, but GTSRB has 43 classes and tracks of 30 frames, and BelgiumTS a few views of a pole.
    has_later_class = any(int(number) > 42 for number in re.findall(r"(?i)GT-(\d+)\.csv", paths))
    return Gtsrb if not has_later_class and re.search(r"(?i)final_|_000[12]\d\.ppm", paths) else BelgiumTs
