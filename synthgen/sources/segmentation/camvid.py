"""format: camvid."""

import re
from pathlib import Path

from synthgen.files import IMAGE_SUFFIXES
from synthgen.sources.base import Proposal
from synthgen.sources.label_files import lines_of
from synthgen.sources.layout import plain, split_named, subfolders
from synthgen.sources.legend import legend_file, read_legend
from synthgen.sources.segmentation.base import Segmented, peek
from synthgen.sources.segmentation.known import CAMVID_COLOURS, CAMVID_IDS
from synthgen.sources.segmentation.layouts import Layout, Named, folders_of, images_in, masks_in, named_in, required

_STILLS, _LABELLED = "701_StillsRaw_full", "LabeledApproved_full"


class CamVid(Segmented):
    """SegNet's train/ and trainannot/, train/ and train_labels/, or the original 701_StillsRaw_full/."""

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        if folders_of(folder, [_LABELLED]):
            return Proposal(certainty=3)
        masks = named_in(folder, _mask_folders(folder)) or masks_in(folder, "labels")
        is_camvid = masks and re.search(r"/(0001TP|0006R0|0016E5|Seq05VD)_\w+", masks[0][0])
        return Proposal(certainty=3) if is_camvid or (_mask_folders(folder) and masks and legend_file(folder)) else None

    def layout(self) -> Layout:
        root = self.path
        if folders := _mask_folders(root):
            splits = {name: split for name in subfolders(root).values() if (split := split_named(name))}
            images = required(named_in(root, dict(splits), IMAGE_SUFFIXES), root, "images", "train")
            masks = required(named_in(root, folders), root, "masks", "trainannot")
        else:
            masks = required(masks_in(root, _LABELLED, "labels"), root, "masks", f"trainannot/ or {_LABELLED}")
            images, masks = _with_listed_splits(root, images_in(root, _STILLS, "images"), masks)
        first = next(filter(None, (peek(root / file) for _, file in masks)), None)
        has_colours = first is not None and (first.values.ndim == 3 or (first.is_rgb and first.values.max() > 11))
        if file := legend_file(root):
            legend = read_legend(file)
            if has_colours or first is None or first.palette is not None or not legend.colours:
                return Layout(legend.without(["Void", "void"]), images, masks)
        return Layout(CAMVID_COLOURS if has_colours else CAMVID_IDS, images, masks)


def _mask_folders(root: Path) -> dict[str, str | None]:
    named = ((name, re.fullmatch(r"([a-z]+?)_?(?:annot|labels)", lower)) for lower, name in subfolders(root).items())
    return {name: split for name, match in named if match and (split := split_named(match[1]))}


def _with_listed_splits(root: Path, *layers: Named) -> list[Named]:
    """By train.txt, val.txt and test.txt, whose lines start with an image."""
    lists = {path: split for path in sorted(root.glob("*.txt")) if (split := split_named(path.stem))}
    firsts = ((line.split()[0], split) for path, split in lists.items() for _, line in lines_of(path))
    splits = {f"/{Path(plain(first)).stem}": split for first, split in firsts}
    return [[(splits.get(key.removesuffix("_L"), "") + key, file) for key, file in named] for named in layers]
