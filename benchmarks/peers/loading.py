"""Stock webdataset, giving the batches that synthgen.load gives."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import webdataset
from PIL import Image
from torch.utils.data import DataLoader

import synthgen
from benchmarks.peers.readers import decode


def _item(sample: dict[str, Any]) -> dict[str, Any]:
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
    return item


def stock_loader(folder: Path, batch: int, workers: int) -> Iterable[Any]:
    """webdataset's own decoders are slower than OpenCV for JPEG, and wreck masks."""
    shards, handle = sorted(map(str, folder.glob("*.tar"))), webdataset.handle_extension
    decoders = handle("jpg", decode), handle("png", lambda content: np.array(Image.open(io.BytesIO(content))))
    samples = webdataset.WebDataset(shards, shardshuffle=len(shards)).shuffle(100).decode(*decoders).map(_item)
    return DataLoader(samples, batch, num_workers=workers, collate_fn=synthgen.collate)
