"""The errors that users see without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class SynthgenError(Exception):
    """A failure that the message explains in full."""

    exit_code = 1


class InputError(SynthgenError):
    """A bad recipe or input file. The message names the file and the cause."""

    exit_code = 2


def nearest(name: object, valid: Iterable[str], otherwise: str = "") -> str:
    """A sentence that points from a wrong name to the valid one that was probably meant, or else lists them."""
    by_folded = {choice.casefold(): choice for choice in valid}
    if close := get_close_matches(str(name).casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    if otherwise or not by_folded:
        return otherwise or "None is declared."
    choices = list(by_folded.values())
    return f"Choose from: {', '.join(choices[:12])}{', ...' if len(choices) > 12 else '.'}"
