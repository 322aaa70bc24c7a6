"""--to yolo: Ultralytics' images/<split>/, labels/<split>/ and data.yaml."""

from collections.abc import Iterator

import yaml

from synthgen.errors import InputError
from synthgen.export.samples import BOXES, Labelled
from synthgen.export.writer import Writer, lines

# Keys of data.yaml that are not splits, and the folder by whose name trainers find the labels.
_RESERVED = {"path", "names", "nc", "download", "channels", "kpt_shape", "flip_idx", "images"}
_CROWDS = "Crowd regions left out, and so background, since YOLO would train each as one object"
_ONLY_CROWDS = "Images left out that have only crowd regions, since an empty label file would call them background"


class Yolo(Writer):
    needs, attributes = (BOXES,), ("crowd",)

    def write(self, split: str, samples: Iterator[Labelled]) -> None:
        if split in _RESERVED:
            raise InputError(f"YOLO gives the name '{split}' another meaning. Rename that split in the recipe.")
        for sample in samples:
            width, height = sample.size
            labels, crowds = sample.objects.labels.tolist(), sample.objects.attribute("crowd")
            rows = [
                f"{label} {(x0 + x1) / 2 / width:.8f} {(y0 + y1) / 2 / height:.8f} "
                f"{(x1 - x0) / width:.8f} {(y1 - y0) / height:.8f}"
                for (x0, y0, x1, y1), label, crowd in zip(sample.boxes, labels, crowds, strict=True)
                if not crowd
            ]
            self.counts[_CROWDS] += len(sample.boxes) - len(rows)
            if sample.boxes and not rows:
                self.counts[_ONLY_CROWDS] += 1
                self.left_out[split] += 1
                continue
            self.draft.write(f"images/{split}/{sample.file}", sample.image)
            self.draft.write(f"labels/{split}/{sample.key}.txt", lines(rows))
        if self.left_out[split] == self.splits[split].size:
            raise InputError(
                f"The split {split} has only crowd regions, which YOLO cannot hold. "
                "Use --to coco, or choose other splits with --split."
            )

    def finish(self) -> None:
        folders = {split: f"images/{split}" for split in self.splits}
        if "val" not in folders and (other := next((n for n in ("valid", "validation") if n in folders), None)):
            folders["val"] = folders.pop(other)
        if "val" not in folders:
            outcome = "validates on test" if "test" in folders else "needs one to train"
            self.notes.append(f"There is no val split, and Ultralytics {outcome}.")
        # Ultralytics wants both keys. Without `path`, it looks beside this file.
        head = yaml.safe_dump({"train": None, "val": None} | folders | {"nc": len(self.classes)}, sort_keys=False)
        # Always quoted: YAML 1.1 and 1.2 disagree on which plain words are numbers.
        names = [yaml.safe_dump(name, default_style='"', allow_unicode=True, width=1 << 30) for name in self.classes]
        self.draft.write("data.yaml", head + "names:\n" + "".join(f"  {id_}: {n}" for id_, n in enumerate(names)))
