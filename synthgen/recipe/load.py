"""A recipe file and its settings to a Recipe, or to one error that lists every mistake."""

import json
from collections.abc import Sequence
from pathlib import Path

from synthgen.augment.steps import parse_pipeline
from synthgen.errors import InputError
from synthgen.options import Mistake
from synthgen.recipe.arms import declared_arms
from synthgen.recipe.draft import Draft
from synthgen.recipe.model import MAX_GENERATORS, TRAIN, Layout, Output, Recipe, upstream
from synthgen.recipe.settings import apply_settings
from synthgen.recipe.splits import Splits
from synthgen.recipe.streams import Streams
from synthgen.recipe.variables import Variables
from synthgen.registry import SECTIONS
from synthgen.yaml_file import read_yaml


def load_recipe(path: Path, settings: Sequence[str] = ()) -> Recipe:
    document = read_yaml(path)
    if not isinstance(document.data, dict):
        raise InputError(f"{path}:1: a recipe is a mapping with the keys name, sources or generators, and splits.")
    apply_settings(document, settings)
    variables = Variables(document)
    draft = Draft(path.parent, variables.fill(), variables.unset)
    recipe = _checked(path, draft)
    for mistake in draft.mistakes:
        if name := variables.unset.get(mistake.at):
            mistake = Mistake(mistake.at, f"the var '{name}' has no value. Give one with --set {name}=VALUE.")
        if mistake.at not in variables.unknown:
            document.mistakes.append(mistake)
    document.refuse_mistakes()
    assert recipe is not None
    return recipe


def _checked(path: Path, draft: Draft) -> Recipe | None:
    if len(draft.section("generators")) > MAX_GENERATORS:
        draft.refuse(("generators",), f"over the limit of {MAX_GENERATORS}. Divide them among several recipes.")
        return None
    layout = draft.validate(Layout, draft.data, ())
    output = draft.validate(Output, draft.section("output"), ("output",))
    streams = Streams(draft)
    steps = json.loads(json.dumps(draft.section("augmentations")))  # without their spellings
    augmentations = {name: parse_pipeline(raw, ("augmentations", name), draft.mistakes) for name, raw in steps.items()}
    splits = Splits(draft, streams, augmentations, output).entries
    arms = declared_arms(draft, streams, splits.get(TRAIN, ()))
    if draft.mistakes or layout is None or output is None:
        return None

    entries = [entry for split in splits.values() for entry in split]
    used = {name: streams.options[name] for name in upstream(streams.options, (entry.stream for entry in entries))}
    description, packages = layout.model_dump(mode="json", include={"name", "seed", "classes"}, exclude_none=True), {}
    for name, options in used.items():
        picker, kinds = SECTIONS[section := streams.declared[name].at[0]]
        kind = str(draft.data[section][name][picker])
        given = options.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        description.setdefault(section, {})[name] = {picker: kind, **given}
        if package := kinds.package_of(kind):
            packages[name] = package
    description |= {
        "augmentations": {entry.augment: steps[entry.augment] for entry in entries if entry.augment},
        "splits": {n: [e.model_dump(by_alias=True, exclude_none=True) for e in s] for n, s in splits.items()},
        "output": output.model_dump(exclude_none=True),
    }
    return Recipe(
        path=path,
        name=layout.name,
        seed=layout.seed,
        classes=layout.classes,
        streams=used,
        packages=packages,
        augmentations=augmentations,
        splits=splits,
        arms=arms,
        output=output,
        description=description,
        path_settings=frozenset(draft.path_settings),
    )
