"""One sample while it is being augmented."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from synthgen.augment.outlines import Outline, Reals, moved, objects_of, outlines_of
from synthgen.lidar import is_mirror, mirrored_boxes, seen_through
from synthgen.sample import IGNORE, Floats, Instances, Pixels, Sample


class UnfitImageError(Exception):
    """An operation's arguments do not suit an image. The augmenter adds the operation's name."""


@dataclass(slots=True)
class Draft:
    source: Sample
    image: Pixels
    label: int | None
    mask: Pixels | None
    instances: Instances | None
    outlines: list[Outline]
    applied: tuple[str, ...]
    owns_image: bool = False  # false while the image is the caller's, or shared with other copies
    soiling: Pixels | None = None
    depth: Floats | None = None
    view: Reals | None = None  # with LiDAR: how the image has moved so far
    on_device: Any = None  # between kornia's operations: the current pixels as a tensor, while `image` lags behind

    @classmethod
    def of(cls, sample: Sample) -> "Draft":
        outlines = [] if sample.objects is None else outlines_of(sample.objects)
        instances = None if sample.objects is None else sample.objects.instances
        image = np.ascontiguousarray(sample.image)  # a network's output may still be plane by plane
        draft = cls(sample, image, sample.label, sample.mask, instances, outlines, sample.augmentations)
        draft.soiling, draft.depth = sample.soiling, sample.depth
        draft.view = None if sample.lidar is None else np.eye(3)
        return draft

    def has_geometry(self) -> bool:
        """Whether anything needs `move_geometry`."""
        return bool(self.outlines) or self.view is not None

    def masks(self) -> tuple[Any, ...]:
        return self.mask, self.instances, self.soiling, self.depth

    def spare(self) -> Pixels | None:
        """A `dst` for OpenCV: the image itself if it may be overwritten, which saves faulting in fresh memory."""
        return self.image if self.owns_image else None

    def own_image(self) -> Pixels:
        """The image, to be changed in place."""
        if not self.owns_image:
            self.take(self.image.copy())
        return self.image

    def take(self, fresh_image: object) -> None:
        """Makes an image that nothing else refers to the current one."""
        self.image = fresh_image  # type: ignore[assignment]  # OpenCV's stubs lose the dtype
        self.owns_image = True

    def fetch(self) -> None:
        """Brings the pixels back from kornia's device."""
        if self.on_device is not None:
            self.take(self.on_device.cpu().numpy())
            self.on_device = None

    def move_masks(self, move: Callable[[Any, int], Any]) -> None:
        """Sends everything that has a value for each pixel through `move(pixels, the value for none)`."""
        if self.mask is not None:
            self.mask = self._moved_alike(self.mask, move, IGNORE)
        if self.soiling is not None:
            self.soiling = self._moved_alike(self.soiling, move, 0)
        if self.depth is not None:
            self.depth = move(self.depth, 0)
        if self.instances is not None:
            self.instances = move(self.instances, 0)

    def _moved_alike(self, mask: Pixels, move: Callable[[Any, int], Any], none: int) -> Pixels:
        # OpenCV breaks ties between pixels differently for each dtype, and the masks must stay aligned.
        alike = mask if self.instances is None else mask.astype(self.instances.dtype)
        return move(alike, none).astype(mask.dtype, copy=False)

    def move_geometry(self, matrix: Reals) -> None:
        """Follows a change of geometry, once the image has its new size."""
        self.outlines = moved(self.outlines, matrix, *self.image.shape[:2])
        if self.view is not None:
            self.view = matrix @ self.view

    def finish(self) -> Sample:
        sample, outlines = replace(self.source), self.outlines
        sample.image, sample.label, sample.augmentations = self.image, self.label, self.applied
        sample.mask, sample.soiling, sample.depth = self.mask, self.soiling, self.depth
        if sample.lidar is not None and self.view is not None:
            sample.lidar = seen_through(sample.lidar, self.view)
            outlines = [replace(outline, is_turned=False) for outline in outlines]  # the calibration has followed
            if sample.objects is not None and is_mirror(self.view):
                sample.objects = mirrored_boxes(sample.objects)
        if sample.objects is not None:
            sample.objects = objects_of(outlines, sample.objects, self.instances)
        return sample


def once_for_copies(drafts: list[Draft], change_pixels: Callable[[Draft], None]) -> None:
    """For a change that draws nothing: copies that still share their pixels go on sharing them."""
    copies: dict[tuple[int, ...], list[Draft]] = {}
    for draft in drafts:
        copies.setdefault((id(draft.image), *map(id, draft.masks())), []).append(draft)
    for first, *others in copies.values():
        change_pixels(first)
        for draft in others:
            draft.image, draft.owns_image, first.owns_image = first.image, False, False
            draft.mask, draft.instances, draft.soiling, draft.depth = first.masks()
