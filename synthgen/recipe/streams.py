"""A recipe's sources and generators: their kinds, their options, and how they feed each other."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from types import NoneType
from typing import Any, get_args

from synthgen.component import StreamOptions
from synthgen.errors import InputError, nearest
from synthgen.generators.derived import Derived
from synthgen.options import Location
from synthgen.recipe.draft import Draft
from synthgen.registry import SECTIONS

_LABEL_WORDS = {
    "label": "a class",
    "mask": "a mask",
    "objects": "boxes",
    "instances": "instance masks",
    "soiling": "a soiling map",
    "clean": "a clean twin",
    "lidar": "LiDAR points",
    "depth": "a depth map",
}


@dataclass
class Declared:
    """A stream of a known kind, whose options may have mistakes."""

    at: tuple[str, str]  # its section and name
    kind: type[StreamOptions]
    raw: dict[str, Any]
    inputs: dict[Location, str]
    off_by: set[str] = field(default_factory=set)  # the unset vars that switch it off
    options: StreamOptions | None = None
    labels: frozenset[str] | None = None  # None if it is off, or a mistake leaves them unknown
    is_endless: bool = False


class Streams:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._names: dict[str, str] = {}  # also those of an unknown kind, with their sections
        self.declared: dict[str, Declared] = {}
        for section in SECTIONS:
            for name, raw in draft.section(section).items():
                if kind := self._kind((section, name), raw):
                    self.declared[name] = self._declare((section, name), kind, raw)
        self._feeders = {name: self._feeders_of(name) for name in self.declared}
        # A stream has more feeders than any of its inputs, so it is read after them, and knows their labels.
        for name in sorted(self.declared, key=lambda name: len(self._feeders[name])):
            if not self.declared[name].off_by:
                self._read(self.declared[name])
        self.options = {name: stream.options for name, stream in self.declared.items() if stream.options}
        self.off = {name: stream.off_by for name, stream in self.declared.items() if stream.off_by}

    def named_at(self, name: str, at: Location) -> Declared | None:
        """None if it is off, or has no known kind."""
        if name not in self._names:
            self._draft.refuse(at, f"no source or generator is named '{name}'. {nearest(name, self._names)}")
        return stream if (stream := self.declared.get(name)) and not stream.off_by else None

    def _kind(self, at: tuple[str, str], raw: Any) -> type[StreamOptions] | None:
        refuse, (section, name) = self._draft.refuse, at
        picker, kinds = SECTIONS[section]
        if self._names.setdefault(name, section) != section:
            refuse(at, "a source has this name too. Rename one of them.")
        elif not isinstance(raw, dict) or picker not in raw:
            refuse(at, f"needs a '{picker}', one of: {', '.join(kinds.names())}.")
        else:
            try:
                return kinds[str(raw[picker])]
            except KeyError:
                hint = nearest(raw[picker], kinds.names())
                refuse((*at, picker), f"unknown {picker}. {hint} If another package provides it, install that.")
            except InputError as error:
                refuse((*at, picker), str(error))
        return None

    def _declare(self, at: tuple[str, str], kind: type[StreamOptions], raw: dict[str, Any]) -> Declared:
        draft, picker = self._draft, SECTIONS[at[0]][0]
        unset = {key: draft.unset[*at, key] for key in raw if (*at, key) in draft.unset}
        own = {key: raw[key] for key in raw if key != picker and (key not in unset or _keeps_null(kind, key))}
        off_by = {unset[kind.essential]} if kind.essential in unset else set()
        return Declared(at, kind, own, {} if off_by else kind.named_inputs(own), off_by)

    def _feeders_of(self, name: str) -> set[str]:
        found, waiting = set[str](), [name]
        while waiting:
            fresh = (set(self.declared[waiting.pop()].inputs.values()) & self.declared.keys()) - found
            found |= fresh
            waiting += fresh
        return found

    def _read(self, stream: Declared) -> None:
        kind = stream.kind
        inputs = {name: self.declared[name] for name in stream.inputs.values() if name in self.declared}
        received = {name: feeder.labels for name, feeder in inputs.items() if feeder.labels is not None}
        stream.options = self._draft.validate(kind, stream.raw, stream.at, received=received)
        essential = [inputs.get(name) for where, name in stream.inputs.items() if where[0] == kind.essential]
        if essential and all(feeder and feeder.off_by for feeder in essential):
            stream.off_by = {variable for feeder in essential if feeder for variable in feeder.off_by}
        for where, name in stream.inputs.items():
            self._check_input(stream, where, name)
        stream.is_endless = kind.endless
        if isinstance(options := stream.options, Derived):
            if options.source not in received:
                return
            stream.is_endless = inputs[options.source].is_endless
            if reason := options.refusal():
                self._draft.refuse((*stream.at, "from"), reason)
        labels: object = (options or kind).labels  # a kind may have the same labels whatever its options
        stream.labels = labels if isinstance(labels, frozenset) and not stream.off_by else None

    def _check_input(self, stream: Declared, where: Location, feeder_name: str) -> None:
        refuse, at, kind, name = self._draft.refuse, (*stream.at, *where), stream.kind, stream.at[1]
        if name in self._feeders.get(feeder_name, ()):
            refuse(at, f"'{name}' feeds itself{'' if feeder_name == name else f' through {feeder_name!r}'}.")
        if (feeder := self.named_at(feeder_name, at)) and feeder.labels is not None:
            if feeder.kind.ends_chain and where[0] not in kind.fitting_keys:
                refuse(at, f"would undo '{feeder_name}', which must come last.")
            is_main = where[0] == kind.essential or not issubclass(kind, Derived)
            if is_main and (missing := kind.input_labels - feeder.labels):
                refuse(at, f"'{name}' needs samples with {label_words(missing)}, which '{feeder_name}' lacks.")
        is_needed = where[0] in kind.needed_keys and not stream.off_by
        if is_needed and (feeder := self.declared.get(feeder_name)) and feeder.off_by:
            refuse(at, f"'{name}' needs the images of '{feeder_name}'. Give {settings_for(feeder.off_by)}.")


def _keeps_null(kind: type[StreamOptions], key: str) -> bool:
    """Any other option whose var is unset is left out, so that one recipe serves formats with different options."""
    fields = (field for name, field in kind.model_fields.items() if (field.alias or name) == key)
    return any(field.is_required() or NoneType in get_args(field.annotation) for field in fields)


def settings_for(variables: Iterable[str]) -> str:
    return " or ".join(f"--set {name}=PATH" for name in sorted(variables))


def label_words(labels: frozenset[str]) -> str:
    return " and ".join(_LABEL_WORDS.get(label, label) for label in sorted(labels)) or "no labels"
