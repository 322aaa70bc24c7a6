"""A dataset as one HTML page."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

import yaml
from jinja2 import Environment, StrictUndefined

from synthgen import __version__
from synthgen.report.before import Originals
from synthgen.report.curves import training_curves
from synthgen.report.evaluations import evaluation
from synthgen.report.gallery import gallery
from synthgen.report.overlays import FAR, IGNORED, NEAR, SOILING, Colour, colour
from synthgen.report.surroundings import Surroundings
from synthgen.store.index import Index
from synthgen.wording import counted


def page(folder: Path, index: Index, around: Surroundings, originals: Originals, count: int | None) -> tuple[str, int]:
    """The HTML, and how many samples it shows."""
    evaluations = [evaluation(results, index.fingerprint) for results in around.evaluations]
    curves = training_curves(around.models)
    colours = [_css(colour(number)) for number in range(len(index.classes))]
    data = gallery(folder, index, originals, count) | {"classes": index.classes, "colours": colours}
    data["legends"] = {
        "mask": {"ignored": _css(IGNORED)},
        "soiling": {name: _css(own) for name, own in SOILING.items()},
        **{name: {f"{NEAR} m": "#d93806", f"{FAR} m": "#4458cb"} for name in ("depth", "LiDAR")},
    }
    script = _asset("page.js")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}  # and so keys keep their order
    environment.filters |= {"grouped": "{:,}".format, "counted": counted}
    html = environment.from_string(_asset("page.html")).render(
        index=index,
        version=__version__,
        streams=list(dict.fromkeys(name for split in index.splits.values() for name in split.streams)),
        balance={
            name: [(label, own, split.classes.get(own, 0)) for label, own in enumerate(index.classes)]
            for name, split in index.splits.items()
            if split.classes
        },
        curves=curves,
        absent_models=[name for name, model in around.models.items() if not model.is_dir()],
        evaluations=evaluations,
        recipe=yaml.safe_dump(index.recipe, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110),
        data=data,
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return html, len(data["samples"])


def _asset(name: str) -> str:
    return files("synthgen.report").joinpath(name).read_text(encoding="utf-8")


def _css(own: Colour) -> str:
    return f"#{bytes(own).hex()}"
