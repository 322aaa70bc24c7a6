"""What differs between two versions of a dataset. It reads their indexes and metrics, and no shard."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from synthgen.errors import InputError
from synthgen.share.tags import tags_of
from synthgen.store.dataset import find_dataset
from synthgen.store.index import INDEX, Index, parse_index
from synthgen.store.project import MissingPackage, Project, repository_files
from synthgen.wording import without_secrets

_METRICS = "*/metrics.json"


@dataclass(frozen=True)
class Side:
    index: Index
    metrics: Mapping[str, bytes]  # each evaluation's file


def open_side(place: str, repository: str | None) -> Side:
    """`place` is NAME@VERSION, a dataset's folder, or the name of one of this project's."""
    name, at, version = place.partition("@")
    if at and not Path(place).exists():
        return _published(name, version, repository)
    project = Project.find(Path("recipe"))
    stored = project.store("datasets", place) if project and not Path(place, INDEX).exists() else None
    folder, index = find_dataset(stored if stored and stored.is_dir() else place)
    results = folder / "evaluation"
    if project and folder.resolve() == project.store("datasets", index.name).resolve():
        results = project.store("metrics", index.name)
    return Side(index, {path.parent.name: path.read_bytes() for path in sorted(results.glob(_METRICS))})


def _published(name: str, wanted: str, repository: str | None) -> Side:
    with tags_of(repository) as tags:
        stores = tags.stores(version := tags.find(name, wanted))
    try:
        with repository_files(tags.address, version.commit) as files:
            content = files.cat_file(f"/{stores}/datasets/{name}/{INDEX}")
            paths = files.glob(f"/{stores}/metrics/{name}/{_METRICS}")
            metrics = {posixpath.basename(posixpath.dirname(path)): files.cat_file(path) for path in paths}
    except MissingPackage:
        raise
    except Exception as error:  # DVC passes on whatever git and each kind of remote raise
        cause = without_secrets(str(error))
        raise InputError(f"{version.tag}: cannot fetch its {INDEX} ({cause}). Can you reach the DVC remote?") from None
    if (index := parse_index(content, version.tag)) is None:
        raise InputError(f"{version.tag}: its {INDEX} is damaged.")
    return Side(index, metrics)


def compare(old: Side, new: Side) -> dict[str, Any]:
    """Under `changes`, each section maps what changed to its old and new value. None stands for absent."""
    before, after = _sections(old), _sections(new)
    changes = {
        section: {
            key: {"old": values.get(key), "new": after[section].get(key)}
            for key in values | after[section]
            if values.get(key) != after[section].get(key)
        }
        for section, values in before.items()
    }
    sums = [[(shard.split, shard.sha256) for shard in side.index.shards] for side in (old, new)]
    return {
        "same_shards": sums[0] == sums[1],
        "changes": changes,
        "unmeasured": [word for word, sections in (("old", before), ("new", after)) if not sections["metrics"]],
    }


def _sections(side: Side) -> dict[str, dict[str, Any]]:
    index, splits = side.index, side.index.splits.items()
    return {
        "recipe": dict(_flat(index.recipe)),
        "counts": {name: split.count for name, split in splits}
        | {f"{name}.{stream}": count for name, split in splits for stream, count in split.streams.items()},
        "class_ids": {name: number for number, name in enumerate(index.classes)},
        "class_counts": {f"{name}.{shown}": n for name, split in splits for shown, n in split.classes.items()},
        "metrics": dict(_flat(dict(_own_metrics(side)))),
        "libraries": dict(index.libraries),
    }


def _own_metrics(side: Side) -> Iterator[tuple[str, Any]]:
    """The files stay when a dataset is rebuilt, and then describe an earlier one."""
    for evaluation, content in side.metrics.items():
        try:
            metrics = orjson.loads(content)
            is_own = side.index.fingerprint.startswith(metrics["setup"].pop("dataset"))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(f"{side.index.name}: {evaluation}/metrics.json is damaged. Evaluate again.") from None
        if is_own:
            yield evaluation, metrics


def _flat(value: object, at: str = "") -> Iterator[tuple[str, object]]:
    """Leaves by their dotted keys, as --set takes them. A list of plain values is one leaf."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict) and (value or not at):
        for key, item in value.items():
            yield from _flat(item, f"{at}.{key}" if at else str(key))
    else:
        yield at, value
