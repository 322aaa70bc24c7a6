"""Time synthgen.load against stock webdataset, decoding the same samples to the same tensors, taking turns.

    python benchmarks/load.py DATA [--rounds N] [--scale X]

DATA holds signs/germany/photos (class folders), scenes/day with scenes/classes.txt (CamVid), and formats/tinycoco.
Each time covers opening the split and one epoch through a DataLoader. webdataset is timed twice: with its own
image decoder, which uses Pillow, and with synthgen's, which uses OpenCV. Its own wrecks masks, so both take synthgen's.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import webdataset
from torch.utils.data import DataLoader

import synthgen
from synthgen.store.pixels import decode_ids, decode_image

BATCH = 32
Batches = Iterable[Any]


def build(folder: Path, source: dict[str, Any], count: int, steps: list[Any]) -> Path:
    entry = {"from": "source", "count": count} | ({"augment": "steps"} if steps else {})
    recipe = {"name": "timed", "sources": {"source": source}, "splits": {"train": [entry]}}
    recipe["output"] = {"shard_size": math.ceil(count / 8)}  # webdataset deals whole shards to its workers
    (path := folder / "timed.yaml").write_text(
        json.dumps(recipe | ({"augmentations": {"steps": steps}} if steps else {}))
    )
    command = [str(Path(sys.executable).with_name("synthgen")), "build", str(path), "--out", str(folder / "timed")]
    subprocess.run(command, check=True, capture_output=True)
    return folder / "timed"


def as_item(sample: dict[str, Any]) -> dict[str, Any]:
    facts = sample["json"]
    item = {"key": sample["__key__"], "json": facts, "image": torch.from_numpy(sample["jpg"]).permute(2, 0, 1)}
    if "cls" in sample:
        item["label"] = sample["cls"]
    if "mask.png" in sample:
        item["mask"] = torch.from_numpy(sample["mask.png"])
    if "instances.png" in sample:
        item["instances"] = torch.from_numpy(sample["instances.png"].astype(np.int32))
    if "boxes" in facts:
        item["boxes"] = torch.tensor(facts["boxes"]).reshape(-1, 4)
        item["labels"] = torch.tensor(facts["labels"], dtype=torch.int64)
        item["crowd"] = torch.tensor(facts["crowd"], dtype=torch.bool)
    return item


def stock(folder: Path, workers: int, decoders: list[Any]) -> Batches:
    shards = [str(path) for path in sorted(folder.glob("*.tar"))]
    samples = webdataset.WebDataset(shards, shardshuffle=len(shards)).shuffle(100).decode(*decoders).map(as_item)
    return DataLoader(samples, BATCH, num_workers=workers, collate_fn=synthgen.collate)


def ours(folder: Path, workers: int) -> Batches:
    return synthgen.load(folder, "train").loader(BATCH, shuffle=True, num_workers=workers)


_handle = webdataset.handle_extension
_PILLOW = [_handle("png", decode_ids), "rgb8"]
_OPENCV = [_handle("png", decode_ids), _handle("jpg", decode_image)]
READERS: list[Callable[[Path, int], Batches]] = [
    partial(stock, decoders=_PILLOW),
    partial(stock, decoders=_OPENCV),
    ours,
]


def rate(reader: Callable[[Path, int], Batches], folder: Path, workers: int, count: int) -> float:
    started = time.perf_counter()
    keys = [key for batch in reader(folder, workers) for key in batch["key"]]
    seconds = time.perf_counter() - started
    if not len(keys) == len(set(keys)) == count:
        raise SystemExit(f"{reader} gave {len(keys)} samples, {len(set(keys))} of them distinct, of {count}.")
    return count / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of samples")
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    warnings.filterwarnings("ignore", "The given NumPy array is not writable")  # from webdataset's decoder
    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    signs = {"format": "folders", "path": f"{data}/signs/germany/photos"}
    streets = {"format": "masks", "path": f"{data}/scenes/day", "classes": f"{data}/scenes/classes.txt", "ignore": 11}
    cases = {
        "signs, 64x64": (signs, 8000, [{"Resize": {"size": [64, 64]}}]),
        "streets with masks, 480x360": (streets, 600, []),
        "COCO with instances": ({"format": "coco", "path": f"{data}/formats/tinycoco", "read": ["instances"]}, 200, []),
    }
    print("| Samples a second | Workers | webdataset | webdataset with OpenCV | synthgen | Ratio to the faster |")
    print("|---|---|---|---|---|---|")
    for name, (source, usual, steps) in cases.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = build(Path(scratch), source, count := round(usual * arguments.scale), steps)
            for workers in (0, 2):
                rounds = [[rate(reader, folder, workers, count) for reader in READERS] for _ in range(arguments.rounds)]
                rates = list(zip(*rounds, strict=True))
                *peers, own = map(statistics.median, rates)
                cells = [f"{statistics.median(r):,.0f} ({min(r):,.0f} to {max(r):,.0f})" for r in rates]
                print(f"| {name} | {workers} | {' | '.join(cells)} | {own / max(peers):.2f}x |", flush=True)


if __name__ == "__main__":
    main()
