"""One sample while it is being augmented."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from synthgen.augment.outlines import Outline, Reals, moved, objects_of, outlines_of
from synthgen.sample import IGNORE, Instances, Pixels, Sample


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

    @classmethod
    def of(cls, sample: Sample) -> "Draft":
        outlines = [] if sample.objects is None else outlines_of(sample.objects)
        instances = None if sample.objects is None else sample.objects.instances
        return cls(sample, sample.image, sample.label, sample.mask, instances, outlines, sample.augmentations)

    def spare(self) -> Pixels | None:
        """A `dst` for OpenCV: the image itself if it may be overwritten, which saves faulting in fresh memory."""
        return self.image if self.owns_image else None

    def take(self, fresh_image: object) -> None:
        """Makes an image that nothing else refers to the current one."""
        self.image = fresh_image  # type: ignore[assignment]  # OpenCV's stubs lose the dtype
        self.owns_image = True

    def move_masks(self, move: Callable[[Any, int], Any]) -> None:
        """Sends both kinds of mask through `move(pixels, the value for none)`."""
        if self.mask is not None:
            # OpenCV breaks ties between pixels differently for each dtype, and the two masks must stay aligned.
            alike = self.mask if self.instances is None else self.mask.astype(self.instances.dtype)
            self.mask = move(alike, IGNORE).astype(self.mask.dtype, copy=False)
        if self.instances is not None:
            self.instances = move(self.instances, 0)

    def move_outlines(self, matrix: Reals) -> None:
        """Follows a change of geometry, once the image has its new size."""
        self.outlines = moved(self.outlines, matrix, *self.image.shape[:2])

    def finish(self) -> Sample:
        objects = (
            None if self.source.objects is None else objects_of(self.outlines, self.source.objects, self.instances)
        )
        return replace(
            self.source, image=self.image, label=self.label, mask=self.mask, objects=objects, augmentations=self.applied
        )
