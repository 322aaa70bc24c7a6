"""format: masks. Images, their masks of class ids, and a class list."""

import re
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field, ValidationInfo

from synthgen.component import Context
from synthgen.errors import InputError
from synthgen.fields import Written, by_name, existing_path
from synthgen.files import files_under, read_text, visible
from synthgen.images import IMAGE_SUFFIXES, opened, read_image
from synthgen.sample import IGNORE, Pixels, Sample
from synthgen.seeds import digest
from synthgen.sources.base import FileStream, SourceOptions, file_checksum, first_few

_MASK_SUFFIXES = (".png", ".bmp", ".tif", ".tiff", ".pgm", ".gif")  # lossless only


def _file_or_names(value: object, info: ValidationInfo) -> Path | tuple[str, ...]:
    if not isinstance(value, list):
        return existing_path(value, info)
    if not value or not all(isinstance(name, str | Written) for name in value):
        raise ValueError("should be a file, or a list of class names.")
    return tuple(map(str, value))


class Masks(SourceOptions):
    """<path>/images/<name>.* and <path>/masks/<name>.png."""

    labels: ClassVar[frozenset[str]] = frozenset({"mask"})

    classes: Annotated[Path | tuple[str, ...], BeforeValidator(_file_or_names), by_name]
    """The class names in id order: a list, or a text file with one a line."""
    ignore: Annotated[int, Field(strict=True, ge=0, le=65535)] | None = None
    """The id that means void in these masks. It becomes 255."""

    def open(self, context: Context) -> FileStream:
        return MaskedFiles(self)


def read_class_list(path: Path) -> list[str]:
    rows = [(number, line.strip()) for number, line in enumerate(read_text(path).splitlines(), 1) if line.strip()]
    names: list[str] = []
    for number, name in rows:
        if name in names:
            raise InputError(f"{path}:{number}: '{name}' is listed twice.")
        is_title = number == rows[0][0] and re.fullmatch(r"(class(es)?|labels?|names?|class[ _]names?):?", name, re.I)
        if is_title or re.search(r"^#|[\t;]|^\d+\s*[,:= ]\s*\D|[,:=]\s*\d|,$", name):
            raise InputError(f"{path}:{number}: '{name}' is more than a class name. List one name a line, in id order.")
        names.append(name)
    if not names:
        raise InputError(f"{path}: no class names. List one name a line, in id order.")
    return names


class MaskedFiles(FileStream):
    def __init__(self, options: Masks) -> None:
        root = options.path
        names = read_class_list(options.classes) if isinstance(options.classes, Path) else list(options.classes)
        self.listed = len(names)
        # A list may name its void id too. The classes after it keep their ids only if it keeps its place.
        self.classes, ids = options.map_classes(names[:-1] if options.ignore == len(names) - 1 else names)
        if len(self.classes) > IGNORE:
            raise InputError(f"{root}: {len(self.classes)} classes, but a mask holds at most {IGNORE}.")
        self.table = np.full(1 << 16, -1, np.int16)  # -1: an id that nothing explains
        self.table[IGNORE] = IGNORE
        self.table[: len(ids)] = [IGNORE if new is None else new for new in ids]
        if options.ignore is not None:
            self.table[options.ignore] = IGNORE

        images, masks = _by_stem(root, "images", IMAGE_SUFFIXES), _by_stem(root, "masks", _MASK_SUFFIXES)
        excluded = options.excluded(list(images.values()))
        for stem in [stem for stem, file in images.items() if file in excluded]:
            del images[stem]
            masks.pop(stem, None)
        if not images:
            raise InputError(f"{root}: no images are left after exclude.")
        lonely = [f"{root / file}: no mask of the same name in masks/." for s, file in images.items() if s not in masks]
        lonely += [
            f"{root / file}: no image of the same name in images/." for s, file in masks.items() if s not in images
        ]
        if lonely:
            raise InputError(first_few(lonely))
        super().__init__(root, list(images.values()))
        self.masks = [masks[stem] for stem in images]
        self.symmetry = options.symmetry(self.classes, root)
        self._mask_checksums = [file_checksum(root, file) for file in self.masks]
        self._table_digest = digest(ids, options.ignore)
        self.digest = self.content_digest()

    def annotation(self, index: int) -> object:
        return self._table_digest, self._mask_checksums[index]

    def read(self, index: int) -> Sample:
        file, mask_path = self.files[index], self.root / self.masks[index]
        image, mask = read_image(self.root / file), self._read_mask(mask_path)
        if mask.shape != image.shape[:2]:
            sizes = [f"{array.shape[1]}x{array.shape[0]}" for array in (mask, image)]
            raise InputError(f"{mask_path}: the mask is {sizes[0]}, but {file} is {sizes[1]}.")
        return Sample(image, mask=mask, provenance={"source": file})

    def _read_mask(self, path: Path) -> Pixels:
        with opened(path) as image:
            values = np.asarray(image)
        if values.ndim == 3:
            if values.shape[2] > 2 and (values[..., 1:3] != values[..., :1]).any():
                raise InputError(f"{path}: this mask holds colours. Save it with one class id a pixel.")
            values = values[..., 0]
        if values.dtype.kind == "f":
            raise InputError(f"{path}: this mask holds fractions. Save it with one class id a pixel.")
        mask = self.table.take(values != 0 if values.dtype == bool else values, mode="clip")
        if mask.min() < 0:
            raise InputError(
                f"{path}: holds the id {values[mask < 0].min()}, but the class list ends at {self.listed - 1}. "
                "Add the class, or give the source's void id as 'ignore'."
            )
        return mask.astype(np.uint8)


def _by_stem(root: Path, part: str, suffixes: frozenset[str] | tuple[str, ...]) -> dict[str, str]:
    folder = next((entry.name for entry in visible(root) if entry.name.lower() == part and entry.is_dir()), None)
    found: dict[str, str] = {}
    for name in files_under(root / folder, suffixes) if folder else ():
        file = f"{folder}/{name}"
        if (first := found.setdefault(name.rpartition(".")[0], file)) != file:
            raise InputError(f"{root / file}: {first} has the same name, so their pairing is ambiguous.")
    if not found:
        raise InputError(f"{root / part}: no {part} found. Expected images/<name>.jpg and masks/<name>.png.")
    return found
