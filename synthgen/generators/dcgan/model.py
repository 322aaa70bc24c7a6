"""A fitted DCGAN's folder, and its generator's inputs."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import orjson
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor

from synthgen.generators.dcgan.networks import LATENT, Generator
from synthgen.generators.dcgan.options import Training
from synthgen.generators.gan.tensors import as_tensor, on_device, save_tensors
from synthgen.generators.signs.plate import Plate
from synthgen.generators.signs.shot import Shot
from synthgen.generators.signs.studio import Studio

_WEIGHTS, _DESCRIPTION, _PLATES, _SHOTS = "weights.safetensors", "model.json", "plates", "shots"


def save_model(folder: Path, generator: torch.nn.Module, studio: Studio, training: Training, variety: float) -> None:
    plates = studio.catalogue.plates
    arrays = {_PLATES: torch.from_numpy(np.stack([p.pixels for p in plates])), _SHOTS: torch.tensor(studio.shots)}
    save_tensors(folder / _WEIGHTS, generator.state_dict() | arrays)
    description = {
        "type": "dcgan",
        "training": training,
        "variety": round(variety, 3),
        _PLATES: [{key: value for key, value in asdict(plate).items() if key != "pixels"} for plate in plates],
    }
    (folder / _DESCRIPTION).write_bytes(orjson.dumps(description, option=orjson.OPT_INDENT_2))


def load_model(folder: Path, classes: Sequence[str], seed: int, device: str) -> tuple[Generator, Studio]:
    description, tensors = orjson.loads((folder / _DESCRIPTION).read_bytes()), load_file(folder / _WEIGHTS)
    plates = [
        Plate(pixels, **facts) for pixels, facts in zip(tensors.pop(_PLATES).numpy(), description[_PLATES], strict=True)
    ]
    studio = Studio(plates, classes, description["training"]["size"], seed)
    studio.shots = [Shot(*row) for row in tensors.pop(_SHOTS).tolist()]
    generator = Generator(description["training"]["size"], description["training"]["width"])
    generator.load_state_dict(tensors)
    return on_device(generator, device).eval().requires_grad_(False), studio


def generator_inputs(layers: NDArray[np.generic], rng: np.random.Generator, device: str) -> tuple[Tensor, ...]:
    """Fresh noise for posed RGBA plates."""
    count, size = layers.shape[:2]
    face, alpha = as_tensor(layers, device).split((3, 1), dim=1)
    latent = rng.standard_normal((count, LATENT), np.float32)
    grain = rng.standard_normal((count, 3, size // 2, size // 2), np.float32)
    return torch.from_numpy(latent).to(device), face, alpha, torch.from_numpy(grain).to(device)
