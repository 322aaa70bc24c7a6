"""What a fit shows of itself: sample grids, loss curves, and whether it has collapsed."""

from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from synthgen.generators.gan.tensors import as_pixels

COLLAPSED = 0.15  # variety, as a share of the training images'
_CURVES = {"critic": (200, 60, 40), "generator": (30, 100, 200)}


def spread(images: Tensor) -> float:
    """The median distance from an image to its nearest neighbour. It vanishes when a few modes are repeated."""
    thumbnails = adaptive_avg_pool2d(images, 8).flatten(1)
    distances = torch.cdist(thumbnails, thumbnails)
    return distances[distances.argsort(dim=1).argsort(dim=1) == 1].median().item()


def save_grid(path: Path, images: Tensor) -> None:
    pixels = as_pixels(images)
    rows = pixels[: len(pixels) // 8 * 8].reshape(-1, 8, *pixels.shape[1:])
    Image.fromarray(np.vstack([np.hstack(list(row)) for row in rows])).save(path, quality=90)


def save_losses(folder: Path, losses: np.ndarray) -> None:
    """`losses` has a row a step: the critic's and the generator's."""
    table = np.column_stack([np.arange(1, len(losses) + 1), losses])
    np.savetxt(folder / "losses.csv", table, ("%d", "%.4f", "%.4f"), ",", header="step,critic,generator", comments="")
    chart = np.full((300, 640, 3), 255, np.uint8)
    smooth = np.array([part.mean(axis=0) for part in np.array_split(np.nan_to_num(losses), min(len(losses), 140))])
    low, high = smooth.min(), smooth.max() + 1e-6
    labels = [(f"{high:.2f}", (4, 34), 0), (f"{low:.2f}", (4, 274), 0), (f"step {len(losses)}", (545, 292), 0)]
    for column, (name, colour) in enumerate(_CURVES.items()):
        points = np.column_stack(
            [np.linspace(60, 625, len(smooth)), 270 - 240 * (smooth[:, column] - low) / (high - low)]
        )
        cv2.polylines(chart, [points.round().astype(np.int32)], False, colour, 1, cv2.LINE_AA)
        labels.append((f"{name} loss", (60 + 120 * column, 16), colour))  # type: ignore[arg-type]
    for text, place, ink in labels:
        cv2.putText(chart, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.45, ink, 1, cv2.LINE_AA)
    Image.fromarray(chart).save(folder / "losses.png")
