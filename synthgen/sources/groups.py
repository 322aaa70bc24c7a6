"""The names of the groups that a source's images must stay in when it is split."""

import posixpath
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from synthgen.errors import InputError
from synthgen.files import IMAGE_SUFFIXES, files_under
from synthgen.sources.base import SourceOptions
from synthgen.sources.stream import FileStream
from synthgen.sources.table import read_table


def group_names(options: SourceOptions, source: FileStream) -> list[str | None]:
    """For each image: the table's group, or else the pattern's, or else the track or drive that its name implies."""
    listed = _listed(options.group_table, source) if options.group_table else {}
    captured = _captured(options.group_pattern, source) if options.group_pattern else {}
    given = captured | listed
    return [given.get(file) or source.drive(index) for index, file in enumerate(source.files)]


def captured_by(pattern: str, file: str) -> str | None:
    match = re.search(pattern, file)
    return "/".join(filter(None, match.groups())) or match[0] if match else None


def _captured(pattern: str, source: FileStream) -> dict[str, str]:
    groups = {file: group for file in source.files if (group := captured_by(pattern, file)) is not None}
    if not groups:
        raise InputError(f"{source.root}: group_pattern '{pattern}' matches no path here, such as {source.files[0]}.")
    return groups


def _listed(table: Path, source: FileStream) -> dict[str, str]:
    known = set(source.files)
    by_name: dict[str, list[str]] = defaultdict(list)
    for file in source.files:
        by_name[posixpath.basename(file)].append(file)

    @cache
    def on_disk() -> set[str]:
        """With the images that class_map, exclude or skip_bad_files has dropped."""
        return {name for file in files_under(source.root, IMAGE_SUFFIXES) for name in (file, posixpath.basename(file))}

    groups: dict[str, str] = {}
    for row in read_table(table, ("file", "group")):
        name, group = row.file("file"), row.cells["group"]
        files = [name] if name in known else by_name.get(name, [])
        if len(files) > 1:
            raise row.error(f"{name} could be {files[0]} or {files[1]}. Give its path in {source.root}.")
        if not files and name not in on_disk():
            raise row.error(f"{name} is not an image of this source. Give its path in {source.root}.")
        if files and group and (first := groups.setdefault(files[0], group)) != group:
            raise row.error(f"{name} is in the group '{first}' already.")
    return groups
