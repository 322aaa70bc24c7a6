"""A folder of sign artwork, as users bring it, to plates."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import resvg_py
from PIL import Image

from synthgen.component import Flips
from synthgen.errors import InputError
from synthgen.files import IMAGE_SUFFIXES, files_under, suffix, visible
from synthgen.generators.signs.options import PDF_ADVICE
from synthgen.generators.signs.plate import Plate, squared
from synthgen.images import read_image
from synthgen.options import validate
from synthgen.sample import Pixels
from synthgen.seeds import digest
from synthgen.sources.bad_files import file_checksum
from synthgen.sources.base import mapped_classes
from synthgen.sources.folders import class_folders
from synthgen.yaml_file import read_yaml

_SUFFIXES = IMAGE_SUFFIXES | {".svg"}
_WORKING_SIDE = 320
_PAPER = 215  # every channel above this is the white of the page, give or take dithering and JPEG


class Artwork:
    def __init__(self, root: Path, wanted: Sequence[str] | None, class_map: Mapping[str, str | None] = {}) -> None:
        self.root, drawings = root, _drawings(root)
        self.known, ids = mapped_classes(class_map, list(drawings), root)
        self.renamed = {own: None if new is None else self.known[new] for own, new in zip(drawings, ids, strict=True)}
        self.files: dict[str, list[str]] = {}
        for own, name in self.renamed.items():
            if name is None or (wanted is not None and name not in wanted):
                continue
            if drawings[own]:
                self.files.setdefault(name, []).extend(drawings[own])
            elif others := visible(root / own):
                raise InputError(f"{others[0].path}: '{own}' has no artwork that synthgen reads. Add an SVG or PNG.")
        if not self.files:
            raise InputError(f"{root}: no artwork for any of the recipe's classes.")
        checksums = {file: file_checksum(root, file) for files in self.files.values() for file in files}
        self.digest = digest(checksums, self.files) if class_map else digest(checksums)

    def flips(self, photographed: Sequence[str] = ()) -> Flips:
        """What signs.yaml in the folder declares, by the folder's own names, for the classes that those become."""
        if not (path := self.root / "signs.yaml").exists():
            return Flips()
        document = read_yaml(path)
        flips = validate(Flips, document.data or {}, (), document.mistakes)
        document.refuse_mistakes()
        assert flips is not None
        renamed = {name: name for name in photographed if name not in self.known} | self.renamed
        own, names = flips.symmetry(list(renamed), path), list(renamed.values())
        return Flips(mirror=_twins(own.horizontal, names), mirror_vertical=_twins(own.vertical, names))

    def plates(self, side: int) -> list[Plate]:
        plates, seen = [], dict[bytes, Plate]()
        for label, files in self.files.items():
            for file in files:
                face = _face(self.root / file)
                plates.append(Plate(squared(face, side), face.shape[1] / face.shape[0], label, file))
                if (twin := seen.setdefault(plates[-1].pixels.tobytes(), plates[-1])).label != label:
                    raise InputError(
                        f"{self.root / file}: the same picture as {twin.origin}, under another class. "
                        "Remove one, or give both one name with class_map."
                    )
        return plates


def _drawings(root: Path) -> dict[str, list[str]]:
    """Each class's files. Where no folder holds any, a file's name is its class."""
    if not (files := files_under(root, _SUFFIXES)) and (books := files_under(root, {".pdf"})):
        raise InputError(f"{root / books[0]}: synthgen does not read PDF. {PDF_ADVICE}")
    if not files or any("/" in file for file in files):
        return class_folders(root, _SUFFIXES)
    drawings: dict[str, list[str]] = {}
    for file in files:
        drawings.setdefault(Path(file).stem, []).append(file)
    return drawings


def _twins(pairs: Mapping[int, int], names: Sequence[str | None]) -> dict[str, str]:
    """Pairs of places in `names`, by name. Merged classes are twins only if all of each flips into the other."""
    results: dict[str | None, set[str | None]] = {name: set() for name in names}
    for place, name in enumerate(names):
        results[name].add(names[pairs[place]] if place in pairs else None)
    return {
        name: twin
        for name, (twin, *others) in results.items()
        if name and twin and not others and results[twin] == {name}
    }


def _face(path: Path) -> Pixels:
    """The sign on white, cut to its outline, which is the alpha channel."""
    rgba = _rasterise(path) if suffix(path.name) == ".svg" else read_image(path, "RGBA")
    alpha = cv2.merge([rgba[..., 3] / np.float32(255)] * 4)
    flat = (rgba * alpha + 255 * (1 - alpha)).round().astype(np.uint8)
    flat[..., 3] = rgba[..., 3]
    scale = _WORKING_SIDE / max(flat.shape[:2])
    size = [max(1, round(scale * length)) for length in flat.shape[1::-1]]
    face = cv2.resize(flat, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC).astype(np.uint8)
    # A GIF's transparency is stray palette entries more often than an outline.
    has_outline = suffix(path.name) != ".gif" and (alpha < 0.5).mean() > 0.005
    ink = face[..., 3] > 127 if has_outline else cv2.medianBlur(face[..., :3].min(axis=2), 3) < _PAPER
    contours = cv2.findContours(ink.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not contours:
        raise InputError(f"{path}: this artwork is blank. Replace or remove it.")
    outline = np.zeros(ink.shape, np.uint8)
    cv2.drawContours(outline, contours, -1, 255, cv2.FILLED)
    hull = cv2.convexHull(np.concatenate(contours))
    if not has_outline or cv2.countNonZero(outline) < 0.3 * cv2.contourArea(hull):
        cv2.fillConvexPoly(outline, hull, 255)
    face[..., 3] = outline
    left, top, width, height = cv2.boundingRect(outline)
    return face[top : top + height, left : left + width]


def _rasterise(path: Path) -> Pixels:
    try:
        fonts_needed = b"text" in path.read_bytes()
        png = resvg_py.svg_to_bytes(
            svg_path=str(path), width=_WORKING_SIDE, height=_WORKING_SIDE, dpi=96, skip_system_fonts=not fonts_needed
        )
    except ValueError as error:
        raise InputError(f"{path}: cannot read this SVG ({error}). Repair it, or export it as PNG.") from None
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"))
