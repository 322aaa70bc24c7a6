"""The option `depth`: a folder of depth maps beside a source's images."""

from typing import Annotated

from pydantic import Field

from synthgen.fields import Folder
from synthgen.sources.base import SourceOptions
from synthgen.sources.stream import FileStream
from synthgen.store.members import DEPTH_STEPS


class WithDepth(SourceOptions):
    depth: Folder | None = None
    """A folder with a depth map named like each image: a 16-bit PNG, or a .npy file of metres. 0 means unknown."""
    depth_scale: Annotated[float, Field(strict=True, gt=0)] = DEPTH_STEPS
    """The value that means one metre in a PNG: 256 as in KITTI, or 1000 for millimetres."""

    @property
    def depth_label(self) -> frozenset[str]:
        return frozenset({"depth"} if self.depth else ())

    def completed(self, stream: FileStream) -> FileStream:
        if not self.depth:
            return stream
        from synthgen.sources.depth_stream import DepthMaps

        return DepthMaps(stream, self.depth, self.depth_scale, self.bad_files())
