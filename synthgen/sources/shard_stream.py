"""The samples of WebDataset shards as a source."""

import hashlib
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from synthgen.component import Progress
from synthgen.errors import InputError
from synthgen.fetch.cache import unpacked
from synthgen.files import checksum, natural
from synthgen.sample import IGNORE, Objects, Pixels, Sample
from synthgen.seeds import digest
from synthgen.sources.boxed import clipped
from synthgen.sources.choices import chosen_legend, label_fields
from synthgen.sources.label_files import read_bytes
from synthgen.sources.layout import drive_of, several
from synthgen.sources.legend import Legend
from synthgen.sources.segmentation.pixels import MaskFile, MaskReader, fitted, read_mask_file
from synthgen.sources.segmentation.runs import present
from synthgen.sources.shard_files import (
    INSTANCES,
    MASK_MEMBERS,
    Member,
    ShardPlace,
    image_member,
    labels_in,
    parsed_facts,
    samples_in,
    shards_in,
)
from synthgen.sources.shard_labels import class_label, further_label, further_members, stored_objects
from synthgen.sources.stream import FileStream
from synthgen.store.index import INDEX, read_index
from synthgen.store.members import FURTHER

if TYPE_CHECKING:
    from synthgen.sources.shards import WebDataset

_MOST_CLASSES = 100_000


class _Stored(NamedTuple):
    file: str  # <shard>/<key>
    split: str | None
    image: Member
    json: Member | None
    mask: Member | None
    instances: Member | None
    label: int | str | None
    photo: str | None  # that it was made of
    checksum: str
    annotation: str
    further: Mapping[str, list[Member]]


class ShardSamples(FileStream):
    def __init__(self, options: "WebDataset", progress: Progress) -> None:
        path, bad, self._labels = options.path, options.bad_files(), options.labels
        self.root = path if path.is_dir() else path.parent
        shards = self._with_labels(shards_in(path, options.splits), path)
        index = read_index(self.root) if shards[0].entry else None
        legend = Legend.listing(index.classes) if index else chosen_legend(options.classes, self.root)
        self._rendered = _drawn_from_artwork(index.recipe) if index else set()
        self._named: set[int | str] = set()
        stored: dict[str, _Stored] = {}
        with progress("Reading shards", len(shards)) as advance:
            for shard in shards:
                for key, members in self._samples(shard, progress):
                    with bad.trying(file := f"{shard.name}/{key}"):
                        if file in stored:
                            raise InputError(f"{self.root / file}: two samples have this key.")
                        stored[file] = self._index(file, shard.split, members, legend)
                advance(1)
        bad.forget(excluded := options.excluded([*stored, *bad]))
        self.skipped = bad.settle()
        self._legend = legend or self._found_legend()
        names = self._legend.names if self._labels - FURTHER.keys() else ()
        self.classes, ids = options.map_classes(names, "mask" in self._labels) if names else ((), [])
        self._ids = dict(zip(names, ids, strict=True))
        self._reader = MaskReader(self._legend, self._ids) if "mask" in self._labels else None
        self._stored = [
            sample
            for file, sample in stored.items()
            if file not in excluded and file not in bad and (sample.label is None or self._id(sample.label) is not None)
        ]
        if not self._stored:
            raise InputError(f"{path}: no samples are left to read.")
        super().__init__(self.root, [s.file for s in self._stored], [s.checksum for s in self._stored])
        self.own_splits = several(sample.split for sample in self._stored)
        self.symmetry = options.symmetry(self.classes, path)
        self._meaning = digest(self._ids, sorted(self._labels))

    def _with_labels(self, shards: list[ShardPlace], path: Path) -> list[ShardPlace]:
        """All samples of a split have the same members, so a split without the labels is passed over whole."""
        if not shards:
            raise InputError(f"{path}: no shards found. Expected .tar files.")
        firsts = {shard.split: shard for shard in reversed(shards)}
        lacking = {split for split, shard in firsts.items() if not self._labels <= label_fields(labels_in(shard))}
        if len(lacking) == len(firsts):
            has = ", ".join(labels_in(shards[0])) or "no labels"
            raise InputError(f"{path}: its samples lack labels that 'read' asks for. The first has: {has}.")
        self.notes = [
            f"its split '{s or 'train'}' lacks these labels, and is not read." for s in sorted(lacking, key=str)
        ]
        return [shard for shard in shards if shard.split not in lacking]

    def _samples(self, shard: ShardPlace, progress: Progress) -> Iterator[tuple[str, dict[str, Member]]]:
        if shard.entry and not (shard.path.is_file() and checksum(shard.path) == shard.entry.sha256):
            raise InputError(f"{shard.path}: not the shard that {INDEX} describes. Run `dvc pull`, or build it again.")
        is_compressed = read_bytes(shard.path, 262)[257:] != b"ustar"
        folder = unpacked(shard.path, str(shard.path), checksum(shard.path), progress) if is_compressed else None
        return samples_in(shard.path, folder)

    def _index(self, file: str, split: str | None, members: Mapping[str, Member], legend: Legend | None) -> _Stored:
        where = self.root / file

        def wanted(label: str, *names: str) -> Member | None:
            member = next((members[name] for name in names if name in members), None)
            if label in self._labels and member is None:
                raise InputError(f"{where}: this sample has no .{names[0]}.")
            return member if label in self._labels else None

        if (image := image_member(members)) is None:
            raise InputError(f"{where}: this sample has no image. Members such as .pth and .npy are never loaded.")
        facts = parsed_facts(members["json"].content(), where) if "json" in members else {}
        json, mask, instances = wanted("objects", "json"), wanted("mask", *MASK_MEMBERS), wanted("instances", INSTANCES)
        label = class_label(members, facts, where) if "label" in self._labels else None
        named: list[int | str] = [] if label is None else [label]
        if json:
            named += stored_objects(facts, where).labels.tolist()
        if mask and legend is None:
            values = read_mask_file(where, mask.content()).values
            named += [code for code in present(values) if code != IGNORE] if values.ndim == 2 else []
        for name in named:
            if legend and (name not in legend.known if isinstance(name, str) else legend.ids.get(name) is None):
                raise InputError(f"{where}: the class {name!r} is not among the {len(legend.names)} that are listed.")
            if isinstance(name, int) and not 0 <= name < _MOST_CLASSES:
                raise InputError(f"{where}: the class id {name} should be from 0 to {_MOST_CLASSES - 1:,}.")
        self._named.update(named)
        photo = facts.get("source") if str(facts.get("stream")) not in self._rendered else None
        photo = photo if isinstance(photo, str) and photo and "stream" in facts else None
        further = further_members(members, self._labels, where)
        read = chain((members[image], json, mask, instances), *further.values())
        sums = [hashlib.sha256(member.content()).hexdigest() for member in read if member]
        annotation = digest(label, sums)
        return _Stored(file, split, members[image], json, mask, instances, label, photo, sums[0], annotation, further)

    def _found_legend(self) -> Legend:
        """Without a list, ids name themselves and keep their values."""
        ids = [name for name in self._named if isinstance(name, int)]
        texts = sorted((name for name in self._named if isinstance(name, str)), key=natural)
        return Legend.listing(dict.fromkeys([*map(str, range(max(ids, default=-1) + 1)), *texts]))

    def _id(self, label: int | str) -> int | None:
        return self._ids[label if isinstance(label, str) else str(self._legend.ids[label])]

    def annotation(self, index: int) -> object:
        return self._meaning, self._stored[index].annotation

    def class_of(self, index: int) -> str | None:
        label = self._stored[index].label
        return None if label is None or (number := self._id(label)) is None else self.classes[number]

    def drive(self, index: int) -> str | None:
        """Augmented copies of one photo must stay on one side."""
        photo = self._stored[index].photo
        return drive_of(photo) or photo if photo else drive_of(self.files[index].rpartition("/")[2] + ".jpg")

    def content(self, index: int) -> bytes:
        return self._stored[index].image.content()

    def labelled(self, index: int, image: Pixels) -> Sample:
        stored, where = self._stored[index], self.root / self.files[index]

        def layer(member: Member) -> MaskFile:
            return fitted(read_mask_file(where, member.content()), where, image.shape, self.content(index))

        sample = Sample(image, provenance={"source": stored.photo or stored.file})
        if stored.label is not None:
            sample.label = self._id(stored.label)
        if stored.mask and self._reader:
            sample.mask = self._reader(layer(stored.mask))
        if stored.json:
            objects = stored_objects(parsed_facts(stored.json.content(), where), where)
            numbers = layer(stored.instances).values if stored.instances else None
            if numbers is not None and (
                numbers.ndim > 2 or not 0 <= numbers.min() <= numbers.max() <= len(objects.labels)
            ):
                raise InputError(
                    f"{where}: its instance mask should hold 0, or a box's number up to {len(objects.labels)}."
                )
            boxes = clipped(objects.boxes, image.shape[1::-1], "its image", lambda _: str(where))
            instances = None if numbers is None else numbers.astype(np.uint16)
            rows = Objects(boxes, np.arange(len(boxes)), objects.attributes, instances)
            sample.objects = rows.relabelled([self._id(label) for label in objects.labels.tolist()])
        for label, members in stored.further.items():
            setattr(sample, label, further_label(label, members, image, where))
        return sample


def _drawn_from_artwork(recipe: Mapping[str, Any]) -> set[str]:
    """The streams whose samples of one file are not copies of each other. With photos, a render may be cut from one."""
    sources, generators = recipe.get("sources", {}), recipe.get("generators", {})
    return {
        name
        for name, given in generators.items()
        if given.get("type") == "render_signs" and given.get("photos") not in [*sources, *generators]
    }
