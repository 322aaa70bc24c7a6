"""format: webdataset. A dataset that synthgen built, or another tool's shards."""

import itertools
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from synthgen.component import Context
from synthgen.errors import InputError
from synthgen.fields import Name
from synthgen.files import IMAGE_SUFFIXES, suffix
from synthgen.sources.base import Proposal, SourceOptions
from synthgen.sources.choices import Classes, label_fields
from synthgen.sources.stream import FileStream

Kind = Literal["classes", "masks", "boxes", "instances", "soiling", "clean", "depth", "lidar"]


class WebDataset(SourceOptions):
    """A folder of tar shards, or one shard."""

    has_own_splits: ClassVar[bool] = True
    is_earlier_dataset: ClassVar[bool] = True

    read: tuple[Kind, ...] | None = None
    """The labels to read, or [] for none. By default, those that the first sample has.

    Required for an archive, a download or a repository.
    """
    splits: tuple[Name, ...] | None = Field(None, min_length=1)
    """The splits to read. By default, all that have those labels."""
    classes: Classes | None = None
    """For another tool's shards: the class names in id order, or a file of them."""

    @model_validator(mode="after")
    def _knows_its_labels(self) -> Self:
        if self.read is None and self._local_shards is None:
            raise ValueError("say which labels to read, such as 'read: [classes]', since checking fetches nothing.")
        return self

    @property
    def _local_shards(self) -> Path | None:
        local = self.origin.local
        return self.local_folder or (local if local and local.is_file() and self.reads_packed(local) else None)

    @cached_property
    def labels(self) -> frozenset[str]:
        from synthgen.sources.shard_files import first_labels

        if self.read is None and (path := self._local_shards):
            with suppress(InputError):  # `open` reports it
                return label_fields(first_labels(path, self.splits))
        return label_fields(self.read or ())

    @classmethod
    def reads_packed(cls, archive: Path) -> bool:
        """A shard, as opposed to an archive of shards."""
        from synthgen.fetch.archive import tar_members

        with suppress(InputError):
            members = itertools.islice(tar_members(archive, archive), 20)
            return any(suffix(member.name) in IMAGE_SUFFIXES for _, member in members)
        return False

    @classmethod
    def recognise(cls, folder: Path) -> Proposal | None:
        """`folder` may be one shard."""
        from synthgen.sources.shard_files import first_labels, shards_in

        with suppress(InputError):
            if shards := shards_in(folder):
                labels = first_labels(folder, None)
                if labels or shards[0].entry or (folder.is_dir() and cls.reads_packed(shards[0].path)):
                    return Proposal({"read": labels}, 3 if shards[0].entry else 1)
        return None

    def open(self, context: Context) -> FileStream:
        from synthgen.sources.shard_stream import ShardSamples

        return ShardSamples(self, context.progress)
