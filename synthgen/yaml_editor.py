"""Rewriting a user's YAML file, with its comments, quotes and spellings."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarstring import ScalarString

_TAG = "tag:yaml.org,2002:"


class _Verbatim(ScalarString):
    """A number or date in a file that is being rewritten. It keeps its spelling, since it may be a name."""

    tag: str

    @classmethod
    def of(cls, node: ScalarNode) -> "_Verbatim":
        value = cls(node.value, anchor=node.anchor)
        value.tag = str(node.tag)
        return value


class _Constructor(RoundTripConstructor): ...


class _Representer(RoundTripRepresenter): ...


for _kind in ("int", "float", "timestamp"):
    _Constructor.add_constructor(f"{_TAG}{_kind}", lambda _, node: _Verbatim.of(node))
_Representer.add_representer(
    _Verbatim, lambda dumper, value: dumper.represent_scalar(value.tag, str(value), anchor=value.yaml_anchor(any=True))
)
_Representer.add_representer(type(None), lambda dumper, _: dumper.represent_scalar(f"{_TAG}null", "null"))


def _editor() -> YAML:
    yaml = YAML()
    yaml.Constructor, yaml.Representer = _Constructor, _Representer
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def editable(text: str) -> Any:
    return _editor().load(text)


def dumped(tree: Any) -> str:
    text = io.StringIO()
    _editor().dump(tree, text)
    return text.getvalue()
