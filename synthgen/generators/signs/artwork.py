"""A folder of sign artwork, as users bring it, to plates."""

import io
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import resvg_py
from PIL import Image

from synthgen.component import Flips
from synthgen.errors import InputError
from synthgen.files import checksum, suffix, visible
from synthgen.generators.signs.plate import Plate, squared
from synthgen.images import IMAGE_SUFFIXES, read_image
from synthgen.options import validate
from synthgen.sample import Pixels
from synthgen.seeds import digest
from synthgen.sources.folders import class_folders
from synthgen.yaml_file import read_yaml

_WORKING_SIDE = 320
_PAPER = 215  # every channel above this is the white of the page, give or take dithering and JPEG


class Artwork:
    def __init__(self, root: Path, wanted: Sequence[str] | None) -> None:
        self.root = root
        folders = class_folders(root, IMAGE_SUFFIXES | {".svg"})
        for name, files in folders.items():
            if not files and (wanted is None or name in wanted) and (others := visible(root / name)):
                raise InputError(f"{others[0].path}: '{name}' has no artwork that synthgen reads. Add an SVG or PNG.")
        self.known = list(folders)
        self.files = {name: files for name, files in folders.items() if files and (wanted is None or name in wanted)}
        if not self.files:
            raise InputError(f"{root}: no artwork for any of the recipe's classes.")
        self.digest = digest({file: checksum(root / file) for files in self.files.values() for file in files})

    def flips(self) -> Flips:
        """What signs.yaml in the folder declares."""
        if not (path := self.root / "signs.yaml").exists():
            return Flips()
        document = read_yaml(path)
        flips = validate(Flips, document.data or {}, (), document.mistakes)
        document.refuse_mistakes()
        assert flips is not None
        return flips

    def plates(self, side: int) -> list[Plate]:
        plates, seen = [], dict[bytes, Plate]()
        for label, files in self.files.items():
            for file in files:
                face = _face(self.root / file)
                plates.append(Plate(squared(face, side), face.shape[1] / face.shape[0], label, file))
                if (twin := seen.setdefault(plates[-1].pixels.tobytes(), plates[-1])).label != label:
                    raise InputError(f"{self.root / file}: the same picture as {twin.origin}, under another class.")
        return plates


def _face(path: Path) -> Pixels:
    """The sign on white, cut to its outline, which is the alpha channel."""
    rgba = _rasterise(path) if suffix(path.name) == ".svg" else read_image(path, "RGBA")
    alpha = rgba[..., 3:] / np.float32(255)
    flat = np.dstack([(rgba[..., :3] * alpha + 255 * (1 - alpha)).round().astype(np.uint8), rgba[..., 3]])
    scale = _WORKING_SIDE / max(flat.shape[:2])
    size = [max(1, round(scale * length)) for length in flat.shape[1::-1]]
    face = cv2.resize(flat, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC).astype(np.uint8)
    # A GIF's transparency is stray palette entries more often than an outline.
    has_outline = suffix(path.name) != ".gif" and (alpha < 0.5).mean() > 0.005
    ink = face[..., 3] > 127 if has_outline else cv2.medianBlur(face[..., :3].min(axis=2), 3) < _PAPER
    contours = cv2.findContours(ink.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not contours:
        raise InputError(f"{path}: this artwork is blank.")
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
        raise InputError(f"{path}: cannot read this SVG ({error}).") from None
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"))
