"""format: synthia."""

from pathlib import Path

from synthgen.sources.base import Proposal
from synthgen.sources.legend import legend_file, read_legend
from synthgen.sources.segmentation.base import Segmented
from synthgen.sources.segmentation.known import SYNTHIA_CITYSCAPES, SYNTHIA_SEQUENCES, SYNTHIA_SF
from synthgen.sources.segmentation.layouts import Layout, folders_of, images_in, masks_in, required

_IMAGES, _MASKS = ("RGB", "RGBLeft"), ("GT/LABELS", "GT/COLOR", "GT", "GTLeft", "SemSeg")


class Synthia(Segmented):
    """RAND-CITYSCAPES, RAND, or one sequence of SEQS, SF or AL: RGB/ with GT/ or SemSeg/, or RGBLeft/ with GTLeft/."""

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        return Proposal(certainty=3) if folders_of(folder, _IMAGES) and folders_of(folder, _MASKS) else None

    def layout(self) -> Layout:
        root = self.path
        images, masks = images_in(root, *_IMAGES), required(masks_in(root, *_MASKS), root, "masks", "GT")
        first = masks[0][1].lower()
        if file := legend_file(root):
            legend = read_legend(file)
        elif first.startswith("gtleft/"):
            legend = SYNTHIA_SF
        else:  # a sequence has a folder for each camera, and gives id 12 another meaning
            is_random = first.startswith("gt/labels/") and "/stereo_" not in first
            legend = SYNTHIA_CITYSCAPES if is_random else SYNTHIA_SEQUENCES
        return Layout(legend, images, masks)
