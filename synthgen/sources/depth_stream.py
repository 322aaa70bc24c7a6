"""A source's samples, each with the depth map of its name."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from synthgen.errors import InputError
from synthgen.files import files_under, suffix
from synthgen.sample import Pixels, Sample
from synthgen.sources.bad_files import BadFiles, file_checksum
from synthgen.sources.label_files import read_bytes
from synthgen.sources.layout import plain
from synthgen.sources.stream import FileStream, Subset
from synthgen.store.further import decode_depth, decode_floats


class DepthMaps(Subset):
    def __init__(self, source: FileStream, folder: Path, scale: float, bad: BadFiles) -> None:
        self._folder, self._scale = folder, scale
        maps = _paired(source.files, folder, bad)
        skipped = bad.settle()
        if not maps:
            raise InputError(f"{folder}: no depth map is named like an image, such as {source.files[0]}.")
        self._maps = [(file, file_checksum(folder, file)) for file in maps.values()]
        super().__init__(source, [index for index, file in enumerate(source.files) if file in maps])
        self.stand_in(skipped)

    def annotation(self, index: int) -> object:
        return super().annotation(index), self._maps[index][1], self._scale

    def read(self, index: int) -> Sample:
        return self._with_depth(super().read(index), index)

    def labelled(self, index: int, image: Pixels) -> Sample:
        return self._with_depth(super().labelled(index, image), index)

    def _with_depth(self, sample: Sample, index: int) -> Sample:
        content = read_bytes(path := self._folder / self._maps[index][0])
        try:
            depth = decode_floats(content) if suffix(path.name) == ".npy" else decode_depth(content, self._scale)
        except ValueError as error:
            raise InputError(f"{path}: {error}.") from None
        if depth.shape != (size := sample.image.shape[:2]):
            raise InputError(
                f"{path}: is {depth.shape[1]}x{depth.shape[0]}, but {self.files[index]} is {size[1]}x{size[0]}."
            )
        return replace(sample, depth=np.nan_to_num(depth.clip(0), nan=0))


def _paired(images: Sequence[str], folder: Path, bad: BadFiles) -> dict[str, str]:
    """Image -> depth map, by name. Where names repeat, the most folders in common decide."""
    namesakes = defaultdict(list)
    for file in files_under(folder, (".png", ".npy")):
        namesakes[PurePosixPath(plain(file)).stem].append(file)
    owners: dict[str, str] = {}
    for image in images:
        folders, name = set(image.split("/")[:-1]), PurePosixPath(plain(image)).stem
        shared = {file: len(folders.intersection(file.split("/"))) for file in namesakes[name]}
        most = max(shared.values(), default=0)
        best = [file for file, count in shared.items() if count == most]
        if not best:
            bad.add(image, f"{folder}: has no {name}.png or {name}.npy, the depth map of {image}.")
        elif len(best) > 1:
            bad.add(image, f"{folder}: the depth map of {image} could be {best[0]} or {best[1]}. Remove one.")
        elif (owner := owners.setdefault(best[0], image)) != image:
            raise InputError(
                f"{folder / best[0]}: could belong to {owner} or to {image}. Put the maps in folders like the images'."
            )
    return {image: file for file, image in owners.items()}
