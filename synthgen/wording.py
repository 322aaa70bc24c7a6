"""Counts, lists and addresses, as messages give them."""

import re
from collections.abc import Sequence


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def first_few(lines: Sequence[str], most: int = 10) -> str:
    return "\n".join([*lines[:most], *[f"... and {len(lines) - most:,} more."] * (len(lines) > most)])


def without_secrets(text: str) -> str:
    """The text with its URLs' user names, passwords and queries taken out."""
    return re.sub(r"(?<=\S)\?[^\s'\"]+", "", re.sub(r"(?<=://)[^/\s]*@", "", text))
