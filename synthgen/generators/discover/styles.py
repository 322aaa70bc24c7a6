"""An image's style: the mean and spread of a pretrained network's first feature maps."""

import itertools
from pathlib import Path

import cv2
import numpy as np
import torch

from synthgen.component import Progress
from synthgen.generators.gan.tensors import as_tensor
from synthgen.pretrained import load_pretrained
from synthgen.sample import Floats, Stream

# Every image is squashed this small, so that neither its resolution nor its camera's grain shows.
_SIZE, _BATCH = (160, 120), 16


def measure_styles(stream: Stream, features: str | Path, device: str, progress: Progress) -> Floats:
    """A row an image. Deeper maps say more about what an image shows than about its light."""
    assert stream.size is not None
    network = load_pretrained(str(features)).backbone((0,)).to(device).eval()
    torch.set_num_threads(1)
    images = (cv2.resize(s.image, _SIZE, interpolation=cv2.INTER_AREA) for s in stream.take(range(stream.size)))
    rows = []
    with progress("Measuring styles", stream.size) as advance, torch.no_grad():
        while batch := list(itertools.islice(images, _BATCH)):
            (maps,) = network(as_tensor(np.stack(batch), device))
            rows.append(torch.cat([maps.mean((2, 3)), maps.std((2, 3))], 1).cpu().numpy())
            advance(len(batch))
    return np.concatenate(rows)
