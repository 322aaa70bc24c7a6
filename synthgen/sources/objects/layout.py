"""How datasets of boxes lie in their folders: which label file is whose, and which names the classes."""

import itertools
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from synthgen.errors import InputError
from synthgen.sources.label_files import lines_of
from synthgen.sources.layout import plain, split_of

_KIND_FOLDER = re.compile(
    r"(jpeg|png)?(image|img|label|annotation|xml)s?|(image|label)_0?2|segmentation(class|object)", re.I
)
_NAME_FILES = re.compile(r".*\.names|_darknet\.labels|(classes|class_names|labels)\.txt", re.I)


def tails(path: str) -> Iterator[str]:
    """A path from another machine, with ever fewer of its first folders."""
    parts = [part for part in plain(path).split("/") if part not in ("", ".", "..")]
    return ("/".join(parts[start:]) for start in range(len(parts)))


@lru_cache(1024)
def without_kinds(folder: str) -> str:
    return "".join(f"{part}/" for part in plain(folder).split("/") if part and not _KIND_FOLDER.fullmatch(part))


def pairing_key(file: str) -> str:
    """images/train/a.b.JPG and labels/train/a.b.txt are both train/a.b."""
    folder, _, name = file.rpartition("/")
    return without_kinds(folder) + plain(name.rpartition(".")[0])


def _name_key(file: str) -> str:
    return f"{split_of(file)}/{pairing_key(posixpath.basename(file))}"


def pair(images: Sequence[str], labels: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Image -> label file, and image -> why that is in doubt.

    By their paths, or by their names if the labels lie in a folder of another name.
    """
    pairs: dict[str, str] = {}
    doubts: dict[str, str] = {}
    for key in (pairing_key, _name_key) if labels else ():
        by_key: dict[str, str] = {}
        rivals = {first: label for label in labels if (first := by_key.setdefault(key(label), label)) != label}
        owners: dict[str, str] = {}
        for image in images:
            if label := by_key.get(key(image), ""):
                pairs[image] = label
                if (first := owners.setdefault(label, image)) != image:
                    doubts[first] = doubts[image] = f"{label}: could belong to {first} or to {image}. Exclude one."
                elif label in rivals:
                    doubts[image] = f"{image}: its labels could be {label} or {rivals[label]}. Remove one."
        if pairs:
            break
    return pairs, doubts


def inside(files: Iterable[str], folder_pattern: str) -> list[str]:
    """The files with such a folder anywhere in their path."""
    return list(filter(re.compile(f"(?:^|/)(?:{folder_pattern})/", re.I).search, files))


def shallowest(files: Iterable[str], name_pattern: str | re.Pattern[str]) -> list[str]:
    """The files of such a name, from the top folder down."""
    fits = re.compile(name_pattern).fullmatch
    return sorted((file for file in files if fits(file.rpartition("/")[2])), key=lambda file: file.count("/"))


def listed_names(root: Path, files: Iterable[str], pattern: str | re.Pattern[str] = _NAME_FILES) -> list[str]:
    """The class names in the source's names file, in id order. Empty if it has none."""
    found = {file: _names_in(root / file) for file in shallowest(files, pattern)}
    first = next(iter(found), "")
    for file, names in found.items():
        if names != found[first] and file.count("/") == first.count("/"):
            raise InputError(f"{root / file}: lists other classes than {first}. Remove one, or read each folder apart.")
    return found.get(first, [])


def _names_in(path: Path) -> list[str]:
    lines = lines_of(path)
    for (before, _), (number, _) in itertools.pairwise(lines):
        if number > before + 1:
            raise InputError(f"{path}:{before + 1}: a line without a name leaves the later ids in doubt. Remove it.")
    return [name for _, name in lines]
