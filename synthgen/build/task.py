"""One task writes one shard."""

import dataclasses
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from synthgen.augment.augmenter import Augmenter
from synthgen.build.plan import Part, ShardTask
from synthgen.build.receipts import Receipt, Tally, kept_receipt
from synthgen.build.spool import Spool
from synthgen.component import Advance
from synthgen.encoding import USUAL_QUALITY
from synthgen.errors import SynthgenError
from synthgen.files import appearing_whole
from synthgen.recipe.model import Entry, Recipe
from synthgen.sample import Sample, Stream, relabelled_mask
from synthgen.seeds import rng_for
from synthgen.store.index import Shard
from synthgen.store.json_fields import JsonFields
from synthgen.store.objects import object_facts
from synthgen.store.shard import encode, tar_record, write_shard

_BATCH_SAMPLES, _BATCH_PIXELS = 256, 5_000_000


@dataclass(frozen=True)
class Job:
    """All that a worker needs to run any task of one build."""

    recipe: Recipe
    streams: Mapping[str, Mapping[str, Stream]]  # by split, then by name
    classes: Sequence[str]
    folder: Path  # the draft, which holds no work of any other job
    device: str

    def run(self, task: ShardTask, advance: Advance) -> Receipt:
        if receipt := kept_receipt(self.folder / task.file):
            advance(task.count)
        else:
            receipt = self._write(task, advance)
            receipt.save(self.folder)
        return receipt

    def _write(self, task: ShardTask, advance: Advance) -> Receipt:
        tally, json_fields, output = Tally(), JsonFields(), self.recipe.output
        rng = rng_for(self.recipe.seed, "shard", task.split, task.number)
        places = rng.permutation(task.count).tolist()
        with tempfile.TemporaryFile(dir=self.folder) as overflow:
            spool = Spool(task.count, overflow)
            for part in task.parts:
                for batch in self._batches(self.streams[task.split][part.entry.stream], part, rng):
                    facts = [self._facts(sample, part.entry) for sample in batch]
                    for own, members in zip(facts, encode(batch, facts, output.image, output.quality), strict=True):
                        json_fields.add(own)
                        place = places.pop()
                        key = b"%s-%09d" % (task.split.encode(), task.first_key + place)
                        spool.put(place, tar_record(key, members))
                    tally.members = [extension.decode() for extension, _ in members]
                    tally.streams[part.entry.stream] += len(batch)
                    tally.classes.update(label for sample in batch for label in sample.shown())
                    tally.unchanged.update(str(why) for sample in batch if (why := sample.provenance.get("unchanged")))
                    advance(len(batch))
            with appearing_whole(self.folder / task.file) as path:
                sha256, size = write_shard(path, spool), path.stat().st_size
        tally.json_fields = json_fields.types
        return Receipt(Shard(file=task.file, split=task.split, count=task.count, bytes=size, sha256=sha256), tally)

    def _batches(self, stream: Stream, part: Part, rng: np.random.Generator) -> Iterator[list[Sample]]:
        """Augmented samples, with the dataset's class ids."""
        augment = part.entry.augment
        augmenter = Augmenter(self.recipe.augmentations[augment], stream.symmetry, self.device) if augment else None
        position = {name: index for index, name in enumerate(self.classes)}
        ids = [position[name] for name in stream.classes]
        indices, output = iter(part.indices), self.recipe.output
        # A lower quality asks for smaller files than the source's own.
        may_copy = not augment and (output.image == "png" or output.quality >= USUAL_QUALITY)
        for batch in _batched(stream.take_stored(indices, output.image) if may_copy else stream.take(indices)):
            _check_arrays(batch, part.entry.stream)
            if augmenter:
                batch = augmenter(batch, rng)
            yield batch if ids == list(range(len(ids))) else [_renumber(sample, ids) for sample in batch]

    def _facts(self, sample: Sample, entry: Entry) -> dict[str, Any]:
        facts: dict[str, Any] = {"stream": entry.stream, **sample.provenance}
        facts |= {"augment": entry.augment or "", "augmentations": sample.augmentations}
        if sample.label is not None:
            facts["class"] = self.classes[sample.label]
        if sample.objects is not None:
            facts |= {"width": sample.image.shape[1], "height": sample.image.shape[0], **object_facts(sample.objects)}
        return facts


def _batched(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    batch, pixels = [], 0
    for sample in samples:
        batch.append(sample)
        pixels += sample.image.size // 3
        if len(batch) == _BATCH_SAMPLES or pixels >= _BATCH_PIXELS:
            yield batch
            batch, pixels = [], 0
    if batch:
        yield batch


def _check_arrays(batch: Iterable[Sample], stream: str) -> None:
    """A plugin's mask of int64, as argmax gives, would be written as a PNG that nothing can read."""
    for sample in batch:
        image, mask = sample.image, sample.mask
        if image.dtype != np.uint8 or image.shape[2:] != (3,):
            raise SynthgenError(f"'{stream}' made an image of {image.dtype} {image.shape}. It must be uint8 RGB.")
        if mask is not None and (mask.dtype != np.uint8 or mask.shape != image.shape[:2]):
            raise SynthgenError(f"'{stream}' made a mask of {mask.dtype} {mask.shape}, not uint8 {image.shape[:2]}.")


def _renumber(sample: Sample, ids: list[int]) -> Sample:
    sample = dataclasses.replace(sample)
    if sample.label is not None:
        sample.label = ids[sample.label]
    if sample.mask is not None:
        sample.mask = relabelled_mask(sample.mask, ids)
    if sample.objects is not None:
        sample.objects = sample.objects.relabelled(ids)
    return sample
