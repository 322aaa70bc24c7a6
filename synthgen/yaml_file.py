"""YAML as plain data that knows its lines. It is YAML 1.2, read by the library that DVC reads it with."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.reader import ReaderError

from synthgen.errors import InputError
from synthgen.fields import WrittenFloat, WrittenInt
from synthgen.files import read_text
from synthgen.options import Location, Mistake

MAX_CHARACTERS = 1_000_000
MAX_VALUES = 100_000  # with aliases expanded
MAX_DEPTH = 32
_TAG = "tag:yaml.org,2002:"


@dataclass
class Document:
    origin: str
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)
    settings: dict[Location, str] = field(default_factory=dict)  # what the command line overrode
    mistakes: list[Mistake] = field(default_factory=list)

    def refuse_mistakes(self) -> None:
        if self.mistakes:
            located = sorted(dict.fromkeys(map(self._locate, self.mistakes)), key=lambda pair: pair[0])
            raise InputError("\n".join(text for _, text in located))

    def _locate(self, mistake: Mistake) -> tuple[int, str]:
        parents = [mistake.at[:length] for length in range(len(mistake.at), -1, -1)]
        line = next((self.lines[at] for at in parents if at in self.lines), 1)
        key = ".".join(map(str, mistake.at))
        setting = next((f" (from --set {self.settings[at]})" for at in parents if at in self.settings), "")
        return line, f"{self.origin}:{line}: {key}{setting}{': ' if key else ''}{mistake.message}"


def read_yaml(path: Path) -> Document:
    return parse_yaml(read_text(path), str(path))


def parse_yaml(text: str, origin: str) -> Document:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{origin}: longer than the limit of {MAX_CHARACTERS:,} characters.")
    reader = _Reader(origin)
    try:
        root = reader.yaml.compose(text)
        reader.document.data = None if root is None else reader.value(root, ())
    except MarkedYAMLError as error:
        raise InputError(f"{origin}:{error.problem_mark.line + 1}: not valid YAML: {_explain(error, text)}") from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{origin}:{line}: not valid YAML: remove the character U+{error.character:04X}.") from None
    except (ValueError, OverflowError, AssertionError) as error:  # a bad \U escape or %YAML version
        raise InputError(f"{origin}: not valid YAML: {error}.") from None
    except RecursionError:
        raise InputError(f"{origin}: nested deeper than the limit of {MAX_DEPTH} levels.") from None
    return reader.document


def _explain(error: MarkedYAMLError, text: str) -> str:
    problem, at = str(error.problem), error.problem_mark.index
    if "\\t" in problem:
        return "found a tab. Indent with spaces."
    if "\xa0" in "".join(text.split("\n")[max(0, error.problem_mark.line - 1) : error.problem_mark.line + 1]):
        return "this line or the one above holds a no-break space (U+00A0). Type a plain space."
    if text.startswith("```", at):
        return "remove the Markdown fence (```)."
    if text[at - 1 : at + 1] == "${":
        return 'inside [...] or {...}, a var needs quotes: "${name}".'
    if "another document" in problem:
        return "--- starts a second document, and a file holds only one."
    if "escape" in f"{error.context} {problem}":
        return f"{problem}. A backslash needs single quotes, and a path takes forward slashes."
    if error.context_mark:
        return f"{problem}. That was {error.context} from line {error.context_mark.line + 1}."
    return f"{problem}."


def is_unicode(text: str) -> bool:
    return not re.search("[\ud800-\udfff]", text)


class _Reader:
    def __init__(self, origin: str) -> None:
        self.yaml = YAML(typ="safe", pure=True)
        self.document = Document(origin)
        self.yaml.composer.warn_double_anchors = False  # valid YAML: the later anchor wins
        self.values = 0

    def value(self, node: Node, at: Location) -> Any:
        self._count(node, len(at))
        self.document.lines.setdefault(at, node.start_mark.line + 1)
        if isinstance(node, ScalarNode):
            return self._scalar(node, at)
        if node.tag not in (f"{_TAG}map", f"{_TAG}seq"):
            self.document.mistakes.append(Mistake(at, f"the tag {node.tag} is not allowed: this file is plain data."))
        if isinstance(node, MappingNode):
            return {key: self.value(child, (*at, key)) for key, child in self._entries(node, at, len(at)).items()}
        return [self.value(child, (*at, index)) for index, child in enumerate(node.value)]

    def _count(self, node: Node, depth: int) -> None:
        self.values += 1
        if self.values > MAX_VALUES or depth > MAX_DEPTH:
            raise InputError(
                f"{self.document.origin}:{node.start_mark.line + 1}: over the limit of {MAX_VALUES:,} values "
                f"or {MAX_DEPTH} levels, with aliases expanded."
            )

    def _entries(self, node: MappingNode, at: Location, depth: int) -> dict[str, Node]:
        inherited: dict[str, Node] = {}
        own: dict[str, Node] = {}
        first_lines: dict[str, int] = {}
        for key, child in node.value:
            self._count(key, depth)
            if not isinstance(key, ScalarNode):
                self.document.mistakes.append(Mistake(at, "a key should be a name, not a list or mapping."))
            elif key.tag == f"{_TAG}merge":
                for parent in child.value if isinstance(child.value, list) and child.id == "sequence" else [child]:
                    if isinstance(parent, MappingNode):
                        inherited = self._entries(parent, at, depth + 1) | inherited
                    else:
                        self.document.mistakes.append(Mistake(at, "<< merges mappings only."))
            else:
                if not is_unicode(key.value):
                    self.document.mistakes.append(Mistake(at, "a key holds half of a \\u pair."))
                    continue
                if key.value in own:
                    message = f"duplicate key, first given on line {first_lines[key.value]}."
                    self.document.mistakes.append(Mistake((*at, key.value), message))
                own[key.value] = child
                self.document.lines[*at, key.value] = key.start_mark.line + 1
                first_lines.setdefault(key.value, key.start_mark.line + 1)
        return inherited | own

    def _scalar(self, node: ScalarNode, at: Location) -> Any:
        kind = str(node.tag).removeprefix(_TAG)
        if kind in ("int", "float", "bool"):
            try:
                value = self.yaml.constructor.yaml_constructors[node.tag](self.yaml.constructor, node)
            except (ValueError, LookupError):
                self.document.mistakes.append(Mistake(at, f"{node.value!r:.60} is no valid {kind}. Quote it if text."))
                return node.value
            if kind != "bool":
                value = WrittenInt(value) if kind == "int" else WrittenFloat(value)
                value.text = node.value
            return value
        if not is_unicode(node.value):
            self.document.mistakes.append(Mistake(at, "holds half of a \\u pair. Write the character itself."))
            return node.value.encode(errors="replace").decode()
        if kind not in ("str", "null", "timestamp", "value"):
            self.document.mistakes.append(Mistake(at, f"the tag {node.tag} is not allowed: this file is plain data."))
        return None if kind == "null" else node.value
