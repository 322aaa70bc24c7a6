"""A recipe's splits: whether their entries fit together, and whether two would share a source's images."""

import re
from collections.abc import Mapping
from typing import Any

from synthgen.augment.steps import Pipeline, label_mistakes
from synthgen.errors import nearest
from synthgen.options import Location
from synthgen.recipe.draft import Draft
from synthgen.recipe.model import UNLABELLED, Entry, Output, over_limit, readings_through, side_of
from synthgen.recipe.streams import Declared, Streams, label_words, settings_for
from synthgen.sources.base import SourceOptions


class Splits:
    def __init__(
        self, draft: Draft, streams: Streams, augmentations: Mapping[str, Pipeline], output: Output | None
    ) -> None:
        self._draft, self._streams, self._augmentations, self._output = draft, streams, augmentations, output
        self._sides: dict[str, list[str]] = {}  # source -> those that are read of it
        read = {name: self._read(name, raw) for name, raw in draft.section("splits").items()}
        self.entries = {name: entries for name, entries in read.items() if entries}  # less the streams that are off
        self._check_shares()
        if streams.off and not self.entries.keys() & (read.keys() - {UNLABELLED} or read.keys()):
            needed = settings_for(set().union(*streams.off.values()))
            draft.refuse(("vars",), f"this recipe needs your data. Give {needed}.")
        elif not self.entries and not draft.mistakes:
            draft.refuse(("splits",), "every entry has 0 samples. Raise a count.")

    def _read(self, split: str, items: Any) -> tuple[Entry, ...]:
        refuse, entries, first_labels = self._draft.refuse, [], None
        if not re.fullmatch(r"[A-Za-z0-9_]{1,40}", split) or split == "all":
            refuse(("splits", split), "a split's name is up to 40 of a-z, A-Z, 0-9 and _, and not 'all'.")
        if not isinstance(items, list) or not items:
            refuse(("splits", split), "should be a list of entries such as '- {from: photos}'.")
            return ()
        for index, raw in enumerate(items):
            at = ("splits", split, index)
            if (entry := self._draft.validate(Entry, raw, at)) and 0 in (entry.count, entry.copies):
                self._streams.named_at(entry.stream, (*at, "from"))
                continue
            if entry and entry.stream not in self._streams.off:
                entries.append(entry)
            stream = self._check_entry(raw, at, split) if isinstance(raw, dict) else None
            if stream and stream.labels is not None:
                first_labels = stream.labels if first_labels is None else first_labels
                if stream.labels != first_labels:
                    own, first = label_words(stream.labels), label_words(first_labels)
                    message = f"'{stream.at[1]}' has {own}, but this split's first stream has {first}."
                    refuse((*at, "from"), f"{message} Give it a split of its own.")
        # Entries without a count add to this when their sources are opened.
        shard_size = self._output.shard_size if self._output else None
        if reason := over_limit(sum(entry.count or 0 for entry in entries), shard_size):
            refuse(("splits", split), reason)
        return tuple(entries)

    def _check_entry(self, raw: dict[str, Any], at: Location, split: str) -> Declared | None:
        refuse, name, augment = self._draft.refuse, str(raw.get("from")), raw.get("augment")
        if augment is not None and str(augment) not in self._augmentations:
            refuse((*at, "augment"), f"no augmentation is named '{augment}'. {nearest(augment, self._augmentations)}")
        if raw.get("from") is None or not (stream := self._streams.named_at(name, (*at, "from"))):
            return None
        if stream.is_endless and raw.get("count") is None:
            refuse(at, f"'{name}' is endless, so it needs a count (and takes no copies).")
        if augment is not None and stream.labels:
            for reason in label_mistakes(self._augmentations.get(str(augment), ()), stream.labels):
                refuse((*at, "augment"), reason)
        if augment is not None and stream.kind.ends_chain:
            refuse((*at, "augment"), f"would undo '{name}', which must come last.")
        streams = self._streams.options
        for feeder, reader in sorted(readings_through(streams, name, split, self._draft.section("splits"))):
            options = streams[feeder]
            if options.needs_png and reader == split and self._output and self._output.image != "png":
                refuse((*at, "from"), f"JPEG would ruin the samples of '{feeder}'. Add 'output: {{image: png}}'.")
            if isinstance(options, SourceOptions):
                self._check_side(feeder, options, side_of(reader, options.split or ()), (*at, "from"))
        return stream

    def _check_side(self, source: str, options: SourceOptions, side: str, at: Location) -> None:
        (sides := self._sides.setdefault(source, [])).append(side)
        if options.split and side not in options.split and not options.has_own_splits:
            message = f"'{source}' has no share for this split. Add '{side}' under sources.{source}.split."
            self._draft.refuse(at, message)
        if (first := sides[0]) != side and not options.split and not options.has_own_splits:
            self._draft.refuse(
                at,
                f"the images of '{source}' also reach the split '{first}', which would leak. Give each split "
                f"its own source, or give this one 'split: {{{first}: 0.9, {side}: 0.1}}'.",
            )

    def _check_shares(self) -> None:
        for source, sides in self._sides.items():
            for side in dict(self._streams.options[source])["split"] or ():
                if side not in sides:
                    advice = f"Add '- {{from: {source}}}' under splits.{side}."
                    message = f"no split of this name reads '{source}', so these images would be lost. {advice}"
                    self._draft.refuse(("sources", source, "split", side), message)
