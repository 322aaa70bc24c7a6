"""What every generator shares."""

import itertools
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence

from synthgen.sample import Sample, Stream, Symmetry

BLOCK = 64


class BlockStream(Stream):
    """Makes samples a fixed block at a time: the block is the unit of randomness, and a network's batch."""

    def take(self, indices: Iterable[int]) -> Iterator[Sample]:
        for number, wanted in itertools.groupby(indices, lambda index: index // BLOCK):
            samples = self.block(range(number * BLOCK, (number + 1) * BLOCK))
            yield from (samples[index % BLOCK] for index in wanted)

    @abstractmethod
    def block(self, indices: range) -> list[Sample]: ...


def merged_symmetry(streams: Sequence[Stream], classes: Sequence[str]) -> Symmetry:
    """The flips that any of the streams declares and none contradicts, between and as ids into `classes`."""
    ids = {name: index for index, name in enumerate(classes)}

    def merge(axis: str) -> dict[int, int]:
        results: dict[int, set[int]] = {}
        for stream in streams:
            for one, other in getattr(stream.symmetry, axis).items():
                if stream.classes[one] in ids and stream.classes[other] in ids:
                    results.setdefault(ids[stream.classes[one]], set()).add(ids[stream.classes[other]])
        return {one: min(others) for one, others in results.items() if len(others) == 1}

    return Symmetry(merge("horizontal"), merge("vertical"))
