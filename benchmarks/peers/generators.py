"""Plain stand-ins for the generators that no library has."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.peers.readers import read
from benchmarks.peers.transforms import in_albumentations
from benchmarks.pictures import CLASSES
from synthgen.sample import Pixels, Sample
from synthgen.seeds import rng_for

_rng = rng_for(0, "peers")


class PastedSigns:
    """Artwork on a plain colour, then the yardstick's warp, colour, blur and noise."""

    def __init__(self, artwork: Sequence[Pixels], side: int) -> None:
        self._plates = [cv2.resize(plate, (side, side), interpolation=cv2.INTER_AREA) for plate in artwork]
        self._camera = in_albumentations(
            ("Affine", {"scale": (0.7, 1), "rotate": (-10, 10), "shear": (-5, 5)}),
            ("ColorJitter", {"hue": 0.02}),
            ("GaussianBlur", {"blur_limit": (5, 5)}),
            ("GaussNoise", {"std_range": (0.02, 0.02)}),
        )

    def __call__(self, count: int) -> int:
        plates = itertools.islice(itertools.cycle(self._plates), count)
        signs = [np.where(p[..., 3:] > 127, p[..., :3], _rng.integers(256, size=3, dtype=np.uint8)) for p in plates]
        return self._camera([Sample(sign) for sign in signs])


class PastedPeople:
    """Copy and paste: four of the frames' people, at random places and sizes."""

    def __init__(self, frames: Sequence[Sample]) -> None:
        self._label, self._people = CLASSES.index("pedestrian"), []
        for frame in frames:
            _, parts, boxes, _ = cv2.connectedComponentsWithStats(
                (np.asarray(frame.mask) == self._label).view(np.uint8)
            )
            for part, (x, y, width, height, _) in enumerate(boxes[1:], 1):
                window = np.s_[y : y + height, x : x + width]
                if height >= 28:
                    self._people.append(np.dstack([frame.image[window], (parts[window] == part).view(np.uint8)]))

    def __call__(self, frames: Sequence[Sample]) -> int:
        for frame in frames:
            image, mask = frame.image.copy(), np.array(frame.mask)
            for number in _rng.integers(len(self._people), size=4):
                scale = min(_rng.uniform(0.6, 1.5), 0.9 * len(mask) / len(self._people[number]))
                person = cv2.resize(self._people[number], None, fx=scale, fy=scale)
                top, left = _rng.integers(np.subtract(mask.shape, person.shape[:2]))
                window, inside = np.s_[top : top + person.shape[0], left : left + person.shape[1]], person[..., 3] > 0
                image[window][inside], mask[window][inside] = person[..., :3][inside], self._label
        return len(frames)


def crops(root: Path) -> Iterator[Pixels]:
    """Each box of a YOLO folder, with a margin of a tenth."""
    for file in sorted(root.glob("labels/*")):
        image = read(root / "images" / f"{file.stem}.jpg")
        for row in file.read_text().splitlines():
            centre, extent = np.array(row.split()[1:], float).reshape(2, 2) * image.shape[1::-1]
            (x0, y0), (x1, y1) = np.maximum([centre - 0.6 * extent, centre + 0.6 * extent], 0).astype(int)
            yield image[y0:y1, x0:x1].copy()


def noisy_sensors(frames: Sequence[Sample]) -> int:
    for frame in frames:
        assert frame.lidar
        (frame.image + 191 * _rng.standard_normal(frame.image.shape, np.float32)).clip(0, 255).astype(np.uint8)
        frame.lidar.points.copy()[:, :3] += 0.15 * _rng.standard_normal((len(frame.lidar.points), 3), np.float32)
    return len(frames)


def _stage(layer: type[nn.Conv2d | nn.ConvTranspose2d], before: int, after: int) -> nn.Module:
    return nn.Sequential(layer(before, after, 4, 2, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU(True))


def _as_tensor(images: Sequence[Pixels]) -> Tensor:
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 255


def _as_pixels(images: Tensor) -> Pixels:
    return (images * 255).byte().permute(0, 2, 3, 1).contiguous().numpy()


class TextbookGenerator:
    """Radford et al.'s DCGAN at the width of PyTorch's tutorial, 64 in its last layer."""

    def __init__(self, side: int) -> None:
        widths = [64 << power for power in reversed(range(side.bit_length() - 3))]
        stages = [_stage(nn.ConvTranspose2d, *pair) for pair in itertools.pairwise(widths)]
        first, last = nn.ConvTranspose2d(100, widths[0], 4), nn.ConvTranspose2d(64, 3, 4, 2, 1)
        self._network = nn.Sequential(first, nn.BatchNorm2d(widths[0]), nn.ReLU(), *stages, last, nn.Sigmoid()).eval()

    @torch.inference_mode()
    def __call__(self, count: int) -> int:
        return len(_as_pixels(self._network(torch.randn(count, 100, 1, 1))))


class PlainUNet:
    """pix2pix's generator, at the size and width of synthgen's standard preset. Its change is added at full size."""

    def __init__(self) -> None:
        pairs = list(itertools.pairwise((3, 16, 32, 64, 128)))
        self._down = [_stage(nn.Conv2d, *pair).eval() for pair in pairs]
        self._up = [_stage(nn.ConvTranspose2d, after, before).eval() for before, after in reversed(pairs)]

    @torch.inference_mode()
    def __call__(self, frames: Sequence[Sample]) -> int:
        for frame in frames:
            skips, maps = [], _as_tensor([cv2.resize(frame.image, (224, 112), interpolation=cv2.INTER_AREA)])
            for stage in self._down:
                skips.append(maps)
                maps = stage(maps)
            for stage in self._up:
                maps = stage(maps) + skips.pop()
            cv2.addWeighted(frame.image, 1, cv2.resize(_as_pixels(maps)[0], frame.image.shape[1::-1]), 1, -128)
        return len(frames)


def textbook_pgd(network: nn.Module, images: Tensor, labels: Tensor, steps: int, side: int | None = None) -> Tensor:
    """Madry et al.'s loop on floats from 0 to 1, with an epsilon of 8 levels."""
    low, high = (images - 8 / 255).clamp(min=0), (images + 8 / 255).clamp(max=1)
    moved = low.lerp(high, torch.rand_like(images))
    for _ in range(steps):
        seen = moved = moved.detach().requires_grad_()
        if side and images.shape[-1] != side:
            seen = nn.functional.interpolate(moved, (side, side), mode="area")
        (gradient,) = torch.autograd.grad(nn.functional.cross_entropy(network(seen), labels), moved)
        moved = moved.detach().add(gradient.sign(), alpha=2 / 255).clamp_(low, high)
    return moved


def attacked(network: nn.Module, steps: int, side: int, samples: Sequence[Sample]) -> int:
    images, labels = _as_tensor([sample.image for sample in samples]), torch.tensor([s.label for s in samples])
    return len(_as_pixels(textbook_pgd(network, images, labels, steps, side)))
