"""How a recipe's streams, augmentations and splits refer to each other, and what can be wrong with that."""

from dataclasses import dataclass, field
from typing import Any

from synthgen.augment.steps import Pipeline, label_mistakes
from synthgen.component import StreamOptions
from synthgen.errors import nearest
from synthgen.generators.derived import Derived
from synthgen.options import Location, Mistake
from synthgen.recipe.model import TRAIN, UNLABELLED, Entry, sides_read
from synthgen.sources.base import SourceOptions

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
class Wiring:
    mistakes: list[Mistake]
    image_format: str = "jpg"
    sections: dict[str, str] = field(default_factory=dict)  # every declared stream, valid or not
    kinds: dict[str, type[StreamOptions]] = field(default_factory=dict)
    streams: dict[str, StreamOptions] = field(default_factory=dict)
    inputs: dict[str, dict[Location, str]] = field(default_factory=dict)
    off: dict[str, set[str]] = field(default_factory=dict)  # stream -> the unset vars that switch it off
    augmentations: dict[str, Pipeline] = field(default_factory=dict)
    splits: dict[str, list[tuple[dict[str, Any], Entry | None]]] = field(default_factory=dict)

    def connect(self) -> dict[str, tuple[Entry, ...]]:
        """Check every reference, and return the splits without the streams that are off."""
        for name in self.inputs:
            self._check_inputs(name)
        self._switch_off()
        self._check_needed_inputs()
        feeds: dict[str, list[str]] = {}  # source -> the splits that it reaches
        splits = {name: self._check_split(name, feeds) for name in self.splits}
        for source, reached in feeds.items():
            self._check_shares(source, reached)
        if self.off and not any(entries for name, entries in splits.items() if name != UNLABELLED or len(splits) == 1):
            needed = " or ".join(f"--set {name}=PATH" for name in sorted(set().union(*self.off.values())))
            self.mistakes.append(Mistake(("vars",), f"this recipe needs your data. Give {needed}."))
        return {name: entries for name, entries in splits.items() if entries}

    def _known(self, stream: str, at: Location) -> bool:
        if stream not in self.sections:
            self.mistakes.append(
                Mistake(at, f"no source or generator is named '{stream}'. {nearest(stream, self.sections)}")
            )
        return stream in self.kinds and stream not in self.off

    def _labels(self, stream: str) -> frozenset[str] | None:
        """None if they depend on options that have a mistake."""
        options = self.streams.get(stream, self.kinds.get(stream))
        if isinstance(options, Derived):
            if stream in self._feeders(stream):
                return None
            given = {name: got for name in set(options.inputs()) if (got := self._labels(name)) is not None}
            options.receive(given)
            if options.source not in given:
                return None
        labels: object = options and options.labels
        return labels if isinstance(labels, frozenset) else None

    def is_endless(self, stream: str) -> bool:
        options = self.streams.get(stream)
        if isinstance(options, Derived) and stream not in self._feeders(stream):
            return self.is_endless(options.source)
        return stream in self.kinds and self.kinds[stream].endless

    def _feeders(self, name: str) -> set[str]:
        found: set[str] = set()
        waiting = [name]
        while waiting:
            fresh = set(self.inputs.get(waiting.pop(), {}).values()) - found
            found |= fresh
            waiting += fresh
        return found

    def _check_inputs(self, name: str) -> None:
        for where, feeder in self.inputs[name].items():
            at = (self.sections[name], name, *where)
            if name in self._feeders(feeder):
                self.mistakes.append(
                    Mistake(at, f"'{name}' feeds itself{'' if feeder == name else f' through {feeder!r}'}.")
                )
            labels = self._labels(feeder) if self._known(feeder, at) else None
            if labels is not None and self.kinds[feeder].ends_chain and where[0] not in self.kinds[name].fitting_keys:
                self.mistakes.append(Mistake(at, f"would undo '{feeder}', which must come last."))
            is_main = where[0] == self.kinds[name].essential or not issubclass(self.kinds[name], Derived)
            if labels is not None and is_main and (missing := self.kinds[name].input_labels - labels):
                self.mistakes.append(
                    Mistake(at, f"'{name}' needs samples with {_words(missing)}, which '{feeder}' lacks.")
                )
        options = self.streams.get(name)
        if isinstance(options, Derived) and self._labels(name) is not None and (reason := options.refusal()):
            self.mistakes.append(Mistake((self.sections[name], name, "from"), reason))

    def _switch_off(self) -> None:
        for _ in self.inputs:
            for name, inputs in self.inputs.items():
                needed = [feeder for at, feeder in inputs.items() if at[0] == self.kinds[name].essential]
                if needed and all(feeder in self.off for feeder in needed):
                    self.off[name] = set().union(*(self.off[feeder] for feeder in needed))

    def _check_needed_inputs(self) -> None:
        for name, inputs in self.inputs.items():
            for where, feeder in inputs.items() if name not in self.off else ():
                if where[0] in self.kinds[name].needed_keys and feeder in self.off:
                    needed = " or ".join(f"--set {variable}=PATH" for variable in sorted(self.off[feeder]))
                    message = f"'{name}' needs the images of '{feeder}'. Give {needed}."
                    self.mistakes.append(Mistake((self.sections[name], name, *where), message))

    def _check_split(self, split: str, feeds: dict[str, list[str]]) -> tuple[Entry, ...]:
        first_labels = None
        for index, (raw, _) in enumerate(self.splits[split]):
            at = ("splits", split, index)
            stream, augment = str(raw.get("from")), raw.get("augment")
            if augment is not None and str(augment) not in self.augmentations:
                message = f"no augmentation is named '{augment}'. {nearest(augment, self.augmentations)}"
                self.mistakes.append(Mistake((*at, "augment"), message))
            if raw.get("from") is None or not self._known(stream, (*at, "from")):
                continue
            if self.is_endless(stream) and raw.get("count") is None:
                self.mistakes.append(Mistake(at, f"'{stream}' is endless, so it needs a count (and takes no copies)."))
            labels = self._labels(stream)
            first_labels = labels if first_labels is None else first_labels
            if labels is not None and first_labels is not None and labels != first_labels:
                message = f"'{stream}' has {_words(labels)}, but this split's first stream has {_words(first_labels)}."
                self.mistakes.append(Mistake((*at, "from"), f"{message} Give it a split of its own."))
            if augment is not None and labels:
                reasons = label_mistakes(self.augmentations.get(str(augment), ()), labels)
                self.mistakes.extend(Mistake((*at, "augment"), reason) for reason in reasons)
            if augment is not None and self.kinds[stream].ends_chain:
                self.mistakes.append(Mistake((*at, "augment"), f"would undo '{stream}', which must come last."))
            for source, side in sorted(
                sides_read(self.streams, stream, split, TRAIN if TRAIN in self.splits else split)
            ):
                options = self.streams[source]
                if options.needs_png and side == split and self.image_format != "png":
                    message = f"JPEG would ruin the samples of '{source}'. Add 'output: {{image: png}}'."
                    self.mistakes.append(Mistake((*at, "from"), message))
                if isinstance(options, SourceOptions):
                    side = TRAIN if side == UNLABELLED and side not in (options.split or ()) else side
                    feeds.setdefault(source, []).append(side)
                    if reason := _side_mistake(source, options, side, feeds[source][0]):
                        self.mistakes.append(Mistake((*at, "from"), reason))
        return tuple(entry for _, entry in self.splits[split] if entry and entry.stream not in self.off)

    def _check_shares(self, source: str, reached: list[str]) -> None:
        options = self.streams[source]
        assert isinstance(options, SourceOptions)
        for side in options.split or ():
            if side not in reached:
                advice = f"Add '- {{from: {source}}}' under splits.{side}."
                message = f"no split of this name reads '{source}', so these images would be lost. {advice}"
                self.mistakes.append(Mistake(("sources", source, "split", side), message))


def _side_mistake(source: str, options: SourceOptions, split: str, first_reached: str) -> str | None:
    if options.split and split not in options.split and not options.has_own_splits:
        return f"'{source}' has no share for this split. Add '{split}' under sources.{source}.split."
    if first_reached != split and not options.split and not options.has_own_splits:
        return (
            f"the images of '{source}' also reach the split '{first_reached}', which would leak. Give each split "
            f"its own source, or give this one 'split: {{{first_reached}: 0.9, {split}: 0.1}}'."
        )
    return None


def _words(labels: frozenset[str]) -> str:
    return " and ".join(_LABEL_WORDS[label] for label in sorted(labels)) or "no labels"
