"""What paths say: which split they hold, and which drive they are frames of."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path, PurePath

from synthgen.files import visible

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= {"val": "val", "valid": "val", "validation": "val", "dev": "val"}
_DRIVE_NAMES = (
    r"([a-z-]+_0\d{5})_\d{6}(?:_[a-z]\w*)?",  # Cityscapes: city, sequence, frame
    r"(\d{4}[A-Z][A-Z0-9]|Seq\d\d[A-Z]{2})_f?\d{4,6}(?:_L)?",  # CamVid
    r"(?i)(.+[._-](?:mp4|mov|avi|mkv))[._ -]\D{0,6}\d+(?:_\w+\.rf\.\w+)?",  # named after the video's file
    r"([0-9a-f]{8}-[0-9a-f]{8})(?:-\d{7})?",  # BDD100K
)
_NUMBERED_DRIVE = r"(?i)((?:.*[^a-z])?(?:drive|seq|sequence|video|vid|clip|track)[_ -]?\d+)(?:\D.*)?"


def plain(path: str) -> str:
    """One spelling for a path, whichever system wrote it."""
    return unicodedata.normalize("NFC", path.replace("\\", "/"))


def split_named(name: str) -> str | None:
    return _SPLITS.get(name.lower())


def split_name(name: str) -> str:
    """valid and val2017 are val. A name of the user's own, such as test_dusk, stays."""
    word = re.sub(r"(?<=^train)val|[_-]?20\d\d$", "", name.lower())
    return split_named(word) or re.sub(r"\W", "_", name, flags=re.A)


@lru_cache(1024)  # asked once an image, about few folders
def split_in(path: str) -> str | None:
    """The first word of a path that names a split."""
    return next(filter(None, map(split_named, re.findall("[A-Za-z]+", path))), None)


def split_of(file: str) -> str | None:
    """By its folders alone."""
    return split_in(file.rpartition("/")[0])


def subfolders(folder: Path) -> dict[str, str]:
    """Their names, by their lower-case form."""
    return {entry.name.lower(): entry.name for entry in visible(folder) if entry.is_dir()}


def split_folders(root: Path) -> dict[str, str]:
    """Each subfolder's split, if they all name one. So a class may be called train, next to bus and car."""
    names = [entry.name for entry in visible(root) if entry.is_dir()]
    splits = {name: split for name in names if (split := split_named(name))}
    return splits if len(splits) == len(names) else {}


def several(splits: Iterable[str | None]) -> list[str]:
    """As a stream's `own_splits`: nothing unless there are several. Images of no split count as training images."""
    named = [split or "train" for split in splits]
    return named if len(set(named)) > 1 else []


def drive_of(path: str | PurePath) -> str | None:
    """The track, drive or video that this file's name, or its folder's, says it is a frame of.

    A name that only counts, such as IMG_0001 or 000123, says nothing.
    """
    file = PurePath(path)
    stem, folder = file.stem, file.parent.name
    if track := re.fullmatch(r"(?:(\d{5})_)?(\d{5})_\d{5}", stem):  # GTSRB counts tracks afresh in each class
        return f"{(track[1] or folder).lstrip('0') or '0'}/{track[2]}"
    for pattern in _DRIVE_NAMES:
        if drive := re.fullmatch(pattern, stem):
            return drive[1]
    if video := re.fullmatch(r"(?i)(.*?)(?<![a-z])frame[_ -]?\d+", stem):
        return video[1].rstrip("._ -") or f"{folder}/frame"
    names = (re.sub(r"\d+$", "", stem), *file.parts[-2:-5:-1])  # the name's last number counts frames
    drives = (re.fullmatch(_NUMBERED_DRIVE, name) for name in names)
    return next((drive[1] for drive in drives if drive), None)
