"""Helpers of the tests of source formats."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


def picture(seed, size=(4, 6)):
    return np.random.default_rng(list(str(seed).encode())).integers(256, size=(*size, 3), dtype=np.uint8)


def encoded(pixels, kind="PNG"):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return file.getvalue()


def save(path, pixels=None, palette=None, **options):
    """Without pixels, a 6x4 picture of its own."""
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(picture(path) if pixels is None else pixels)
    if palette is not None:
        image.putpalette(np.array(palette, np.uint8).tobytes())
    image.save(path, **options)


def stripes(*columns, dtype=np.uint8):
    """A mask of four equal rows."""
    return np.array([columns] * 4, dtype)


@pytest.fixture
def read_source(cli, read_samples, read_index):
    """Builds a source, and gives its samples by file, each with `split` and the dataset's `names`. Or the error."""

    def read(kind, path="data", sides=("train",), code=0, **options):
        source = {"format": kind, "path": str(path), **options}
        splits = {side: [{"from": "it"}] for side in sides}
        recipe = {"name": "d", "sources": {"it": source}, "splits": splits, "output": {"image": "png"}}
        Path("r.yaml").write_text(json.dumps(recipe), encoding="utf-8")
        out = f"out{len(list(Path().glob('out*')))}"
        result = cli("build", "r.yaml", "--out", out, code=code)
        if code:
            return result.err
        names = read_index(out)["classes"]
        return {
            sample["json"]["source"]: {
                **sample,
                "split": side,
                "names": names,
                "notes": " ".join(read_index(out)["notes"]),
            }
            for side in sides
            for sample in read_samples(out, side)
        }

    return read


def row(sample):
    """The class of each pixel in a mask's first row."""
    return [None if label == 255 else sample["names"][label] for label in sample["mask.png"][0]]


def boxes(sample):
    facts = sample["json"]
    return [(sample["names"][label], box) for label, box in zip(facts["labels"], facts["boxes"], strict=True)]
