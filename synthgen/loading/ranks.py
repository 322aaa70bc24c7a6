"""Dealing a split to distributed ranks."""

import math
from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import distributed
from torch.utils.data import Sampler

from synthgen.errors import InputError


class RankBatches(Sampler[list[int]]):
    """One rank's batches. Every sample is in one batch of one rank, and all ranks have the same number of batches.

    A rank always gets the same samples, which are stored shuffled, and shuffles them itself. So ranks need not agree
    on a seed or an epoch.
    """

    def __init__(self, size: int, batch_size: int, shuffle: bool, place: tuple[int, int] | None = None) -> None:
        """`place` is the rank and the number of ranks. By default torch.distributed says, at the time of use."""
        if batch_size < 1:
            raise InputError(f"batch_size should be at least 1, not {batch_size}.")
        if place and not 0 <= place[0] < place[1]:
            raise InputError(f"There is no rank {place[0]} among {place[1]} ranks.")
        self._size, self._batch_size, self._shuffle, self._place = size, batch_size, shuffle, place

    def __len__(self) -> int:
        _, ranks = self._rank_and_ranks()
        if self._size < ranks:
            raise InputError(f"{ranks} ranks cannot share {self._size} samples. Use fewer ranks for this split.")
        return min(math.ceil(self._size / (ranks * self._batch_size)), self._size // ranks)

    def __iter__(self) -> Iterator[list[int]]:
        (rank, ranks), steps = self._rank_and_ranks(), len(self)
        own = torch.arange(rank, self._size, ranks)
        if self._shuffle:
            own = own[torch.randperm(len(own))]
        # A rank that ran out a step early would leave the others waiting, so it keeps a sample for each step to come.
        cuts = [min(step * self._batch_size, len(own) - (steps - step)) for step in range(steps)]
        for start, end in pairwise([*cuts, len(own)]):
            yield own[start:end].tolist()

    def _rank_and_ranks(self) -> tuple[int, int]:
        if not self._place and distributed.is_available() and distributed.is_initialized():
            return distributed.get_rank(), distributed.get_world_size()
        return self._place or (0, 1)
