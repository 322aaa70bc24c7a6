"""A source as the writers see it, without shards in between."""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import orjson

from synthgen.component import Progress
from synthgen.encoding import encode_image, encode_map
from synthgen.errors import InputError, nearest
from synthgen.export.formats import Format
from synthgen.export.names import file_stems
from synthgen.export.samples import BOXES, CLASS, INSTANCES, LIDAR, MASK, Contents, Labelled, Split
from synthgen.images import read_image
from synthgen.sample import Instances, Lidar, Pixels
from synthgen.sources.bad_files import file_checksum
from synthgen.sources.base import ONLY_BOXES
from synthgen.sources.guess import guess, leaks
from synthgen.sources.stored import as_copied
from synthgen.sources.stream import FileStream
from synthgen.store.members import FURTHER
from synthgen.wording import some

_KINDS = {"label": CLASS, "objects": BOXES, "instances": INSTANCES, "mask": MASK}
_KINDS |= {label: further.words for label, further in FURTHER.items()}
_RECIPE = "A source's options go in a recipe, which `synthgen init DIR --from PATH` writes."


def open_source(
    place: str, format_name: str | None, read: Sequence[str], to: Format, asked: Sequence[str], progress: Progress
) -> Contents:
    guessed = guess(place, progress, format_name, opens_next=True)
    options = guessed.validated(**({"read": list(read)} if read else {}))
    kinds = [kind for label, kind in _KINDS.items() if label in options.labels]
    if not kinds:
        raise InputError(f"{place}: no labels found to export. `synthgen inspect` shows what it holds.")
    if not read and guessed.proposal.lists_every_box and not {INSTANCES, MASK, LIDAR} & to.writer.keeps() & {*kinds}:
        options = guessed.validated(read=["boxes"])  # masks would be painted only to be left out
    try:
        stream = guessed.open(options, progress)
    except InputError as error:
        raise InputError(f"{error}\n{_RECIPE}") from None
    notes = [f"The source: {note}" for note in stream.notes if not note.startswith(ONLY_BOXES)]
    notes += [_RECIPE] * bool(notes)
    members = _members(stream, notes)
    for split in asked:
        if split not in members:
            raise InputError(f"{place}: there is no split '{split}'. {nearest(split, members)}")
    keys = file_stems([posixpath.basename(file).rpartition(".")[0] or file for file in stream.files])

    def samples(split: str) -> Iterator[Labelled]:
        changed = []
        for index in members[split]:
            yield (sample := _Read(stream, index, keys[index]))
            changed += [stream.files[index]] * (not sample.is_copy)
        if changed:
            notes.append(f"Encoded {len(changed):,} image(s) anew, as upright 8-bit RGB: {some(changed)}.")

    splits = {name: Split(len(members[name]), kinds, partial(samples, name)) for name in asked or members}
    attributes = objects.attributes if BOXES in kinds and (objects := stream.objects_of(0)) else ()
    return Contents(guessed.name, stream.root, stream.classes, splits, attributes, notes)


def _members(stream: FileStream, notes: list[str]) -> dict[str, list[int]]:
    """Each split's images. As in a first recipe, an image that two splits hold stays in the more held-out one."""
    sides = stream.own_splits or [stream.only_split] * len(stream.files)
    if leaking := leaks({stream.files[index]: (sides[index], sum_) for index, sum_ in _suspects(stream).items()}):
        notes.append(f"Left out {len(leaking):,} image(s) that another split holds too: {some(list(leaking))}.")
    members = defaultdict(list)
    for index, file in enumerate(stream.files):
        if file not in leaking:
            members[sides[index]].append(index)
    return dict(sorted(members.items(), key=lambda split: split[0] != "train"))


def _suspects(stream: FileStream) -> dict[int, str]:
    """The checksums of the images that another split may hold too. Copies are equally long, so few are read."""
    if not stream.own_splits:
        return {}
    if stream.content(0) is not None:
        return dict(enumerate(stream.checksums))
    sizes = [os.path.getsize(f"{stream.root}/{file}") for file in stream.files]  # noqa: PTH202
    splits = Counter(size for size, _ in set(zip(sizes, stream.own_splits, strict=True)))
    return {at: file_checksum(stream.root, stream.files[at]) for at, size in enumerate(sizes) if splits[size] > 1}


class _Read(Labelled):
    def __init__(self, stream: FileStream, index: int, key: str) -> None:
        path, content = f"{stream.root}/{stream.files[index]}", stream.content(index)
        copy = as_copied(path, content)
        sample = stream.labelled(index, copy.blank if copy else read_image(path, content=content))
        self.key, self._sample, self.is_copy = key, sample, False
        if copy and sample.image.shape == copy.blank.shape:  # a format may cut its images
            self.image, self.image_format, self.is_copy = copy.content, copy.image_format, True
        else:
            self.image_format = "jpg" if Path(path).suffix.lower() in (".jpg", ".jpeg", ".jfif") else "png"
            self.image = encode_image(sample.image, self.image_format)
        self.size = sample.image.shape[1], sample.image.shape[0]
        if sample.label is not None:
            self.label = sample.label
        if sample.objects is not None:
            self.objects, corners = sample.objects, sample.objects.boxes.copy(order="C")
            self.boxes = orjson.loads(orjson.dumps(corners, option=orjson.OPT_SERIALIZE_NUMPY))

    def instances(self) -> Instances:
        assert self.objects.instances is not None
        return self.objects.instances

    def mask(self) -> Pixels:
        assert self._sample.mask is not None
        return self._sample.mask

    def mask_png(self) -> bytes:
        return encode_map(self.mask())

    def lidar(self) -> Lidar:
        assert self._sample.lidar is not None
        return self._sample.lidar
