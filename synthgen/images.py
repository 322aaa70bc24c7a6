"""Image files to upright pixels."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from kornia_rs import io as decoders
from numpy.typing import NDArray

from synthgen.errors import InputError
from synthgen.image_headers import MAX_PIXELS, ORIENTATION, plain_header
from synthgen.sample import Pixels

if TYPE_CHECKING:
    from PIL import Image

_FORMATS = ("PNG", "JPEG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "JPEG2000")
_QUARTER_TURNS = {5: (1, 1), 6: (1, -1), 7: (-1, -1), 8: (-1, 1)}  # the steps through a transposed image

warnings.filterwarnings("ignore", "Image size .* exceeds limit")  # Pillow's; MAX_PIXELS is the limit


def read_image(path: Path | str, mode: str = "RGB", content: bytes | None = None) -> Pixels:
    if content is None:
        with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 (`opened` says why it fails)
            content = file.read()
    if content and mode == "RGB" and (pixels := plain_pixels(content)) is not None:
        return pixels
    with opened(path, content) as image:
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white
            from PIL import Image

            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        elif image.mode == "P":
            image = image.convert("RGBA")
        return np.asarray(image if image.mode == mode else image.convert(mode))


def plain_pixels(content: bytes, as_stored: bool = False) -> NDArray[Any] | None:
    """What Pillow would give, up to five times as fast. None for a file that is unusual or damaged in any way.

    Only of 8-bit RGB, unless grey and 16 bits are wanted `as_stored` too.
    """
    if not (header := plain_header(content)) or not (as_stored or (header.channels, header.bits) == (3, 8)):
        return None
    size, mode = (header.height, header.width), "rgb" if header.channels == 3 else "mono"
    try:
        if header.image_format == "jpg":
            pixels = decoders.decode_image_jpegturbo(content, mode)
        elif header.image_format == "png":
            decode = decoders.decode_image_png_u8 if header.bits == 8 else decoders.decode_image_png_u16
            pixels = decode(content, size, mode)
        else:
            pixels = np.frombuffer(content, np.uint8)[-3 * header.height * header.width :]
    except Exception:  # kornia-rs raises nothing narrower
        return None
    pixels.flags.writeable = False  # copies of a sample share it
    return pixels.reshape((*size, 3) if mode == "rgb" else size)


@contextmanager
def opened(path: Path | str, content: bytes | None = None) -> Iterator["Image.Image"]:
    """The image in the file, or in `content`, decoded and upright. Any failure names the file."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with Image.open(path if content is None else io.BytesIO(content), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.load()
            if image.getexif().get(ORIENTATION, 1) != 1:
                ImageOps.exif_transpose(image, in_place=True)
            yield image
    except Image.DecompressionBombError:
        raise InputError(f"{path}: larger than the limit of {MAX_PIXELS:,} pixels.") from None
    except UnidentifiedImageError:
        raise InputError(f"{path}: corrupt, or not one of {', '.join(_FORMATS)}. Replace or remove it.") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"{path}: cannot read this image ({error}). Replace or remove it.") from None


def resized(image: Pixels, side: int) -> Pixels:
    """To a square."""
    import cv2

    method = cv2.INTER_AREA if min(image.shape[:2]) >= side else cv2.INTER_CUBIC
    return cv2.resize(image, (side, side), interpolation=method)


def turned_like(path: Path | str, array: NDArray[Any], content: bytes | None = None) -> NDArray[Any]:
    """An array over this image's stored pixels, given the quarter turn that its EXIF data asks for, if any."""
    from PIL import Image

    with Image.open(path if content is None else io.BytesIO(content), formats=_FORMATS) as image:
        orientation = image.getexif().get(ORIENTATION)
    if orientation not in _QUARTER_TURNS:
        return array
    rows, columns = _QUARTER_TURNS[orientation]
    return np.ascontiguousarray(array.swapaxes(0, 1)[::rows, ::columns])
