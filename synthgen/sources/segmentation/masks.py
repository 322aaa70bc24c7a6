"""format: masks. Images, their masks of class ids or colours, and perhaps their instance masks."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from synthgen.errors import InputError
from synthgen.sample import IGNORE
from synthgen.sources.base import Proposal
from synthgen.sources.choices import Classes, Code, chosen_legend
from synthgen.sources.layout import split_named, subfolders
from synthgen.sources.legend import Colour, Legend, legend_file, read_legend
from synthgen.sources.segmentation.base import WithInstances, peek
from synthgen.sources.segmentation.layouts import Layout, Named, folders_of, images_in, masks_in, required

_IMAGES, _MASKS, _INSTANCES = ("images", "imgs", "img_dir"), ("masks", "labels", "annotations", "ann_dir"), "instances"


class Masks(WithInstances):
    """<path>/images/<name>.*, with <path>/masks/<name>.png, <path>/instances/<name>.png or both."""

    classes: Classes | None = None
    """The class names in id order, each name's id or colour, or a file of them. By default, its classes.txt."""
    ignore: Code | None = None
    """The id or colour that means void in these masks. It becomes 255."""

    @property
    def has_own_splits(self) -> bool:
        if (root := self.local_folder) is None:
            return True
        folders = folders_of(root, _IMAGES)
        return len(folders) > 1 or any(split_named(name) for top in folders for name in subfolders(root / top))

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        if not folders_of(folder, _IMAGES):
            return None
        masks, instances = masks_in(folder, *_MASKS), masks_in(folder, _INSTANCES)
        if not masks:
            return Proposal({"read": ["instances"]}) if instances else None
        return Proposal({**({"read": ["masks", "instances"]} if instances else {}), **_proposed_classes(folder, masks)})

    def layout(self) -> Layout:
        root, legend = self.path, chosen_legend(self.classes, self.path)
        images, masks, instances = images_in(root, *_IMAGES), masks_in(root, *_MASKS), masks_in(root, _INSTANCES)
        instances = required(instances, root, "instance masks", _INSTANCES) if "objects" in self.labels else ()
        if not masks and "mask" not in self.labels:
            if legend and len(legend.names) > 1:
                raise InputError(f"{root}: without masks/, all instances have one class. Name it: 'classes: [NAME]'.")
            return Layout(legend or Legend.listing(["object"]), images, (), instances, void=self.ignore)
        required(masks, root, "masks in PNG or another lossless format", _MASKS[0])
        if legend is None:
            raise InputError(f"{root}: it has no classes.txt. Give the source 'classes', as a list or a file.")
        return Layout(legend.ignoring(self.ignore), images, masks, instances)


def _proposed_classes(folder: Path, masks: Named) -> dict[str, Any]:
    """A class list in the folder or beside it, or else a class for each id or colour that the masks hold."""
    from synthgen.sources.segmentation.runs import present, unpacked

    layers = (mask.values for _, file in masks if (mask := peek(folder / file)))
    if file := legend_file(folder) or legend_file(folder.parent):
        options: dict[str, Any] = {} if file.parent == folder else {"classes": file}
        with suppress(InputError):  # `open` reports it
            past_end = len((legend := read_legend(file)).names)
            shown = (present(layer) for layer in layers if layer.ndim == 2)
            if not legend.colours and past_end not in legend.ids and any(past_end in ids for ids in shown):
                options["ignore"] = past_end
        return options
    ids: set[int] = set()
    colours: set[Colour] = set()
    for layer in layers:  # what no recipe can name is left for reading to report
        if layer.ndim == 2:
            ids.update(code for code in present(layer) if 0 <= code < 1 << 16)
        elif len(colours) <= IGNORE and layer.itemsize == 1:
            colours.update(map(unpacked, present(layer)))
    if colours:
        everything = sorted(colours | {(grey, grey, grey) for grey in ids if grey < 256})
        return {"classes": {"_".join(map(str, colour)): list(colour) for colour in everything}}
    if ids == {0, IGNORE}:
        return {"classes": {"background": 0, "object": IGNORE}}
    return {"classes": {str(code): code for code in sorted(ids - {IGNORE}) or [0]}}
