"""Decoded images in a scratch file, so that training reads them in any order without holding them in memory."""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from synthgen.component import Advance
from synthgen.sample import Objects, Pixels, Sample

Ids = NDArray[np.int64]
Shares = Sequence[tuple[Hashable, int]]  # parts of a pool, each with its weight in a mix

NO_DOMAIN = -1


def domain_of(sample: Sample) -> int:
    return domain if isinstance(domain := sample.provenance.get("domain"), int) else NO_DOMAIN


@dataclass(frozen=True)
class Pool:
    path: Path
    spans: Ids  # a row an image: offset, height, width
    labels: Ids  # -1 where the whole image has no class
    domains: Ids
    objects: list[Objects]
    parts: dict[Hashable, Ids]  # each one's rows

    @classmethod
    def fill(cls, path: Path, samples: Iterable[tuple[Hashable, Sample]], advance: Advance) -> "Pool":
        """Each sample comes with the name of its part."""
        spans, labels, domains, objects = array("q"), array("q"), array("q"), []
        rows: dict[Hashable, array[int]] = {}
        with path.open("wb") as file:
            for part, sample in samples:
                rows.setdefault(part, array("q")).append(len(labels))
                spans.extend((file.tell(), *sample.image.shape[:2]))
                labels.append(-1 if sample.label is None else sample.label)
                domains.append(domain_of(sample))
                file.write(sample.image.tobytes())
                if sample.mask is not None:
                    file.write(sample.mask.tobytes())
                if sample.objects is not None:
                    objects.append(sample.objects)
                advance(1)
        parts = {part: np.array(own) for part, own in rows.items()}
        return cls(path, np.array(spans).reshape(-1, 3), np.array(labels), np.array(domains), objects, parts)

    def __len__(self) -> int:
        return len(self.spans)

    def image(self, row: int) -> Pixels:
        offset, height, width = self.spans[row].tolist()
        return self._read(offset, height * width * 3).reshape(height, width, 3)

    def mask(self, row: int) -> Pixels:
        offset, height, width = self.spans[row].tolist()
        return self._read(offset + height * width * 3, height * width).reshape(height, width)

    def _read(self, offset: int, count: int) -> Pixels:
        with self.path.open("rb", buffering=0) as file:
            file.seek(offset)
            return np.frombuffer(file.read(count), np.uint8)

    def draw(self, shares: Shares, count: int, rng: np.random.Generator) -> Ids:
        """Shuffled rows, mixed in proportion to `shares`. None repeats until its part is used up."""
        parts, weights = zip(*((self.parts[part], share) for part, share in shares if part in self.parts), strict=True)
        amounts = rng.multinomial(count, np.divide(weights, sum(weights)))
        drawn = [np.resize(rng.permutation(rows), amount) for rows, amount in zip(parts, amounts, strict=True)]
        return rng.permutation(np.concatenate(drawn))
