"""A recipe for a user's source that builds as it is."""

import glob
import itertools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from synthgen.component import Progress
from synthgen.errors import InputError
from synthgen.files import read_text, replace_text
from synthgen.recipe.model import TRAIN
from synthgen.sources.guess import guess, leaks
from synthgen.sources.survey import survey
from synthgen.wording import first_few
from synthgen.yaml_editor import dumped

_LABELLED, _UNLABELLED = "photos", "unlabelled"
_HEADER = "# yaml-language-server: $schema=recipe.schema.json\n"
_HINT = (
    "# Nothing is held out. For a test split, give the source 'split: {train: 0.9, test: 0.1}',\n"
    "# and add 'test: [{from: photos}]' under splits.\n"
)


@dataclass(frozen=True)
class Draft:
    name: str
    body: str
    format: str
    images: int
    left_out: int

    def save(self, folder: Path) -> Path:
        """Under a name that no other recipe there has."""
        for name in itertools.chain([self.name], (f"{self.name}_{number}" for number in itertools.count(2))):
            path, text = folder / f"{name}.yaml", f"{_HEADER}{dumped({'name': name})}\n{self.body}"
            if not path.exists():
                replace_text(path, text)
            if read_text(path) == text:
                break
        return path


def draft_recipe(place: str, format_name: str | None, project: Path, progress: Progress) -> Draft:
    guessed = guess(place, progress, format_name)
    path = guessed.options["path"]
    if isinstance(path, Path) and project.resolve().is_relative_to(path.resolve()):
        raise InputError(
            f"{project} lies inside {path}, so its datasets would be read as input. Choose another folder."
        )
    found = survey(guessed.format, guessed.options, progress)
    if not found.images:
        raise InputError(f"No image can be read as {guessed.format}.\n{first_few(found.problems)}")
    surveys, images = {_LABELLED: (guessed.options, found)}, dict(found.images)
    if guessed.unlabelled and (rest := survey(guessed.format, guessed.unlabelled, progress)).images:
        surveys[_UNLABELLED] = guessed.unlabelled, rest
        images |= {file: (_UNLABELLED, checksum) for file, (_, checksum) in rest.images.items()}
    leaking = leaks(images)
    sources: dict[str, Any] = {}
    splits: dict[str, Any] = {}
    for name, (options, seen) in surveys.items():
        if not (kept := {images[file][0]: None for file in seen.images if file not in leaking}):
            continue
        sources[name] = {"format": guessed.format, **{k: _written(v, project / "recipes") for k, v in options.items()}}
        if seen.problems:
            sources[name]["skip_bad_files"] = True
        if excluded := [file for file in seen.images if file in leaking]:
            sources[name]["exclude"] = [_without_var(file) for file in excluded]
        for split in sorted(kept, key=lambda split: split != TRAIN):
            splits.setdefault(split, []).append({"from": name})
    text = dumped({"sources": sources}).replace("    exclude:\n", "    exclude: # copies of another split's images\n")
    hint = _HINT if splits.keys() <= {TRAIN, _UNLABELLED} else ""
    body = f"{text}\n{hint}{dumped({'splits': splits})}"
    problems = len(leaking) + sum(len(seen.problems) for _, seen in surveys.values())
    return Draft(guessed.name, body, guessed.format, len(images) - len(leaking), problems)


def _without_var(file: str) -> str:
    """A pattern that matches only this file, since a recipe has no way to write ${ as text."""
    return glob.escape(file).replace("${", "$[{]") if "${" in file else file


def _written(value: object, recipes: Path) -> object:
    return Path(os.path.relpath(value, recipes.resolve())).as_posix() if isinstance(value, Path) else value
