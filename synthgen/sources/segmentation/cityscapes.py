"""format: cityscapes, kitti_masks and gta5, which all use Cityscapes' labelIds."""

import re
from pathlib import Path

from pydantic import StrictBool

from synthgen.errors import InputError
from synthgen.sources.base import Proposal
from synthgen.sources.legend import Legend
from synthgen.sources.segmentation.base import Segmented, WithInstances, peek
from synthgen.sources.segmentation.known import ALL_LABEL_IDS, LABEL_IDS, TRAIN_IDS
from synthgen.sources.segmentation.layouts import Layout, Named, folders_of, images_in, masks_in, required

_IMAGES = ("leftImg8bit", "imgsFine/leftImg8bit")
_LAST_BORDER_ID, _ROAD_ID = 3, 7


class _LabelIds(Segmented):
    all_classes: StrictBool = False
    """Whether to keep all 34 classes of Cityscapes. By default, those outside its benchmark's 19 become 255."""

    @property
    def legend(self) -> Legend:
        return ALL_LABEL_IDS if self.all_classes else LABEL_IDS


class Cityscapes(_LabelIds, WithInstances):
    """leftImg8bit/<split>/<city>/ and gtFine/<split>/<city>/."""

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        if not folders_of(folder, ["gtFine", "gtCoarse"]):
            return None
        return Proposal({"read": ["masks", "instances"]} if _truth(folder).get("instanceIds") else {}, 3)

    def layout(self) -> Layout:
        root, truth = self.path, _truth(self.path)
        images = [(re.sub("_leftImg8bit$", "", key), file) for key, file in images_in(root, *_IMAGES)]
        if _withholds_test_labels(root, truth.get("labelIds") or truth.get("instanceIds", ())):
            truth = {kind: [n for n in named if not n[0].startswith("test/")] for kind, named in truth.items()}
        ids, instances = truth.get("labelIds", ()), truth.get("instanceIds", ())
        if "objects" in self.labels or (instances and not ids):
            required(instances, root, "*_instanceIds.png", "gtFine")
            return Layout(self.legend, images, instances=instances, stride=1000)
        if ids or "labelTrainIds" not in truth:
            return Layout(self.legend, images, required(ids or truth.get("color", ()), root, "masks", "gtFine"))
        if self.all_classes:
            raise InputError(f"{root}: all_classes needs *_labelIds.png, but there are only trainIds.")
        return Layout(TRAIN_IDS, images, truth["labelTrainIds"])


def _truth(root: Path) -> dict[str, Named]:
    """The masks by kind. A coarse one stands in where there is no fine one."""
    kinds: dict[str, dict[str, str]] = {}
    for key, file in (*masks_in(root, "gtCoarse"), *masks_in(root, "gtFine")):
        if match := re.fullmatch(r"(.+)_gt(?:Fine|Coarse)_(\w+)", key):
            kinds.setdefault(match[2], {})[match[1]] = file
    return {kind: list(files.items()) for kind, files in kinds.items()}


def _withholds_test_labels(root: Path, masks: Named) -> bool:
    """The public test masks mark only the car's bonnet and the image's border."""
    firsts = [peek(root / file) for file in [file for key, file in masks if key.startswith("test/")][:3]]
    return bool(firsts) and all(mask and mask.values.max() <= _LAST_BORDER_ID for mask in firsts)


class KittiMasks(_LabelIds, WithInstances):
    """KITTI's segmentation benchmark: training/image_2, with training/semantic and training/instance."""

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        if not folders_of(folder, ["image_2"]) or not folders_of(folder, ["semantic", "semantic_rgb", "instance"]):
            return None
        return Proposal({"read": ["masks", "instances"]} if folders_of(folder, ["instance"]) else {}, 3)

    def layout(self) -> Layout:
        root = self.path
        images, masks = images_in(root, "image_2"), masks_in(root, "semantic", "semantic_rgb")
        if masks and "objects" not in self.labels:
            return Layout(self.legend, images, masks)
        instances = required(masks_in(root, "instance"), root, "instance masks", "training/instance")
        return Layout(self.legend, images, masks, instances, stride=256)


class Gta5(_LabelIds):
    """Playing for Data: images/00001.png and labels/00001.png, with its splits if split.mat lies beside them."""

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        labels = masks_in(folder, "labels") if folders_of(folder, ["images"]) else ()
        mask = peek(folder / labels[0][1]) if labels else None
        if mask is None or mask.palette is None or len(mask.palette) <= _ROAD_ID:
            return None
        return Proposal(certainty=3) if tuple(mask.palette[_ROAD_ID]) == LABEL_IDS.shared_colours[_ROAD_ID] else None

    def layout(self) -> Layout:
        root = self.path
        # Training scripts write 00001_labelTrainIds.png beside the originals.
        masks = [(key, file) for key, file in masks_in(root, "labels") if not key.endswith("TrainIds")]
        layers = images_in(root, "images"), required(masks, root, "masks", "labels")
        splits = _official_splits(root / "split.mat")
        images, masks = ([(splits.get(key.lstrip("/0"), "") + key, file) for key, file in named] for named in layers)
        return Layout(self.legend, images, masks)


def _official_splits(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    from concurrent.futures import ProcessPoolExecutor

    from scipy.io import loadmat

    try:
        with ProcessPoolExecutor(1) as pool:  # some damage ends scipy's process
            lists = pool.submit(loadmat, path).result()
        return {str(int(frame)): split for split in ("train", "val", "test") for frame in lists[f"{split}Ids"].flat}
    except Exception:  # and other damage raises anything
        raise InputError(f"{path}: expected GTA5's lists trainIds, valIds and testIds.") from None
