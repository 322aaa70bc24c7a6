"""The one reader of mask files: grey, 16-bit, palette and colour."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.errors import InputError
from synthgen.image_headers import MAX_PIXELS
from synthgen.images import opened, plain_pixels, turned_like
from synthgen.sample import IGNORE, Pixels
from synthgen.sources.label_files import read_bytes
from synthgen.sources.legend import Legend
from synthgen.sources.segmentation.runs import Codes, Runs, packed, present

_UNKNOWN = -1
_DEEP_COLOUR = (b"\x10\x02", b"\x10\x04", b"\x10\x06")  # a PNG's bit depth and colour type, at byte 24


class MaskFile(NamedTuple):
    path: Path
    values: Codes  # (height, width), or with three channels if they differ
    palette: Pixels | None
    is_rgb: bool


def read_mask_file(path: Path, content: bytes | None = None) -> MaskFile:
    content = read_bytes(path) if content is None else content
    values, colours = plain_pixels(content, as_stored=True), None
    if values is None and (values := _deep_colours(content)) is None:
        with opened(path, content) as image:
            if image.format == "PNG" and content[24:26] in _DEEP_COLOUR:
                raise ValueError("it is damaged")
            values = np.asarray(image.convert("RGB") if image.mode == "CMYK" else image)
            colours = image.getpalette() if image.mode in ("P", "PA") else None
    if values.dtype.kind == "f":
        raise InputError(f"{path}: this mask holds fractions. Save it with one class id a pixel.")
    is_rgb = values.ndim == 3 and values.shape[2] > 2
    if values.ndim == 3:
        first, *others = cv2.split(values)[: 3 if is_rgb else 1]
        values = first if all(np.array_equal(first, other) for other in others) else cv2.merge([first, *others])
    if values.dtype == bool:
        values = (values != 0).astype(np.uint8)
    return MaskFile(path, values, np.array(colours, np.uint8).reshape(-1, 3) if colours else None, is_rgb)


def _deep_colours(content: bytes) -> Codes | None:
    """Those of a sound 16-bit PNG that is not plain, such as one with alpha. Pillow keeps only the high bytes."""
    is_deep = content.startswith(b"\x89PNG") and content[24:26] in _DEEP_COLOUR
    if not is_deep or int.from_bytes(content[16:20]) * int.from_bytes(content[20:24]) > MAX_PIXELS:
        return None
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)


def fitted(mask: MaskFile, image: Path, shape: tuple[int, ...], content: bytes | None = None) -> MaskFile:
    """The mask over the upright image. One that fits only the stored pixels is turned as they are."""
    if (size := mask.values.shape[:2]) == shape[:2]:
        return mask
    if (turned := turned_like(image, mask.values, content)).shape[:2] != shape[:2]:
        raise InputError(f"{mask.path}: the mask is {size[1]}x{size[0]}, but {image.name} is {shape[1]}x{shape[0]}.")
    return mask._replace(values=turned)


class MaskReader:
    """A mask file to a stream's class ids."""

    def __init__(self, legend: Legend, ids: Mapping[str, int | None]) -> None:
        def new(name: str | None) -> int:
            return IGNORE if name is None or (number := ids[name]) is None else number

        self.legend, by_id = legend, {code: new(name) for code, name in legend.ids.items() if code < 1 << 16}
        self._by_id = np.full((1 << 16) + 1, _UNKNOWN, np.int16)  # the last entry takes all that is out of range
        self._by_id[list(by_id)] = list(by_id.values())
        by_colour = {int(packed(np.array(colour))): new(name) for colour, name in legend.colours.items()}
        self._colours = np.array([*sorted(by_colour), 1 << 62])
        self._by_colour = np.array([by_colour.get(colour, _UNKNOWN) for colour in self._colours.tolist()], np.int16)

    def __call__(self, file: MaskFile) -> Pixels:
        values = file.values
        runs = None if values.ndim == 2 and values.dtype == np.uint8 else Runs(values)  # bytes are quick to look up
        for mask in self._readings(file._replace(values=runs.of(values)[None]) if runs else file):
            if mask.min() != _UNKNOWN:
                return runs.spread(mask[0].astype(np.uint8)) if runs else mask.astype(np.uint8)
        raise InputError(f"{file.path}: {self._fault(file)}")

    def _readings(self, file: MaskFile) -> Iterator[Codes]:
        """The likeliest first."""
        values = file.values
        if values.ndim == 3:
            yield self._of_colours(values)
            if self.legend.is_in_red:
                yield self._of_ids(values[..., 0])
            return
        if file.palette is not None:
            yield from (cv2.LUT(values, table) for table in self._palette_tables(values, file.palette))
        ways: list[Callable[[Codes], Codes]] = [self._of_ids]
        if file.palette is None and self.legend.colours:  # all of its colours may happen to be greys
            are_colours = file.is_rgb or all(len(set(colour)) == 1 for colour in self.legend.colours)
            ways.insert(0 if are_colours else 1, lambda greys: self._of_colours(np.dstack([greys] * 3)))
        yield from (way(values) for way in ways)

    def _palette_tables(self, indices: Codes, palette: Pixels) -> Iterator[Codes]:
        """Editors and optimisers reorder a palette, so what it shows comes before its indices."""
        if len(palette) > 1 and (palette == palette[0]).all():  # it was never filled in
            return
        is_grey = bool((palette == palette[:, :1]).all())
        palette = np.pad(palette, ((0, 256 - len(palette)), (0, 0)))
        if is_grey and not set(palette[present(indices), 0].tolist()) <= {0, 255}:  # black and white is 0 and 1
            yield self._by_id[palette[:, 0]]
        if self.legend.colours:
            table, own = self._of_colours(palette), self._by_id[:256]
            # Where several classes share a colour, only the index tells them apart.
            yield np.where(self._is_own_colour(palette), own, table)

    def _is_own_colour(self, palette: Pixels) -> NDArray[np.bool_]:
        shared = self.legend.shared_colours
        return np.array([shared.get(index) == tuple(colour) for index, colour in enumerate(palette.tolist())])

    def _of_ids(self, values: Codes) -> Codes:
        if values.dtype == np.uint8:
            return cv2.LUT(values, self._by_id[:256])
        return self._by_id[np.clip(values.astype(np.int64), -1, 1 << 16)]

    def _of_colours(self, colours: Codes) -> Codes:
        places = np.searchsorted(self._colours[:-1], codes := packed(colours))
        return np.where(self._colours[places] == codes, self._by_colour[places], np.int16(_UNKNOWN))

    def _fault(self, file: MaskFile) -> str:
        if file.values.ndim == 3 and not self.legend.is_in_red:
            if not self.legend.colours:
                return "this mask holds colours. Give each class's colour under 'classes', or save one id a pixel."
            row, column = np.argwhere(self._of_colours(file.values) == _UNKNOWN)[0]
            return f"holds the colour {file.values[row, column].tolist()} at x={column}, y={row}, which no class has."
        values = file.values if file.values.ndim == 2 else file.values[..., 0]
        last = max((code for code, name in self.legend.ids.items() if name is not None), default=0)
        first = values[self._of_ids(values) == _UNKNOWN].min()
        why = f"but the class list ends at {last}" if first > last else "which no class has"
        advice = f"Add the class, or if it is void, give 'ignore: {first}' (in a starter recipe, --set ignore={first})."
        return f"holds the id {first}, {why}. {advice}"
