"""Loading a segmenter or detector that `synthgen evaluate --save-model` wrote."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import timm
import torch
from safetensors.torch import load_file
from torch import Tensor

from synthgen.errors import InputError
from synthgen.learning.dense import STAGES, DenseNetwork, at_height, stretched
from synthgen.learning.detection import boxes_in
from synthgen.learning.tasks import DETECTION, SEGMENTATION
from synthgen.learning.tensors import as_input
from synthgen.pretrained import Backbone
from synthgen.sample import Objects, Pixels, Sample
from synthgen.weight_files import CONFIG, WEIGHTS, read_config


@dataclass(frozen=True)
class _Saved:
    network: DenseNetwork
    classes: tuple[str, ...]
    height: int  # that frames were resized to
    device: str

    @torch.no_grad()
    def _outputs(self, image: Pixels) -> Tensor:
        frame = at_height(Sample(image), self.height).image
        return self.network(as_input(frame[None], self.device))


class Segmenter(_Saved):
    def __call__(self, image: Pixels) -> Pixels:
        """The class id of each pixel of an RGB image."""
        return stretched(self._outputs(image), image.shape[:2]).max(1).indices[0].byte().cpu().numpy()


class Detector(_Saved):
    def __call__(self, image: Pixels) -> Objects:
        """The boxes in an RGB image, best first, with the attribute "score"."""
        found, (height, width) = boxes_in(self._outputs(image)[0]), image.shape[:2]
        boxes = (found[:, :4] * height / self.height).clip(0, np.array([width, height] * 2, np.float32))
        return Objects(boxes, found[:, 5].astype(np.int64), {"score": found[:, 4].tolist()})


def load_model(folder: Path | str, device: str = "cpu") -> Segmenter | Detector:
    config = read_config(path := Path(folder, CONFIG))
    task = config.synthgen.get("task")
    if task not in (SEGMENTATION.name, DETECTION.name) or not (size := config.pretrained_cfg.input_size):
        raise InputError(f"{path}: not a segmenter or detector that synthgen saved. timm loads a classifier.")
    state = load_file(Path(folder, WEIGHTS))
    body = timm.create_model(config.architecture, features_only=True, out_indices=STAGES, **config.model_args)
    network = DenseNetwork(Backbone(body, [0.0] * 3, [1.0] * 3), state["head.3.bias"].tolist())
    network.load_state_dict(state)
    kind = Segmenter if task == SEGMENTATION.name else Detector
    return kind(network.eval().to(device), config.label_names, size[1], device)
