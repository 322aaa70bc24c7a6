"""synthgen.load: a split as a torch dataset."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset

from synthgen.errors import InputError
from synthgen.loading.items import Item, collate, decode
from synthgen.loading.ranks import RankBatches
from synthgen.store.dataset import StoredSplit, find_dataset

Transform = Callable[[Item], Item]
_WORTH_A_THREAD = 16_000  # bytes; a smaller sample's time goes on Python, which threads only slow


class ShardDataset(Dataset[Item]):
    """A map-style dataset, so any sampler and any number of workers can read it."""

    def __init__(self, records: StoredSplit, classes: tuple[str, ...], transform: Transform | None = None) -> None:
        self._records, self.classes, self.transform = records, classes, transform

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, index: int) -> Item:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[Item]:
        """A DataLoader's batch: decoded on torch's threads, of which a worker has one, then transformed in order."""
        records, one = [self._records[int(index)] for index in indices], partial(decode, classes=self.classes)
        threads = min(torch.get_num_threads(), len(records))
        if threads > 1 and sum(map(len, records[0].members.values())) > _WORTH_A_THREAD:
            with ThreadPoolExecutor(threads) as pool:
                items = list(pool.map(one, records))
        else:
            items = list(map(one, records))
        return list(map(self.transform, items)) if self.transform else items

    def __iter__(self) -> Iterator[Item]:
        return map(self.__getitem__, range(len(self)))

    def loader(
        self,
        batch_size: int,
        *,
        shuffle: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        **options: Any,
    ) -> DataLoader[Item]:
        """Collated batches of this rank's share. Further options, such as num_workers, go to the DataLoader.

        `rank` and `world_size` default to those of torch.distributed.
        """
        if (rank is None) != (world_size is None):
            raise InputError("Give both rank and world_size, or neither.")
        place = None if rank is None or world_size is None else (rank, world_size)
        options.setdefault("collate_fn", collate)
        return DataLoader(self, batch_sampler=RankBatches(len(self), batch_size, shuffle, place), **options)


def load(dataset: str | os.PathLike[str], split: str = "train", *, transform: Transform | None = None) -> ShardDataset:
    """One split of a dataset, given by its folder or by its name under stores/datasets."""
    folder, index = find_dataset(dataset)
    return ShardDataset(StoredSplit(folder, index, split), tuple(index.classes), transform)
