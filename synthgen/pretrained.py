"""A pretrained network: a timm architecture, safetensors weights, and timm's config.json for the rest."""

import dataclasses
import logging
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import torch
from pydantic import BaseModel, ConfigDict, Field
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from synthgen.errors import InputError, nearest
from synthgen.files import appearing_whole, read_json, read_text, replace_json
from synthgen.options import Mistake, validate
from synthgen.store.folder import refuse_file

WEIGHTS, CONFIG = "model.safetensors", "config.json"
_HEAD_SPEED = 10  # new classes start from zero, while the rest needs only adjusting
_PICKLES = {".pt", ".pth", ".bin", ".ckpt", ".pkl", ".pickle", ".tar"}
_EXAMPLE = (
    '{"architecture": "resnet18", "label_names": ["stop", "give_way"],\n'
    ' "pretrained_cfg": {"input_size": [3, 64, 64], "mean": [0.5, 0.5, 0.5], "std": [0.5, 0.5, 0.5]}}'
)
_Positive = Annotated[float, Field(gt=0)]


class _Preprocessing(BaseModel):
    input_size: tuple[int, Annotated[int, Field(ge=8, le=2048)], int] | None = None
    mean: tuple[float, float, float] | None = None
    std: tuple[_Positive, _Positive, _Positive] | None = None


class _Config(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, protected_namespaces=())

    architecture: str
    label_names: tuple[str, ...] = ()
    global_pool: str | None = None
    model_args: dict[str, Any] = {}
    pretrained_cfg: _Preprocessing = _Preprocessing()
    synthgen: dict[str, Any] = {}  # how it was trained, if synthgen saved it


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
        model = _timm().create_model(self.architecture, num_classes=len(self.classes), **self.arguments)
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
            return Backbone(_timm().create_model(self.architecture, True, **options), self.mean, self.std)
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


def _timm() -> Any:
    """Importing it takes seconds, and the reference classifier does without."""
    import timm

    logging.getLogger("timm").setLevel(logging.ERROR)  # it warns of the head that a backbone leaves out
    return timm


def _head_prefixes(model: nn.Module) -> tuple[str, ...]:
    heads = vars(model)["pretrained_cfg"]["classifier"]
    return tuple(f"{head}." for head in ([heads] if isinstance(heads, str) else heads))


def load_pretrained(spec: str, side: int | None = None, backbone_side: int | None = None) -> Pretrained:
    """`spec` is a timm name, hf-hub:OWNER/NAME, a safetensors file or its folder.

    The input size is `side`, or `backbone_side` for weights without class names, or else the weights' own.
    """
    weights, config_path = _files(spec)
    config = read_config(config_path)
    defaults = _timm().models.get_pretrained_cfg(config.architecture)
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


def _files(spec: str) -> tuple[Path, Path]:
    path = Path(spec).expanduser()
    if path.suffix.lower() in _PICKLES:
        raise InputError(
            f"{spec}: this is a pickle, which can run code, so it is not opened. "
            "Save the state_dict with safetensors.torch.save_file."
        )
    if not (path.exists() or path.suffix == ".safetensors" or "/" in spec) or spec.startswith("hf-hub:"):
        return _download(spec)
    weights = path / WEIGHTS if path.is_dir() else path
    if not weights.is_file():
        raise InputError(f"{weights} does not exist. A model on the Hugging Face hub is named hf-hub:OWNER/NAME.")
    for config in (weights.with_suffix(".json"), weights.with_name(CONFIG)):
        if config.is_file():
            return weights, config
    raise InputError(
        f"{weights}: weights alone do not say what they are. Write {weights.with_suffix('.json')} with the timm "
        f"architecture, the classes in id order and the preprocessing:\n{_EXAMPLE}"
    )


def _download(name: str) -> tuple[Path, Path]:
    # Not timm's own loader, which falls back on a pickle.
    from huggingface_hub import hf_hub_download

    repository = name.removeprefix("hf-hub:")
    if repository == name:
        tagged = _timm().list_pretrained()
        if not any(re.fullmatch(rf"{re.escape(name)}(\..+)?", known) for known in tagged):
            raise InputError(f"'{name}' is neither a file nor a pretrained timm model. {nearest(name, tagged)}")
        repository = _timm().models.get_pretrained_cfg(name).hf_hub_id
    try:
        return Path(hf_hub_download(repository, WEIGHTS)), Path(hf_hub_download(repository, CONFIG))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot download '{name}' from the Hugging Face hub: {' '.join(str(error).split()):.200}\n"
            f"Without a connection, give a folder that holds its {WEIGHTS} and {CONFIG}."
        ) from None


def read_config(path: Path) -> _Config:
    mistakes: list[Mistake] = []
    config = validate(_Config, read_json(path, f"It should look like this:\n{_EXAMPLE}"), (), mistakes)
    if config is None:
        lines = [f"{path}: {'.'.join(map(str, mistake.at))} {mistake.message}" for mistake in mistakes]
        raise InputError("\n".join([*lines, "It should look like this:", _EXAMPLE]))
    if not _timm().is_model(config.architecture):
        hint = nearest(config.architecture, _timm().list_models())
        raise InputError(f"{path}: timm has no architecture '{config.architecture}'. {hint}")
    if len(set(config.label_names)) < len(config.label_names):
        raise InputError(f"{path}: label_names lists a class twice.")
    # create_model would read these as files to unpickle, or places to download one from.
    for key in sorted(config.model_args):
        if key.startswith(("pretrained", "checkpoint")):
            raise InputError(f"{path}: model_args may shape the network, but not load weights with '{key}'.")
    return config
