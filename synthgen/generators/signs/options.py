"""type: render_signs."""

from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field, ValidationInfo

import synthgen
from synthgen.component import Context, Credited, Flips, StreamOptions
from synthgen.errors import nearest
from synthgen.fields import Name, by_name, existing_folder
from synthgen.sample import Stream

BUNDLED = Path(synthgen.__file__).parent / "artwork"
PDF_ADVICE = (
    "Extract a PDF's pictures into a folder first, as with `mutool extract -a book.pdf` (from MuPDF), "
    "and delete those that are not signs."
)


def _bundled_or_folder(value: object, info: ValidationInfo) -> Path:
    bundled = sorted(folder.name for folder in BUNDLED.iterdir() if folder.is_dir())
    if value in bundled:
        return BUNDLED / str(value)
    if str(value).lower().endswith(".pdf"):
        raise ValueError(f"should be a folder. {PDF_ADVICE}")
    try:
        return existing_folder(value, info)
    except ValueError as error:
        raise ValueError(f"{error} Nor is it bundled artwork. {nearest(value, bundled)}") from None


class RenderSigns(Credited, Flips, StreamOptions):
    """Sign artwork to photo-like crops."""

    endless: ClassVar[bool] = True
    labels: ClassVar[frozenset[str]] = frozenset({"label"})
    input_keys: ClassVar[tuple[str, ...]] = ("photos",)
    input_labels: ClassVar[frozenset[str]] = labels
    essential: ClassVar[str] = "artwork"

    artwork: Annotated[Path, BeforeValidator(_bundled_or_folder), by_name]
    """A folder of <class>/<file> or <class>.<suffix>, or the bundled lithuania. A recipe's classes select from it."""
    class_map: dict[Name, Name | None] = {}  # noqa: RUF012
    """New names for the artwork's classes. Equal names merge, null drops, and the key "*" means all others."""
    photos: Name | None = None
    """A stream of real crops. Renders take on its camera's look, and classes without artwork are cut from it."""
    size: Annotated[int, Field(strict=True, ge=32, le=256)] = 64
    """The crops' width and height."""
    weights: dict[Name, Annotated[int, Field(strict=True, ge=1, le=100)]] = {}  # noqa: RUF012
    """Classes' shares of the samples, in place of the 2 to 10 that their likeness to others gives.

    Keys are globs, and a later one wins: {"*": 1} makes all equal.
    """

    def terms(self) -> tuple[str | None, str | None]:
        if self.artwork.parent != BUNDLED:
            return super().terms()
        return self.licence or "MIT", self.credit or "synthgen's own drawings"

    def paths(self) -> list[Path]:
        return [path for path in super().paths() if path.parent != BUNDLED]

    def open(self, context: Context) -> Stream:
        from synthgen.generators.signs.render import RenderedSigns

        return RenderedSigns(self, context)
