"""One dvc.yaml: the stages fit and build that synthgen keeps there, among the user's own."""

import shlex
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap

from synthgen.errors import InputError
from synthgen.files import read_text, replace_text
from synthgen.options import Mistake
from synthgen.yaml_editor import dumped, editable
from synthgen.yaml_file import parse_yaml

Recipes = dict[str, list[str]]  # name -> the recipe's file and then its inputs, from the project's root

_NOTE = "# synthgen writes the stages fit and build: `synthgen build RECIPE` adds a recipe. Other stages are yours.\n"
_PROGRAM = 'PATH="$PATH:.venv/bin:.synthgen/bin" synthgen'  # so that dvc works without activating its environment
_PERSIST = {"persist": True}  # or DVC deletes the previous version before the stage runs


class Pipeline:
    def __init__(self, path: Path, to_root: str = "", text: str | None = None) -> None:
        self.path, self._to_root = path, to_root
        self._text = text or (read_text(path) if path.exists() else _NOTE)
        self.recipes = _recipes_in(self._text, str(path))

    def save(self, recipes: Recipes) -> None:
        """Make these the file's recipes. An unchanged file is not written."""
        if not recipes and not self.recipes:
            return
        if (text := self._text_with(recipes)) != self._text:
            replace_text(self.path, text)
        self.recipes = recipes

    def merged_into(self, earlier: str | None, name: str) -> str:
        """An earlier text of this file, with only this recipe brought up to date."""
        base, paths = Pipeline(self.path, self._to_root, earlier or _NOTE), self.recipes[name]
        kept = {other: known for other, known in base.recipes.items() if other == name or known[0] != paths[0]}
        text = base._text_with(kept | {name: paths})
        return self._text if editable(text) == editable(self._text) else text

    def _text_with(self, recipes: Recipes) -> str:
        tree = editable(self._text) or editable(f"{self._text}\nstages:")
        stages = tree["stages"] = tree.get("stages") or {}
        changes = [_merge(stages, key, stage) for key, stage in self._stages(recipes).items()]
        # Not a stage's params: DVC cannot hash those if they hold a date, or keys such as {14: stop, "*": null}.
        gone, kept = ([self._to_root + paths[0] for paths in group.values()] for group in (self.recipes, recipes))
        params = [path for path in tree.get("params") or () if path in kept or path not in gone]
        changes.append(_merge(tree, "params", params + [path for path in kept if path not in params]))
        return dumped(tree) if any(changes) else self._text

    def _stages(self, recipes: Recipes) -> dict[str, Any]:
        # Only `foreach` gives stages names with an @, and its stages all have equally many deps: pad with the recipe.
        width = max(map(len, recipes.values()), default=1)
        items = CommentedMap()
        items.yaml_set_anchor("recipes")
        for name, paths in recipes.items():
            padding = paths[:1] * (width - len(paths))
            argument = f"./{paths[0]}" if paths[0].startswith("-") else paths[0]
            items[name] = {"recipe": paths[0], "quoted": shlex.quote(argument), "deps": paths + padding}

        def stage(command: str, deps: list[str], outs: list[dict[str, Any]]) -> dict[str, Any]:
            return {
                "foreach": items,
                "do": {
                    **({"wdir": self._to_root.rstrip("/")} if self._to_root else {}),
                    "cmd": f"{_PROGRAM} {command} ${{item.quoted}}",
                    "deps": [f"${{item.deps[{slot}]}}" for slot in range(width)] + deps,
                    "outs": outs,
                },
            }

        models = "stores/models/${key}"
        kept = [{"stores/datasets/${key}": {**_PERSIST}}, {"stores/classes/${key}.json": {**_PERSIST, "cache": False}}]
        return {"fit": stage("fit", [], [{models: {**_PERSIST}}]), "build": stage("build", [models], kept)}


@lru_cache(4)  # a command asks several times, and YAML is slow to read
def _recipes_in(text: str, origin: str) -> Recipes:
    document = parse_yaml(text, origin)
    document.refuse_mistakes()
    at: tuple[str, ...] = ()
    try:
        stages = (document.data or {}).get("stages") or {}
        for key in ("fit", "build"):
            at = ("stages", key)
            if key in stages and f"synthgen {key} " not in str(stages[key].get("do", {}).get("cmd")):
                document.mistakes.append(Mistake(at, "synthgen needs this stage name. Rename yours."))
        document.refuse_mistakes()
        items = stages["build"]["foreach"] if "build" in stages else {}
        return {name: list(dict.fromkeys(map(str, [item["recipe"], *item["deps"]]))) for name, item in items.items()}
    except (AttributeError, KeyError, TypeError):
        line = document.lines.get(at, 1)
        raise InputError(f"{origin}:{line}: synthgen cannot read these stages. Restore them from git.") from None


def _merge(tree: Any, key: str, value: Any) -> bool:
    """Replace only what differs, as the user's comments hang on the nodes before them. Says whether anything did."""
    if key != "foreach" and isinstance(value, dict) and isinstance(tree.get(key), dict):
        changes = [_merge(tree[key], name, child) for name, child in value.items()]
        return any(changes)
    # A command may find synthgen in another way: changing that would make every recipe's stages stale.
    if tree.get(key) == value or (key == "cmd" and str(tree.get(key)).endswith(value.partition(" ")[2])):
        return False
    tree[key] = value
    return True
