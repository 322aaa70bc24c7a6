"""Finding a pretrained network's safetensors weights, and reading timm's config.json beside them."""

import logging
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from synthgen.errors import InputError, nearest
from synthgen.files import read_json
from synthgen.options import Mistake, validate

WEIGHTS, CONFIG = "model.safetensors", "config.json"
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


def quiet_timm() -> Any:
    """Importing it takes seconds, and the reference classifier does without."""
    import timm

    logging.getLogger("timm").setLevel(logging.ERROR)  # it warns of the head that a backbone leaves out
    return timm


def weights_and_config(spec: str) -> tuple[Path, Path]:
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
        tagged = quiet_timm().list_pretrained()
        if not any(re.fullmatch(rf"{re.escape(name)}(\..+)?", known) for known in tagged):
            raise InputError(f"'{name}' is neither a file nor a pretrained timm model. {nearest(name, tagged)}")
        repository = quiet_timm().models.get_pretrained_cfg(name).hf_hub_id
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
    if not quiet_timm().is_model(config.architecture):
        hint = nearest(config.architecture, quiet_timm().list_models())
        raise InputError(f"{path}: timm has no architecture '{config.architecture}'. {hint}")
    if len(set(config.label_names)) < len(config.label_names):
        raise InputError(f"{path}: label_names lists a class twice.")
    # create_model would read these as files to unpickle, or places to download one from.
    for key in sorted(config.model_args):
        if key.startswith(("pretrained", "checkpoint")):
            raise InputError(f"{path}: model_args may shape the network, but not load weights with '{key}'.")
    return config
