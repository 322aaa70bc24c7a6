"""What another package's generator or source format may import. Later releases keep it: see docs/extending.md."""

from synthgen.component import Context, StreamOptions
from synthgen.errors import InputError
from synthgen.fields import Name
from synthgen.generators.base import BlockStream
from synthgen.generators.derived import Derived, DerivedStream
from synthgen.sample import IGNORE, Objects, Sample, Stream
from synthgen.seeds import digest, rng_for
from synthgen.sources.base import SourceOptions
from synthgen.sources.stream import FileStream

__all__ = [
    "IGNORE",
    "BlockStream",
    "Context",
    "Derived",
    "DerivedStream",
    "FileStream",
    "InputError",
    "Name",
    "Objects",
    "Sample",
    "SourceOptions",
    "Stream",
    "StreamOptions",
    "digest",
    "rng_for",
]
