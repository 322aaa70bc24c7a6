"""A recipe file and its settings to a Recipe, or to one error that lists every mistake."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from synthgen.augment.steps import parse_pipeline
from synthgen.component import StreamOptions
from synthgen.errors import InputError, nearest
from synthgen.options import Location, Mistake, Model, validate
from synthgen.recipe.arms import declared_arms
from synthgen.recipe.model import Entry, Layout, Output, Recipe, over_limit, upstream
from synthgen.recipe.settings import apply_settings
from synthgen.recipe.variables import Variables
from synthgen.recipe.wiring import Wiring
from synthgen.registry import SECTIONS
from synthgen.yaml_file import read_yaml


def load_recipe(path: Path, settings: Sequence[str] = ()) -> Recipe:
    document = read_yaml(path)
    if not isinstance(document.data, dict):
        raise InputError(f"{path}:1: a recipe is a mapping with the keys name, sources or generators, and splits.")
    apply_settings(document, settings)
    variables = Variables(document)
    loader = _Loader(path, variables.fill(), variables.unset)
    recipe = loader.load()
    for mistake in loader.mistakes:
        if name := variables.unset.get(mistake.at):
            mistake = Mistake(mistake.at, f"the var '{name}' has no value. Give one with --set {name}=VALUE.")
        if mistake.at not in variables.unknown:
            document.mistakes.append(mistake)
    document.refuse_mistakes()
    assert recipe is not None
    return recipe


class _Loader:
    def __init__(self, path: Path, data: dict[str, Any], unset: dict[Location, str]) -> None:
        self.path, self.data, self.unset = path, data, unset
        self.mistakes: list[Mistake] = []
        self.path_settings: set[str] = set()
        self.wiring = Wiring(self.mistakes)

    def load(self) -> Recipe | None:
        wiring = self.wiring
        layout = self._validate(Layout, self.data, ())
        output = self._validate(Output, self._section("output"), ("output",))
        wiring.image_format = output.image if output else "png"  # one mistake causes no second
        for section in SECTIONS:
            for name, raw in self._section(section).items():
                self._stream(section, name, raw)
        plain = json.loads(json.dumps(self._section("augmentations")))
        for name, raw in plain.items():
            wiring.augmentations[name] = parse_pipeline(raw, ("augmentations", name), self.mistakes)
        for name, raw in self._section("splits").items():
            self._split(name, raw)
        splits = wiring.connect()
        for name, split in splits.items():
            # Entries without a count add to this when their sources are opened.
            if reason := over_limit(sum(entry.count or 0 for entry in split), output.shard_size if output else None):
                self.mistakes.append(Mistake(("splits", name), reason))
        arms = declared_arms(self._section("arms"), wiring)
        if self.mistakes or layout is None or output is None:
            return None
        entries = [entry for split in splits.values() for entry in split]
        streams = {name: wiring.streams[name] for name in upstream(wiring.streams, (e.stream for e in entries))}
        description = layout.model_dump(mode="json", include={"name", "seed", "classes"}, exclude_none=True)
        for name, options in streams.items():
            section = wiring.sections[name]
            picker = SECTIONS[section][0]
            given = options.model_dump(mode="json", by_alias=True, exclude_defaults=True)
            description.setdefault(section, {})[name] = {picker: str(self.data[section][name][picker]), **given}
        description |= {
            "augmentations": {entry.augment: plain[entry.augment] for entry in entries if entry.augment},
            "splits": {n: [e.model_dump(by_alias=True, exclude_none=True) for e in s] for n, s in splits.items()},
            "output": output.model_dump(exclude_none=True),
        }
        return Recipe(
            path=self.path,
            name=layout.name,
            seed=layout.seed,
            classes=layout.classes,
            streams=streams,
            augmentations=wiring.augmentations,
            splits=splits,
            arms=arms,
            output=output,
            description=description,
            path_settings=frozenset(self.path_settings),
        )

    def _validate(self, model: type[Model], raw: object, at: Location) -> Model | None:
        return validate(model, raw, at, self.mistakes, folder=self.path.parent, path_settings=self.path_settings)

    def _section(self, key: str) -> dict[str, Any]:
        return self.data[key] if isinstance(self.data.get(key), dict) else {}

    def _stream(self, section: str, name: str, raw: Any) -> None:
        at = (section, name)
        picker, kinds = SECTIONS[section]
        if self.wiring.sections.setdefault(name, section) != section:
            self.mistakes.append(Mistake(at, "a source has this name too. Rename one of them."))
        elif not isinstance(raw, dict) or picker not in raw:
            self.mistakes.append(Mistake(at, f"needs a '{picker}', one of: {', '.join(kinds)}."))
        elif (kind := kinds.get(str(raw[picker]))) is None:
            self.mistakes.append(Mistake((*at, picker), f"unknown {picker}. {nearest(raw[picker], kinds)}"))
        elif variable := self.unset.get((*at, kind.essential)):
            self.wiring.off[name] = {variable}
        else:
            self.wiring.kinds[name] = kind
            options: StreamOptions | None = self._validate(kind, {k: v for k, v in raw.items() if k != picker}, at)
            if options is not None:
                self.wiring.streams[name] = options
            # Read from the raw options, so that a mistake in another of them hides none here.
            self.wiring.inputs[name] = kind.named_inputs(raw)

    def _split(self, name: str, raw: Any) -> None:
        at = ("splits", name)
        if not re.fullmatch(r"[A-Za-z0-9_]{1,40}", name) or name == "all":
            self.mistakes.append(Mistake(at, "a split's name is up to 40 of a-z, A-Z, 0-9 and _, and not 'all'."))
        if not isinstance(raw, list) or not raw:
            self.mistakes.append(Mistake(at, "should be a list of entries such as '- {from: photos}'."))
            return
        self.wiring.splits[name] = [
            (item if isinstance(item, dict) else {}, self._validate(Entry, item, (*at, index)))
            for index, item in enumerate(raw)
        ]
