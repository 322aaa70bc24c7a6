"""What the rows work on. Each input is made when a row first asks for it."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.layouts import LAYOUTS
from benchmarks.pictures import LABELS, Size, pictures
from benchmarks.timing import execute
from synthgen.recipe.model import Recipe
from synthgen.sample import Stream

if TYPE_CHECKING:
    from torch import nn

Options = dict[str, Any]
ARCHITECTURE, SIDE = "resnet18", 64


@dataclass(frozen=True)
class Inputs:
    data: Path
    yardstick: Path
    datum: Path | str
    scratch: Path

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @cache  # noqa: B019
    def folder(self, format_name: str, size: Size, count: int) -> Path:
        (folder := self.new_folder() / format_name).mkdir()
        for name, content in LAYOUTS[format_name].files(pictures(self.data, size, count)):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    def source(self, format_name: str, size: Size, count: int) -> Options:
        path = str(self.folder(format_name, size, count))
        return {"format": format_name, "path": path, **LAYOUTS[format_name].options}

    def recipe(self, source: Options, entry: Mapping[str, object] | None = None, **sections: object) -> Path:
        """Its source is named `source`, and its one split has one entry."""
        recipe = {"name": "timed", "sources": {"source": source}, "splits": {"train": [entry or {"from": "source"}]}}
        (path := self.new_folder() / "timed.yaml").write_text(json.dumps(recipe | sections))
        return path

    def built(self, recipe: Path) -> Path:
        execute(["synthgen", "build", recipe, "--out", "dataset"], recipe.parent)
        return recipe.with_name("dataset")

    @cache  # noqa: B019
    def artwork(self) -> Path:
        """Of three classes."""
        folder = self.new_folder()
        for drawings in sorted(self.data.glob("signs/germany/artwork/*"))[:3]:
            shutil.copytree(drawings, folder / drawings.name)
        return folder

    @cache  # noqa: B019
    def network(self) -> Path:
        """The classifier, in timm's layout."""
        from safetensors.torch import save_file

        save_file(classifier().state_dict(), (folder := self.new_folder()) / "model.safetensors")
        config = {"architecture": ARCHITECTURE, "label_names": list(map(str, range(LABELS)))}
        (folder / "config.json").write_text(json.dumps(config | {"pretrained_cfg": {"input_size": [3, SIDE, SIDE]}}))
        return folder


def classifier() -> "nn.Module":
    """Random weights take as long as trained ones, and need no download."""
    import timm
    import torch

    torch.manual_seed(0)
    return timm.create_model(ARCHITECTURE, num_classes=LABELS).eval().requires_grad_(False)


def open_streams(recipe: Recipe) -> Mapping[str, Stream]:
    """As a build does before it writes shards: sources are indexed and hashed, and generators fitted."""
    from synthgen.build.streams import open_splits
    from synthgen.store.models import ModelCache

    models = ModelCache(recipe.path.with_name("models"), None, False)
    return open_splits(recipe, models, "cpu", lambda title, total: nullcontext(lambda done: None)).streams
