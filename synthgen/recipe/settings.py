"""--set KEY=VALUE: applying it to a recipe, and saving it into the file."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml.error import YAMLError

from synthgen.errors import InputError, nearest
from synthgen.fields import Written, WrittenText, absolute_path
from synthgen.files import read_text, replace_text
from synthgen.options import Location
from synthgen.recipe.model import Layout
from synthgen.yaml_editor import dumped, editable
from synthgen.yaml_file import Document, is_unicode, parse_yaml, read_yaml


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
    expected = read_yaml(path).data
    try:
        tree = editable(read_text(path))
    except YAMLError:
        raise InputError(f"{path}: --save cannot rewrite this file. Edit it by hand.") from None
    for key, value in map(_parse, settings):
        value = _rebased(value, path.parent.resolve(), path_settings)
        _assign(tree, key, _dumpable(value))
        _assign(expected, key, value)
    text = dumped(tree)
    saved = parse_yaml(text, str(path))
    if saved.mistakes or _spelt(saved.data) != _spelt(expected):
        raise InputError(f"{path}: --save would change other values too, such as an alias. Edit the file by hand.")
    replace_text(path.resolve(), text)


def _each(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _each(child, change) for key, child in value.items()}
    return [_each(child, change) for child in value] if isinstance(value, list) else change(value)


def _rebased(value: Any, folder: Path, path_settings: Collection[str]) -> Any:
    def rebase(leaf: Any) -> Any:
        if not isinstance(leaf, Written) or leaf.setting not in path_settings:
            return leaf
        path = Path(os.path.relpath(absolute_path(Path.cwd(), leaf.text), folder)).as_posix()
        return path if "/" in path else f"./{path}"  # a bare name might mean bundled artwork

    return _each(value, rebase)


def _dumpable(value: Any) -> Any:
    def plain(leaf: Any) -> Any:
        if not isinstance(leaf, Written):
            return leaf
        return leaf.text if isinstance(leaf, str) else editable(leaf.text)

    return _each(value, plain)


def _spelt(data: Any) -> Any:
    """A form in which the classes 1.1 and 1.10 differ."""
    return _each(data, lambda leaf: (isinstance(leaf, str), str(leaf)))


def _parse(setting: str) -> tuple[str, Any]:
    key, equals, text = setting.partition("=")
    if not key or not equals:
        raise InputError(f"--set {setting}: expected KEY=VALUE.")
    if not is_unicode(setting):
        raise InputError(f"--set {setting!r}: this is not UTF-8 text.")
    # Anything but a list, a mapping or a simple word is text as typed, so a path may hold # or a colon.
    is_yaml = re.fullmatch(r"""[\[{"'].*|[+-]?[\w.][\w.+-]*|""", text, re.DOTALL)
    document = parse_yaml(text, f"--set {key}") if is_yaml else Document(key, text)
    document.refuse_mistakes()
    return key, _mark(document.data, key)


def _mark(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return {name: _mark(child, f"{key}.{name}") for name, child in value.items()}
    if isinstance(value, list):
        return [_mark(child, f"{key}.{index}") for index, child in enumerate(value)]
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
