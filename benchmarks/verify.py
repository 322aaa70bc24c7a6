"""Time `synthgen verify`, and take its peak memory, on datasets of 64x64 JPEGs in two splits.

python benchmarks/verify.py [COUNT]...
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image


def build(folder: Path, count: int) -> Path:
    sources, splits = {}, {}
    for seed, (split, share) in enumerate({"train": 0.9, "test": 0.1}.items()):
        (photos := folder / split / "thing").mkdir(parents=True)
        for number, pixels in enumerate(np.random.default_rng(seed).integers(256, size=(50, 8, 8, 3), dtype=np.uint8)):
            Image.fromarray(pixels).resize((64, 64)).save(photos / f"{number}.png")
        sources[split] = {"format": "folders", "path": split}
        splits[split] = [{"from": split, "count": round(share * count), "augment": "turn"}]
    recipe = {"name": "timed", "sources": sources, "splits": splits, "output": {"shard_size": 10_000}}
    recipe["augmentations"] = {"turn": [{"RandomAffine": {"degrees": 30, "translate": [0.1, 0.1], "p": 1}}]}
    (folder / "r.yaml").write_text(json.dumps(recipe))
    subprocess.run(["synthgen", "build", "r.yaml", "--out", "out"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder / "out"


for count in map(int, sys.argv[1:] or (20_000, 200_000)):
    with tempfile.TemporaryDirectory() as temporary:
        process = subprocess.Popen(["synthgen", "verify", build(Path(temporary), count), "--workers", "1"])
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        print(f"{count:,} samples: {usage.ru_utime + usage.ru_stime:.1f} CPU s, {usage.ru_maxrss / 1024:.0f} MiB")
