"""Race synthgen's dcgan against a textbook DCGAN loop, to the loop's best Fréchet distance.

    python -m benchmarks.dcgan GTSRB [--seconds N] [--width N] [--batch N] [--sheet FILE.png]

GTSRB holds training photos in the original layout. Both sides learn from all of them, at 64 px, on two threads.
The loop trains for --seconds and is judged ten times on the way. synthgen is a cold `synthgen fit` of ever more steps,
timed as a whole process, until one matches the loop's best, and then of the standard preset.
Sampling and judging are timed on neither side, and the loop's start-up is free.
Of the widths and batches tried, the default gets furthest in a few CPU minutes, though far from converged.
Radford et al.'s own are 64 and 128, which on a CPU need a budget of hours.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import timm
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

import synthgen

SIDE, LATENT, SAMPLES, CHECKPOINTS = 64, 100, 1000, 10
STEPS, FEATURES = (25, 50, 100, 200, 400, 1000), "resnet18.a1_in1k"


class Loop(NamedTuple):
    seconds: float = 180
    width: int = 32
    batch: int = 16


class Checkpoint(NamedTuple):
    seconds: float
    effort: str
    distance: float
    images: Tensor

    def __str__(self) -> str:
        return f"{self.distance:.1f} at {self.seconds:.0f} s ({self.effort})"


class Judge:
    """The Fréchet distance to all photos in a pretrained network's pooled features. It shares no code with synthgen."""

    def __init__(self, photos: Tensor, labels: Tensor, network: str) -> None:
        self.network = timm.create_model(network, pretrained=True, num_classes=0).eval()
        self.real = self.features(photos)
        self.labels = labels[torch.randperm(len(labels))[:SAMPLES]]  # both sides draw these classes

    @torch.no_grad()
    def features(self, images: Tensor) -> Tensor:
        mean, std = (torch.tensor(vars(self.network)["pretrained_cfg"][key]).view(3, 1, 1) for key in ("mean", "std"))
        return torch.cat([self.network((part / 255 - mean) / std) for part in images.split(100)]).double()

    def __call__(self, seconds: float, effort: str, images: Tensor) -> Checkpoint:
        real, fake = self.real, self.features(images)
        cross = torch.linalg.eigvals(real.T.cov() @ fake.T.cov()).real.clamp(min=0).sqrt().sum()
        distance = float((real.mean(0) - fake.mean(0)).square().sum() + (real.var(0) + fake.var(0)).sum() - 2 * cross)
        print(checkpoint := Checkpoint(seconds, effort, distance, images[:32].clone()), file=sys.stderr, flush=True)
        return checkpoint


def read_photos(root: Path) -> tuple[Tensor, Tensor, list[str]]:
    files = sorted(root.glob("**/000[0-9][0-9]/*.ppm"))
    if not files:
        sys.exit(f"{root} has no photos such as 00014/00000_00000.ppm.")
    photos = np.array([Image.open(file).resize((SIDE, SIDE), Image.Resampling.BICUBIC) for file in files])
    classes, labels = np.unique([int(file.parent.name) for file in files], return_inverse=True)
    return torch.from_numpy(photos).permute(0, 3, 1, 2), torch.from_numpy(labels), list(map(str, classes))


def textbook_networks(width: int, classes: int) -> tuple[nn.Module, nn.Module]:
    """Radford et al.'s. The generator also gets the class, and the discriminator has an output for each."""
    widths = [width, width * 2, width * 4, width * 8]
    up: list[nn.Module] = [nn.ConvTranspose2d(LATENT + classes, widths[-1], 4, bias=False)]
    for wide, narrow in pairwise([*reversed(widths), 3]):
        up += [nn.BatchNorm2d(wide), nn.ReLU(True), nn.ConvTranspose2d(wide, narrow, 4, 2, 1, bias=False)]
    down: list[nn.Module] = [nn.Conv2d(3, width, 4, 2, 1, bias=False), nn.LeakyReLU(0.2, True)]
    for narrow, wide in pairwise(widths):
        down += [nn.Conv2d(narrow, wide, 4, 2, 1, bias=False), nn.BatchNorm2d(wide), nn.LeakyReLU(0.2, True)]
    down.append(nn.Conv2d(widths[-1], classes, 4, bias=False))
    for layer in up + down:
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d | nn.BatchNorm2d):
            nn.init.normal_(layer.weight, float(isinstance(layer, nn.BatchNorm2d)), 0.02)
    return nn.Sequential(*up, nn.Tanh()), nn.Sequential(*down, nn.Flatten())


class Race:
    def __init__(self, root: Path, scratch: Path, network: str, clock: Callable[[], float]) -> None:
        torch.manual_seed(0)
        torch.set_num_threads(2)
        self.root, self.scratch, self.clock = root.resolve(), scratch.resolve(), clock
        self.photos, self.labels, self.classes = read_photos(root)
        self.judge = Judge(self.photos, self.labels, network)

    def run(self, loop: Loop) -> tuple[Checkpoint, Checkpoint | None]:
        """The loop's best, and synthgen's first fit that is as good."""
        best = min(self.textbook(loop), key=lambda checkpoint: checkpoint.distance)
        fits = (self.synthgen({"steps": steps}) for steps in STEPS)
        return best, next((fit for fit in fits if fit.distance <= best.distance), None)

    def textbook(self, loop: Loop) -> Iterator[Checkpoint]:
        generator, discriminator = networks = textbook_networks(loop.width, len(self.classes))
        generator_adam, discriminator_adam = (
            torch.optim.Adam(network.parameters(), 2e-4, betas=(0.5, 0.999)) for network in networks
        )

        def generate(labels: Tensor) -> Tensor:
            inputs = torch.cat([torch.randn(len(labels), LATENT), one_hot(labels, len(self.classes))], 1)
            return generator(inputs[..., None, None])

        def loss(images: Tensor, labels: Tensor, target: float) -> Tensor:
            scores = discriminator(images).gather(1, labels[:, None])
            return binary_cross_entropy_with_logits(scores, torch.full_like(scores, target))

        seconds, steps = 0.0, 0
        for checkpoint in range(1, CHECKPOINTS + 1):
            while seconds < loop.seconds * checkpoint / CHECKPOINTS:
                started = self.clock()
                batch = torch.randint(len(self.photos), (loop.batch,))
                real, labels = self.photos[batch].contiguous() / 127.5 - 1, self.labels[batch]
                fake = generate(labels)
                discriminator_adam.zero_grad()
                (loss(real, labels, 1) + loss(fake.detach(), labels, 0)).backward()
                discriminator_adam.step()
                generator_adam.zero_grad()
                loss(fake, labels, 1).backward()
                generator_adam.step()
                seconds, steps = seconds + self.clock() - started, steps + 1
            with torch.no_grad():  # with batch statistics, as it was trained
                images = torch.cat([generate(part) for part in self.judge.labels.split(100)])
            yield self.judge(seconds, f"{steps:,} steps", ((images + 1) * 127.5).round().byte())

    def synthgen(self, options: Mapping[str, object]) -> Checkpoint:
        class_map = {name: name for name in self.classes} | {"*": None}
        recipe = {
            "name": "race",
            "sources": {"photos": {"format": "gtsrb", "path": str(self.root), "class_map": class_map}},
            "generators": {"gan": {"type": "dcgan", "train_on": ["photos"], **options}},
            "splits": {"train": [{"from": "gan", "count": 4 * SAMPLES}]},  # enough of each class to choose from
            "output": {"image": "png"},
        }
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        (folder / "race.yaml").write_text(json.dumps(recipe))

        def run(*words: str) -> None:
            command = [sys.executable, "-m", "synthgen", *words, "race.yaml", "--device=cpu"]
            cold = os.environ | {"XDG_CACHE_HOME": str(folder)}
            if (done := subprocess.run(command, capture_output=True, text=True, cwd=folder, env=cold)).returncode:
                sys.exit(done.stderr)

        started = self.clock()
        run("fit")
        seconds = self.clock() - started
        run("build", "--out=out")
        drawn: dict[str, list[Tensor]] = {name: [] for name in self.classes}
        for item in synthgen.load(folder / "out", "train"):
            drawn[item["json"]["class"]].append(item["image"])
        images = torch.stack([drawn[self.classes[label]].pop() for label in self.judge.labels])
        return self.judge(seconds, ", ".join(f"{key}: {value}" for key, value in options.items()), images)


def race(data: Path, scratch: Path) -> tuple[float, float]:
    """synthgen's seconds to the loop's best distance, and the loop's own."""
    best, match = Race(data / "signs" / "gtsrb", scratch, FEATURES, time.perf_counter).run(Loop())
    return match.seconds if match else math.inf, best.seconds


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def save_sheet(path: Path, *sides: Tensor) -> None:
    rows = [torch.cat(list(row), 2) for images in sides for row in images.split(16)]
    Image.fromarray(torch.cat(rows, 1).permute(1, 2, 0).numpy()).save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gtsrb", type=Path)
    parser.add_argument("--seconds", type=float, default=Loop().seconds, help="the loop's budget")
    parser.add_argument("--width", type=int, default=Loop().width, help="of the loop's outermost layers")
    parser.add_argument("--batch", type=int, default=Loop().batch, help="the loop's")
    parser.add_argument("--features", default=FEATURES, help="the judge: a timm name")
    parser.add_argument("--sheet", type=Path, help="save photos and each column's samples")
    parser.add_argument("--cpu-time", action="store_true", help="count CPU seconds, as on a busy machine")
    arguments = parser.parse_args()
    loop = Loop(arguments.seconds, arguments.width, arguments.batch)
    with tempfile.TemporaryDirectory() as scratch:
        clock = cpu_seconds if arguments.cpu_time else time.perf_counter
        contest = Race(arguments.gtsrb, Path(scratch), arguments.features, clock)
        best, match = contest.run(loop)
        standard = contest.synthgen({"preset": "standard"})
    if arguments.sheet:
        photos = contest.photos[torch.randperm(len(contest.photos))[:32]]
        save_sheet(arguments.sheet, photos, *(side.images for side in (best, match, standard) if side))
    peer = f"Width {loop.width}, batch {loop.batch}, {loop.seconds:.0f} s"
    result = f"{match} | {best.seconds / match.seconds:.1f}x" if match else "never | "
    print("| Textbook DCGAN | Its best Fréchet distance | synthgen first as good | Speed | synthgen's default |")
    print(f"|---|---|---|---|---|\n| {peer} | {best} | {result} | {standard} |")


if __name__ == "__main__":
    main()
