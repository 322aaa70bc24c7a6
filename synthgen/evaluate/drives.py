"""The drive, track or group of each photo, as the recipe's sources name them."""

from collections.abc import Iterator

from synthgen.evaluate.arms import photographed
from synthgen.evaluate.examples import Dataset
from synthgen.recipe.model import TRAIN
from synthgen.sources.base import SourceOptions
from synthgen.sources.groups import captured_by, group_names
from synthgen.sources.stream import FileStream


def in_folder(dataset: Dataset, folder: FileStream) -> dict[str, str | None]:
    """By file. Test photos are taken to be named as the training photos are."""
    patterns = [options.group_pattern for _, options in _sources(dataset, TRAIN) if options.group_pattern]
    groups = [next(filter(None, (captured_by(pattern, file) for pattern in patterns)), None) for file in folder.files]
    return _by_file(folder, groups)


def in_split(dataset: Dataset, split: str) -> dict[str, dict[str, str | None]]:
    """By stream, and then by file. The file of a crop or of a changed photo is the one that it was made from."""
    by_source = {}
    for name, options in _sources(dataset, split):
        whole, side = dataset.opened.sources[name], dataset.opened.by_split[split][name]
        assert isinstance(side, FileStream)
        drives = _by_file(whole, group_names(options, whole))
        by_source[name] = {file: drives[file] for file in side.files}
    roots = {name: photographed(dataset.recipe, name) for name in dataset.opened.by_split[split]}
    return {name: by_source[root] for name, root in roots.items() if root}


def trained_on(dataset: Dataset) -> set[str | None]:
    sides = [side for side in dataset.real(TRAIN).values() if isinstance(side, FileStream)]
    by_name = {side.drive(index) for side in sides for index in range(len(side.files))}
    return by_name | {drive for drives in in_split(dataset, TRAIN).values() for drive in drives.values()}


def _sources(dataset: Dataset, split: str) -> Iterator[tuple[str, SourceOptions]]:
    for name in dataset.real(split):
        if isinstance(options := dataset.recipe.streams[name], SourceOptions):
            yield name, options


def _by_file(source: FileStream, groups: list[str | None]) -> dict[str, str | None]:
    """A group that is only the file's own path, as `.+` captures it, says nothing."""
    rows = enumerate(zip(source.files, groups, strict=True))
    return {file: group if group and group != file else source.drive(index) for index, (file, group) in rows}
