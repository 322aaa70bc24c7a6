"""The names of the groups that a source's images must stay in when it is split."""

import posixpath
import re
from collections import defaultdict
from pathlib import Path

from synthgen.errors import InputError
from synthgen.sources.base import FileStream, SourceOptions
from synthgen.sources.table import read_table


def group_names(options: SourceOptions, source: FileStream) -> list[str | None]:
    """For each image: the table's group, or else the pattern's, or else the track or drive that its name implies."""
    listed = _listed(options.group_table, source) if options.group_table else {}
    captured = _captured(options.group_pattern, source) if options.group_pattern else {}
    given = captured | listed
    return [given.get(file) or source.drive(index) for index, file in enumerate(source.files)]


def _captured(pattern: str, source: FileStream) -> dict[str, str]:
    matches = {file: match for file in source.files if (match := re.search(pattern, file))}
    if not matches:
        raise InputError(f"{source.root}: group_pattern '{pattern}' matches no path here, such as {source.files[0]}.")
    return {file: "/".join(filter(None, match.groups())) or match[0] for file, match in matches.items()}


def _listed(table: Path, source: FileStream) -> dict[str, str]:
    known = set(source.files)
    by_name: dict[str, list[str]] = defaultdict(list)
    for file in source.files:
        by_name[posixpath.basename(file)].append(file)
    groups: dict[str, str] = {}
    for row in read_table(table, ("file", "group")):
        name, group = row.file("file"), row.cells["group"]
        files = [name] if name in known else by_name.get(name, [])
        if len(files) > 1:
            raise row.error(f"{name} could be {files[0]} or {files[1]}. Give its path in {source.root}.")
        if not files and not (source.root / name).is_file():  # class_map or exclude may have dropped it
            raise row.error(f"{name} is not an image of this source. Give its path in {source.root}.")
        if files and group and (first := groups.setdefault(files[0], group)) != group:
            raise row.error(f"{name} is in the group '{first}' already.")
    return groups
