"""Finding a format's folders of images and masks, wherever they stand relative to its splits."""

import posixpath
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from synthgen.errors import InputError
from synthgen.files import IMAGE_SUFFIXES, files_under
from synthgen.sources.layout import split_named, subfolders
from synthgen.sources.legend import Colour, Legend

Named = Sequence[tuple[str, str]]  # (key, file). An image and its masks share a key, which is <split>/<name>.

MASK_SUFFIXES = (".png", ".bmp", ".tif", ".tiff", ".pgm", ".gif")  # lossless only
_OTHER_FORMAT = "`synthgen inspect PATH` names a folder's format."


@dataclass(frozen=True)
class Layout:
    """Where a source's files are, and what its masks hold."""

    legend: Legend
    images: Named
    masks: Named = ()
    instances: Named = ()
    stride: int | None = None  # an instance is its Cityscapes labelId times this, plus its number
    void: int | Colour | None = None  # in instance masks without a stride


def key_of(split: str | None, name: str) -> str:
    return f"{split or ''}/{unicodedata.normalize('NFC', posixpath.splitext(name)[0])}"


def descend(root: Path, path: str) -> str | None:
    """The folder's path as it is spelt under `root`, in any letter case."""
    found = ""
    for step in path.split("/"):
        if (name := subfolders(root / found).get(step.lower())) is None:
            return None
        found = posixpath.join(found, name)
    return found


def folders_of(root: Path, names: Sequence[str]) -> dict[str, str | None]:
    """The first of these folders that there is, as <name> or <split>/<name>, with any split."""
    splits = {folder: split for folder in subfolders(root).values() if (split := split_named(folder))}
    for name in names:
        if folder := descend(root, name):
            return {folder: None}
        if found := {f"{top}/{inner}": split for top, split in splits.items() if (inner := descend(root / top, name))}:
            return dict(found)
    return {}


def named_in(root: Path, folders: dict[str, str | None], suffixes: Collection[str] = MASK_SUFFIXES) -> Named:
    """The files in these folders. Where a folder has no split, its subfolders may name them."""
    named = []
    for folder, split in folders.items():
        for file in files_under(root / folder, suffixes):
            top, slash, rest = file.partition("/")
            inner = split_named(top.removesuffix("_extra")) if slash and not split else None
            named.append((key_of(inner, rest) if inner else key_of(split, file), posixpath.join(folder, file)))
    return named


def masks_in(root: Path, *names: str) -> Named:
    return named_in(root, folders_of(root, names))


def images_in(root: Path, *names: str) -> Named:
    return required(named_in(root, folders_of(root, names), IMAGE_SUFFIXES), root, "images", names[0])


def required(named: Named, root: Path, what: str, folder: str) -> Named:
    if not named:
        raise InputError(f"{root}: no {what} found. Expected them in {folder}/. {_OTHER_FORMAT}")
    return named
