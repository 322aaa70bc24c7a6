"""The formats that hold boxes."""

from synthgen.sources.base import SourceOptions

OBJECT_FORMATS: dict[str, type[SourceOptions]] = {}
