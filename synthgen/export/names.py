"""Class names as formats can spell them. Distinct classes always stay distinct."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

_MOST_BYTES = 200  # of a folder's name, with room for a number
_DEVICES = r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?"  # Windows keeps these names for itself


def folder_names(classes: Sequence[str]) -> list[str]:
    """One visible folder each, on Linux, macOS and Windows."""

    def spell(name: str) -> str:
        name = _printable(name).encode()[:_MOST_BYTES].decode(errors="ignore")
        name = re.sub(r'[/\\:*?"<>|]|^[. ]|[. ]$', "_", name)
        return f"_{name}" if re.fullmatch(_DEVICES, name, re.I) else name

    return _distinct(classes, spell, lambda name: unicodedata.normalize("NFC", name).casefold())


def file_stems(names: Sequence[str]) -> list[str]:
    """One file each, which a list of names can hold as one word."""
    return folder_names([re.sub(r"\s|^#", "_", name) for name in names])


def words(classes: Sequence[str]) -> list[str]:
    """One field of a row each. Readers of such rows may ignore case, and take quotes, separators and comments."""
    return _distinct(classes, lambda name: re.sub(r'[ ",;]|^#', "_", _printable(name)), str.casefold)


def line_names(classes: Sequence[str]) -> list[str]:
    """One line of a text file each, and no comment."""
    return _distinct(classes, lambda name: re.sub("^#", "_", _printable(name).strip()), str)


def _printable(name: str) -> str:
    return name if name.isprintable() else "".join(letter if letter.isprintable() else "_" for letter in name)


def _distinct(classes: Sequence[str], spell: Callable[[str], str], identity: Callable[[str], str]) -> list[str]:
    names, taken = [spell(name) or "_" for name in classes], set()
    counts: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))
    # A name that needs no change is served first, so that it never comes to mean another class.
    for row in sorted(range(len(names)), key=lambda row: names[row] != classes[row]):
        if identity(first := names[row]) in taken:
            choices = (f"{first}_{count}" for count in counts[identity(first)])
            names[row] = next(choice for choice in choices if identity(choice) not in taken)
        taken.add(identity(names[row]))
    return names
