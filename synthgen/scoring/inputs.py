"""A split's labels beside a user's predictions, by sensor fault."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from synthgen.component import Progress
from synthgen.errors import InputError
from synthgen.files import files_under
from synthgen.generators.faults.options import CLEAN, NO_FAULT, VARIANTS
from synthgen.lidar import boxes_3d
from synthgen.scoring.boxes import Frame
from synthgen.scoring.precision import DONT_CARE
from synthgen.sources.label_files import rows_of
from synthgen.sources.objects.kitti import parse_row
from synthgen.store.dataset import StoredSplit
from synthgen.store.objects import objects_from
from synthgen.wording import some

Case = tuple[str, str]  # a fault and its variant


def read_cases(
    records: StoredSplit, names: Sequence[str], folder: Path, progress: Progress
) -> dict[Case, list[tuple[Frame, Frame]]]:
    """The labels and the predictions of each frame. `names` are the dataset's classes as a prediction spells them."""
    files, cases, missing = _prediction_files(folder), defaultdict(list), []
    with progress("Reading predictions", len(records)) as advance:
        for position, (record, facts) in enumerate(records.facts()):
            try:
                case, truth = _labelled(facts, names)
            except (LookupError, TypeError, ValueError, OverflowError) as error:
                if isinstance(facts, dict) and "boxes" not in facts:
                    raise InputError(f"{record.shard}: its samples have no boxes. Choose another --split.") from None
                raise record.damaged(error) from None
            if file := files.pop(record.key, None) or files.pop(str(position), None):
                cases[case].append((truth, _predicted(folder / file)))
            else:
                missing.append(f"{position:06d}.txt")
            advance(1)
    naming = (
        "Each sample needs one file, empty if nothing was found, "
        "named as `synthgen export --to kitti` numbers the split's frames, or by the sample's key."
    )
    if missing:
        raise InputError(f"{folder}: lacks {some(missing)}, of the split's {len(records):,} samples. {naming}")
    if files:
        raise InputError(
            f"{folder}: {some([*files.values()])} fit none of the split's {len(records):,} samples. {naming}"
        )
    return cases


def _prediction_files(folder: Path) -> dict[str, str]:
    """By a sample's key, or by its number without leading zeros."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder. Give the folder that holds a text file of predictions a frame.")
    files: dict[str, str] = {}
    for file in files_under(folder, (".txt",)):
        stem = Path(file).stem
        if not stem.rpartition("-")[2].isdecimal():  # such as a log
            continue
        if (first := files.setdefault(str(int(stem)) if stem.isdecimal() else stem, file)) != file:
            raise InputError(f"{folder}: {first} and {file} are for the same frame. Give the folder of one split.")
    return files


def _labelled(facts: Mapping[str, Any], names: Sequence[str]) -> tuple[Case, Frame]:
    objects = objects_from(facts)
    corners = np.reshape(facts["boxes"], (-1, 4))  # as float32, a height of 40.00 may come out above 40
    columns: list[Any] = [corners, boxes_3d(objects), *map(objects.attribute, ("truncation", "occlusion", "score"))]
    rows = zip(facts["labels"], objects.attribute("crowd"), strict=True)
    own = [DONT_CARE if crowd else names[label].lower() for label, crowd in rows]
    if (variant := facts.get("fault_variant", CLEAN)) not in VARIANTS:
        raise ValueError(f"there is no fault_variant {variant!r}")
    frame = Frame(own, np.column_stack(columns).astype(np.float64).reshape(len(own), 14))
    return (str(facts.get("fault", NO_FAULT)), variant), frame


def _predicted(path: Path) -> Frame:
    names, columns = [], []
    for line, row in rows_of(path):
        box = parse_row(path, line, row)
        (left, top, right, bottom), own = box.corners, box.attributes
        if right < left or bottom < top:
            raise InputError(
                f"{path}:{line}: the box should be left, top, right, bottom, but it ends before it starts."
            )
        if "score" not in own and not own["crowd"]:
            raise InputError(f"{path}:{line}: has 15 columns. A prediction has its score in a 16th.")
        if not own["crowd"]:
            names.append(box.name.lower())
            columns.append((*box.corners, *own["dimensions"], *own["location"], own["rotation_y"], 0, 0, own["score"]))
    return Frame(names, np.array(columns, np.float64).reshape(-1, 14))
