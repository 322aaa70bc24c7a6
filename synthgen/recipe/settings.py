"""--set KEY=VALUE: applying it to a recipe, and saving it into the file."""

import io
import json
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from synthgen.errors import InputError, nearest
from synthgen.fields import Written, WrittenText
from synthgen.files import read_text, replace_text
from synthgen.options import Location
from synthgen.recipe.model import Layout
from synthgen.yaml_file import Document, parse_yaml, read_yaml


def text_from(text: str, setting: str | None) -> WrittenText:
    value = WrittenText(text)
    value.text, value.setting = text, setting
    return value


def apply_settings(document: Document, settings: Sequence[str]) -> None:
    for setting in settings:
        key, value = _parse(setting)
        document.settings[_assign(document.data, key, value)] = key


def save_settings(path: Path, settings: Sequence[str], path_settings: Collection[str]) -> None:
    """Write validated settings into the recipe, keeping its comments, with paths made relative to it."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    tree, expected = yaml.load(read_text(path)), read_yaml(path)
    for key, value in map(_parse, settings):
        if key in path_settings:
            value = Path(os.path.relpath(Path(str(value)).expanduser().resolve(), path.parent.resolve())).as_posix()
        _assign(tree, key, _dumpable(value, yaml))
        _assign(expected.data, key, value)
    text = io.StringIO()
    yaml.dump(tree, text)
    if json.dumps(parse_yaml(text.getvalue(), str(path)).data, sort_keys=True) != json.dumps(
        expected.data, sort_keys=True
    ):
        raise InputError(f"{path}: --save would change other values too, through a YAML anchor. Edit the file by hand.")
    replace_text(path.resolve(), text.getvalue())


def _dumpable(value: Any, yaml: YAML) -> Any:
    if isinstance(value, dict):
        return {key: _dumpable(child, yaml) for key, child in value.items()}
    if isinstance(value, list):
        return [_dumpable(child, yaml) for child in value]
    if isinstance(value, Written):
        return value.text if isinstance(value, str) else yaml.load(value.text)
    return value


def _parse(setting: str) -> tuple[str, Any]:
    key, equals, text = setting.partition("=")
    if not key or not equals:
        raise InputError(f"--set {setting}: expected KEY=VALUE.")
    # Anything but a list, a mapping or a simple word is text as typed, so a path may hold # or a colon.
    is_yaml = re.fullmatch(r"""[\[{"'].*|[+-]?[\w.][\w.+-]*|""", text, re.DOTALL)
    document = parse_yaml(text, f"--set {key}") if is_yaml else Document(key, text)
    document.refuse_mistakes()
    return key, _mark(document.data, key)


def _mark(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return {name: _mark(child, f"{key}.{name}") for name, child in value.items()}
    if isinstance(value, Written):
        value.setting = key
    return text_from(value, key) if isinstance(value, str) else value


def _assign(root: Any, key: str, value: Any) -> Location:
    variables = root["vars"] if isinstance(root.get("vars"), dict) else {}
    steps = ["vars", key] if key in variables else re.sub(r"\[(\d+)\]", r".\1", key).split(".")
    if steps[0] not in Layout.model_fields or (steps[0] == "vars" and steps[1:2] and steps[1] not in variables):
        wrong = steps[1] if steps[0] == "vars" else steps[0]
        raise InputError(f"--set {key}: no such var or key. {nearest(wrong, [*variables, *Layout.model_fields])}")
    parent, at = root, list[str | int]()
    for step in steps:
        if at:
            if isinstance(parent, dict) and parent.get(at[-1]) is None:
                parent[at[-1]] = {}
            parent = parent[at[-1]]
        if isinstance(parent, dict):
            at.append(step)
        elif isinstance(parent, list) and step.isdecimal() and int(step) < len(parent):
            at.append(int(step))
        else:
            holds = f"a list with positions 0 to {len(parent) - 1}" if isinstance(parent, list) else "a single value"
            raise InputError(f"--set {key}: {'.'.join(map(str, at))} is {holds}, so it has no '{step}'.")
    parent[at[-1]] = value
    return tuple(at)
