"""A pretrained network: a timm architecture, safetensors weights, and timm's config.json for the rest."""

import dataclasses
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from synthgen.errors import InputError
from synthgen.files import appearing_whole, read_text, replace_json
from synthgen.store.folder import refuse_file
from synthgen.weight_files import CONFIG, WEIGHTS, quiet_timm, read_config, weights_and_config

_HEAD_SPEED = 10  # new classes start from zero, while the rest needs only adjusting


class _Normalised(nn.Module):
    def __init__(self, model: nn.Module, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.model = model
        self.mean, self.std = (nn.Buffer(torch.tensor(values).view(3, 1, 1)) for values in (mean, std))

    def forward(self, images: Tensor) -> Tensor:
        return self.model((images - self.mean) / self.std)


class Backbone(_Normalised):
    """Images from 0 to 1 to a list of feature maps, which have `channels`."""

    def __init__(self, model: Any, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__(model, mean, std)
        self.channels: list[int] = model.feature_info.channels()


@dataclass(frozen=True)
class Pretrained:
    name: str
    is_local: bool
    architecture: str
    arguments: Mapping[str, Any]
    weights: Path
    known: tuple[str, ...]  # the classes that the weights' head stands for
    classes: tuple[str, ...]  # those of the network to make: `known` and then new ones, or none to get features
    side: int
    mean: tuple[float, ...]
    std: tuple[float, ...]

    def with_head(self, classes: Sequence[str], keep: bool) -> "Pretrained":
        known = self.known if keep else ()
        return dataclasses.replace(self, known=known, classes=tuple(dict.fromkeys([*known, *classes])))

    def network(self) -> nn.Module:
        model = quiet_timm().create_model(self.architecture, num_classes=len(self.classes), **self.arguments)
        prefixes = _head_prefixes(model)
        fresh, stored = model.state_dict(), load_file(self.weights)
        state = {key: value for key, value in stored.items() if not key.startswith(prefixes)}
        for key in (key for key in fresh if key.startswith(prefixes)):
            state[key] = torch.zeros_like(fresh[key])
            if self.known:
                if key not in stored or len(stored[key]) != len(self.known):
                    found = f"has {len(stored[key])} outputs" if key in stored else f"is not under '{key}'"
                    raise InputError(f"{self.weights}: label_names lists {len(self.known)}, but the head {found}.")
                state[key][: len(self.known)] = stored[key]
        model.load_state_dict(state)
        return _Normalised(model, self.mean, self.std)

    def backbone(self, stages: Sequence[int]) -> "Backbone":
        """Maps at these of timm's stages. For most architectures, stage k has a stride of 2 ** (k + 1)."""
        weights = {"state_dict": load_file(self.weights), "custom_load": False}
        options = {**self.arguments, "features_only": True, "out_indices": stages, "pretrained_cfg_overlay": weights}
        try:
            return Backbone(quiet_timm().create_model(self.architecture, True, **options), self.mean, self.std)
        except (AssertionError, RuntimeError, IndexError):
            raise InputError(f"{self.name}: timm gives no feature maps of it. Use a ResNet or a MobileNet.") from None

    def parameter_groups(self, network: nn.Module) -> list[tuple[list[nn.Parameter], float]]:
        model = network.get_submodule("model")
        head, named = _head_prefixes(model), list(model.named_parameters())
        return [
            ([parameter for name, parameter in named if not name.startswith(head)], 1),
            ([parameter for name, parameter in named if name.startswith(head)], _HEAD_SPEED),
        ]

    def save(self, weights: Path, folder: Path, facts: Mapping[str, Any]) -> None:
        """Write fine-tuned weights as a folder that both timm and --model read."""
        config = {
            "architecture": self.architecture,
            "num_classes": len(self.classes),
            "label_names": self.classes,
            "model_args": self.arguments,
            "pretrained_cfg": {
                "input_size": [3, self.side, self.side],
                "mean": self.mean,
                "std": self.std,
                "crop_mode": "squash",
                "crop_pct": 1.0,
                "interpolation": "bicubic",
            },
            "synthgen": facts,
        }
        folder.mkdir(parents=True, exist_ok=True)
        with appearing_whole(folder / WEIGHTS) as draft:
            shutil.copyfile(weights, draft)
            replace_json(folder / CONFIG, config)

    def check_saving(self, folder: Path) -> None:
        """Only an earlier fine-tuning's files may be replaced, and never the ones that this one starts from."""
        refuse_file(folder, "fine-tuned model")
        is_start = (folder / WEIGHTS).exists() and (folder / WEIGHTS).samefile(self.weights)
        is_ours = (folder / CONFIG).exists() and '"synthgen": {' in read_text(folder / CONFIG)
        if is_start or (not is_ours and any((folder / name).exists() for name in (WEIGHTS, CONFIG))):
            raise InputError(f"{folder} holds a model that saving would replace. Give --save-model another folder.")


def _head_prefixes(model: nn.Module) -> tuple[str, ...]:
    heads = vars(model)["pretrained_cfg"]["classifier"]
    return tuple(f"{head}." for head in ([heads] if isinstance(heads, str) else heads))


def load_pretrained(spec: str, side: int | None = None, backbone_side: int | None = None) -> Pretrained:
    """`spec` is a timm name, hf-hub:OWNER/NAME, a safetensors file or its folder.

    The input size is `side`, or `backbone_side` for weights without class names, or else the weights' own.
    """
    weights, config_path = weights_and_config(spec)
    config = read_config(config_path)
    defaults = quiet_timm().models.get_pretrained_cfg(config.architecture)
    if defaults is None:
        raise InputError(f"{config_path}: timm has no settings for the architecture '{config.architecture}'.")
    given = config.pretrained_cfg
    channels, own_side, width = given.input_size or defaults.input_size
    if (channels, width) != (3, own_side):
        raise InputError(f"{config_path}: input_size should be RGB and square, such as [3, 64, 64].")
    if not config.label_names and not defaults.fixed_input_size:
        own_side = backbone_side or own_side
    is_local = Path(spec).expanduser().exists()
    model = Pretrained(
        name=config.architecture if is_local else spec,
        is_local=is_local,
        architecture=config.architecture,
        arguments=({"global_pool": config.global_pool} if config.global_pool else {}) | config.model_args,
        weights=weights,
        known=config.label_names,
        classes=config.label_names,
        side=side or own_side,
        mean=given.mean or defaults.mean,
        std=given.std or defaults.std,
    )
    try:
        with torch.no_grad():
            model.network().eval()(torch.zeros(1, 3, model.side, model.side))
    except SafetensorError as error:
        raise InputError(f"{weights}: not a safetensors file ({error}).") from None
    except (RuntimeError, AssertionError, TypeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{weights}: does not run as {config.architecture} at {model.side} px: {cause:.300}") from None
    return model
