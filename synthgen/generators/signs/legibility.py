"""Whether a finished crop still shows its class."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from synthgen.sample import Floats, Pixels

_SIDE = 32
_BLURS = (0.6, 1.4)  # a crop is compared with sharp and with soft plates
_OPPONENT = np.array([[0.45, 0.45, 0.1], [0.2, -0.2, 0], [0.08, 0.08, -0.16]], np.float32)  # brightness counts most
_FAINTEST = 0.6  # grey levels of detail, below which JPEG leaves nothing
_RIVALS = 12
_ALIKE = 0.12  # the drop in correlation at which another class counts for about a third
_WEAKEST_MATCH = 0.58


class Window:
    """The inside of a plate's outline, which is the same in every print style."""

    def __init__(self, face: Pixels) -> None:
        inside = cv2.erode(_small(face)[..., 3], np.ones((3, 3)), borderValue=0) / np.float32(255)
        self.weights = cv2.merge([inside] * 3)
        self.weights_around = cv2.blur(self.weights, (7, 7)) + 1e-3
        self.faintest = _FAINTEST * np.sqrt(inside.sum())

    def detail(self, rgb: Pixels) -> Floats:
        """Local contrast, which slow changes of light leave alone."""
        image = cv2.transform(rgb.astype(np.float32), _OPPONENT)
        around = cv2.blur(image * self.weights, (7, 7)) / self.weights_around
        return ((image - around) * self.weights).ravel()


def _small(image: Pixels) -> Pixels:
    return cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


class Reader:
    """A matched filter. It knows where the plate is, and asks which plate fits the pixels there best."""

    def __init__(self, faces: Sequence[Pixels], windows: Sequence[Window], labels: NDArray[np.int64]) -> None:
        details = np.array([
            [window.detail(cv2.GaussianBlur(face[..., :3], (0, 0), blur)) for blur in _BLURS]
            for face, window in zip(map(_small, faces), windows, strict=True)
        ])  # fmt: skip
        self.templates = details / (np.linalg.norm(details, axis=2, keepdims=True) + 1e-6)
        self.windows, self.labels = windows, labels
        # The plates that each is most easily taken for: a check costs the same however many there are.
        nearest = (-self._likeness()).argsort(axis=1, kind="stable")[:, :_RIVALS]
        self.rivals = [row[labels[row] != label].tolist() for row, label in zip(nearest, labels, strict=True)]
        scale = len(faces[0]) / (2 * _SIDE)
        self.to_plate = np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2], [0, 0, 1]])

    def crowding(self) -> Floats:
        """For each plate, about how many other classes look like it from afar."""
        alike = np.exp((self._likeness() - 1) / _ALIKE)
        return np.sum([alike[:, self.labels == label].max(axis=1) for label in np.unique(self.labels)], axis=0)

    def _likeness(self) -> Floats:
        """The correlation of each plate with each of another class."""
        soft = self.templates[:, -1]
        return np.where(self.labels[:, None] == self.labels, -1, soft @ soft.T)

    def shows(self, crop: Pixels, plate: int, pose: NDArray[np.float64]) -> bool:
        """`pose` takes the plate's pixels to the crop's."""
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        flat = cv2.warpPerspective(
            crop, pose @ self.to_plate, (2 * _SIDE,) * 2, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        detail = self.windows[plate].detail(_small(flat))
        strength = math.sqrt(detail @ detail)

        def match(candidate: int) -> float:
            return max(self.templates[candidate].dot(detail).tolist())

        if strength <= self.windows[plate].faintest or (own := match(plate)) <= _WEAKEST_MATCH * strength:
            return False
        return all(match(rival) <= own for rival in self.rivals[plate])
