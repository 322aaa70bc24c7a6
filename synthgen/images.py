"""Image files to pixels, and back."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from synthgen.encoding import encode_image, encode_map
from synthgen.errors import InputError
from synthgen.files import IMAGE_SUFFIXES as IMAGE_SUFFIXES
from synthgen.sample import Pixels

MAX_PIXELS = 120_000_000
_FORMATS = ("PNG", "JPEG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "JPEG2000")
_QUARTER_TURNS = {5: (1, 1), 6: (1, -1), 7: (-1, -1), 8: (-1, 1)}  # the steps through a transposed image

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS is the limit


@contextmanager
def opened(path: Path | str, content: bytes | None = None) -> Iterator[Image.Image]:
    """The image in the file, or in `content`, decoded and upright. Any failure names the file."""
    try:
        with Image.open(path if content is None else io.BytesIO(content), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.load()
            if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
                ImageOps.exif_transpose(image, in_place=True)
            yield image
    except Image.DecompressionBombError:
        raise InputError(f"{path}: larger than the limit of {MAX_PIXELS:,} pixels.") from None
    except UnidentifiedImageError:
        raise InputError(f"{path}: corrupt, or not one of {', '.join(_FORMATS)}. Replace or remove it.") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"{path}: cannot read this image ({error}). Replace or remove it.") from None


def read_image(path: Path | str, mode: str = "RGB", content: bytes | None = None) -> Pixels:
    with opened(path, content) as image:
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        elif image.mode == "P":
            image = image.convert("RGBA")
        return np.asarray(image if image.mode == mode else image.convert(mode))


def encoded(pixels: Pixels, image_format: str) -> bytes:
    """As "png", or as "jpg" that loses as little as JPEG can."""
    return encode_map(pixels) if pixels.ndim == 2 else encode_image(pixels, image_format)


def resized(image: Pixels, side: int) -> Pixels:
    """To a square."""
    import cv2

    method = cv2.INTER_AREA if min(image.shape[:2]) >= side else cv2.INTER_CUBIC
    return cv2.resize(image, (side, side), interpolation=method)


def turned_like(path: Path | str, array: NDArray[Any], content: bytes | None = None) -> NDArray[Any]:
    """An array over this image's stored pixels, given the quarter turn that its EXIF data asks for, if any."""
    with Image.open(path if content is None else io.BytesIO(content), formats=_FORMATS) as image:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    if orientation not in _QUARTER_TURNS:
        return array
    rows, columns = _QUARTER_TURNS[orientation]
    return np.ascontiguousarray(array.swapaxes(0, 1)[::rows, ::columns])
