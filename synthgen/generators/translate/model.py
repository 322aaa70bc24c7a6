"""Fitting a translation, and running a fitted one."""

from pathlib import Path

import torch
from safetensors.torch import load_file

from synthgen.component import Context
from synthgen.files import replace_json
from synthgen.generators.canvas import averaged
from synthgen.generators.gan.tensors import as_tensor, on_device, save_tensors, starting_fit
from synthgen.generators.gan.trainer import MOMENTUM, Trainer
from synthgen.generators.translate.examples import gather, guide, network_shape
from synthgen.generators.translate.games import CycleGan, Pix2Pix, name_of
from synthgen.generators.translate.networks import Retoucher
from synthgen.generators.translate.options import Translate
from synthgen.sample import Floats, Sample
from synthgen.seeds import rng_for

_WEIGHTS, _DESCRIPTION = "weights.safetensors", "model.json"


def fit(options: Translate, context: Context, folder: Path) -> None:
    training, rng = options.training(), rng_for(context.seed, "translate")
    examples = gather(options, context, rng)
    with starting_fit(rng):
        game = (Pix2Pix if training.paired else CycleGan)(examples, training, context.device)
    momentum = 0.9 if training.paired else MOMENTUM  # mostly a regression, which gains from more than a game can bear
    trainer = Trainer(game, training.learning_rate, training.steps, momentum)
    with context.progress(f"Fitting {context.name}", training.steps) as advance:
        trainer.run(context.seed, folder, advance)
    save_tensors(folder / _WEIGHTS, trainer.average.state_dict())
    replace_json(folder / _DESCRIPTION, {"type": "translate", "training": training})


class Translator:
    def __init__(self, folder: Path, options: Translate, device: str) -> None:
        torch.set_num_threads(1)
        self.training, self.device = options.training(), device
        self.is_guided = self.training.guided and options.within == "soiling"
        network, prefix = Retoucher(self.training.width), f"{name_of(options.direction)}."
        weights = load_file(folder / _WEIGHTS)
        network.load_state_dict({key.removeprefix(prefix): weights[key] for key in weights if key.startswith(prefix)})
        self.network = on_device(network, device).eval().requires_grad_(False)

    def retouch(self, sample: Sample) -> tuple[Floats, Floats]:
        """RGB gains and offsets over the image, at a smaller size."""
        shape = network_shape(sample.image.shape, self.training.size)
        inputs = averaged(sample.image, shape), guide(sample, shape, self.is_guided)
        result, _ = self.network.retouch(*(as_tensor(part[None].copy(), self.device) for part in inputs))
        gain, offset = (part.contiguous().cpu().numpy() for part in result[0].permute(1, 2, 0).chunk(2, dim=2))
        return gain, 255 * offset
