"""Train a detector of dirt on synthetic droplets alone, and mark what it finds in photos of real ones.

    python benchmarks/experiments/drop_detector.py CLEAN_IMAGES REAL_IMAGES OUT [--steps N]

OUT gets each real photo with the marks outlined. The photos have no labels, so look at them.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import nn

import synthgen
from synthgen.images import read_image

HEIGHT, CROP, BATCH = 360, 96, 16
RECIPE = """
name: droplets
vars: {images: null}
sources:
  streets: {format: images, path: "${images}"}
generators:
  weathered: {type: weather, from: streets, kinds: [fog], severity: [1, 2]}
  wet: {type: soil, from: streets, kinds: [droplets], cover: [0.01, 0.12]}
  wet_and_grey: {type: soil, from: weathered, kinds: [droplets], cover: [0.01, 0.12]}
augmentations:
  camera:
    - RandomResizedCrop: {size: [360, 480], scale: [0.6, 1], ratio: [1.2, 1.5]}
    - RandomHorizontalFlip: {p: 0.5}
    - ColorJitter: {brightness: [0.4, 1.1], contrast: 0.3, saturation: [0.2, 1.2], hue: 0.02, p: 1}
    - RandomGamma: {gamma: [0.8, 1.8], gain: [1, 1], p: 0.7}
splits:
  train:
    - {from: wet, count: 600, augment: camera}
    - {from: wet_and_grey, count: 600, augment: camera}
"""


def detector() -> nn.Module:
    """One logit for every 4x4 pixels."""
    layers, channels = [], 3
    for width, stride, dilation in ((16, 2, 1), (32, 2, 1), (32, 1, 1), (48, 1, 2), (48, 1, 3), (48, 1, 1)):
        convolution = nn.Conv2d(channels, width, 2 + stride, stride, dilation, dilation, bias=False)
        layers += [convolution, nn.BatchNorm2d(width), nn.ReLU(True)]
        channels = width
    return nn.Sequential(*layers, nn.Conv2d(channels, 1, 1)).to(memory_format=torch.channels_last)


def as_input(images: torch.Tensor) -> torch.Tensor:
    """A drop's contrast is in proportion to the light, so take logarithms."""
    return (images.float() + 16).log().sub(4.5).contiguous(memory_format=torch.channels_last)


def train(dataset: Path, steps: int) -> nn.Module:
    frames = [torch.cat([item["image"], item["soiling"][None]]) for item in synthgen.load(dataset)]
    torch.manual_seed(0)
    network, rng = detector(), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps)
    for _ in range(steps):
        places = rng.integers((len(frames), 360 - CROP, 480 - CROP), size=(BATCH, 3))
        crops = torch.stack([frames[row][:, y : y + CROP, x : x + CROP] for row, y, x in places])
        dirty = nn.functional.avg_pool2d((crops[:, 3:] > 0).float(), 4)
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(network(as_input(crops[:, :3])), dirty).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


@torch.no_grad()
def marked(network: nn.Module, image: np.ndarray) -> tuple[np.ndarray, int]:
    height, width = image.shape[:2]
    small = cv2.resize(image, (round(width * HEIGHT / height), HEIGHT), interpolation=cv2.INTER_AREA)
    logits = network(as_input(torch.from_numpy(small).permute(2, 0, 1)[None]))[0, 0].numpy()
    found = (cv2.resize(logits, (width, height)) > 0).astype(np.uint8)
    outlines, _ = cv2.findContours(cv2.dilate(found, np.ones((9, 9))), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(image.copy(), outlines, -1, (255, 0, 0), 2), len(outlines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("clean", "real", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, default=2000)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    (recipe := arguments.out / "droplets.yaml").write_text(RECIPE)
    command = [sys.executable, "-m", "synthgen", "build", recipe, "--out", arguments.out / "data"]
    subprocess.run([*command, f"--set=images={arguments.clean}"], check=True)
    network = train(arguments.out / "data", arguments.steps)
    for path in sorted(arguments.real.iterdir()):
        picture, count = marked(network, read_image(path))
        Image.fromarray(picture).save(arguments.out / f"{path.stem}.png")
        print(f"{path.name}: {count} marks")


if __name__ == "__main__":
    main()
