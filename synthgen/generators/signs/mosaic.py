"""A sensor sees one colour a pixel. Guessing the other two leaves fringes and jagged edges on far signs."""

import cv2
import numpy as np

from synthgen.sample import Pixels

_MARGIN = 4
_ZERO = 256  # of colour differences, which OpenCV interpolates only as unsigned numbers


def through_mosaic(image: Pixels, camera: float) -> Pixels:
    """`camera`, from 0 to 1, picks one of three usual ways to guess."""
    raw = image[..., 1].copy()
    raw[::2, ::2], raw[1::2, 1::2] = image[::2, ::2, 0], image[1::2, 1::2, 2]
    raw = cv2.copyMakeBorder(raw, *[_MARGIN] * 4, cv2.BORDER_REFLECT_101)
    if camera < 0.85:
        guess = _along_edges(raw)
    else:
        guess = cv2.cvtColor(raw, cv2.COLOR_BayerRGGB2RGB_VNG if camera < 0.95 else cv2.COLOR_BayerRGGB2RGB)
    return guess[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]


def _along_edges(raw: Pixels) -> Pixels:
    """Laroche and Prescott's way: green along the smoother axis, then red and blue as differences from green."""
    values = raw.astype(np.int16)
    centre = values[2:-2, 2:-2]
    rough_across = np.abs(2 * centre - values[2:-2, :-4] - values[2:-2, 4:])
    rough_down = np.abs(2 * centre - values[:-4, 2:-2] - values[4:, 2:-2])
    across, down = values[2:-2, 1:-3] + values[2:-2, 3:-1], values[1:-3, 2:-2] + values[3:-1, 2:-2]
    guessed = (across + down + np.sign(rough_down - rough_across) * (across - down) + 2) >> 2
    green = values.copy()
    green[2:-2:2, 2:-2:2], green[3:-2:2, 3:-2:2] = guessed[::2, ::2], guessed[1::2, 1::2]
    differences = cv2.cvtColor((values - green + _ZERO).view(np.uint16), cv2.COLOR_BayerRGGB2RGB)
    return cv2.add(differences.view(np.int16), cv2.merge([green - _ZERO] * 3), dtype=cv2.CV_8U)
