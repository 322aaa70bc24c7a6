"""What a dataset's card says of where it came from: its sources' terms, and the libraries that made it."""

import platform
from contextlib import suppress
from functools import cache

from synthgen import __version__
from synthgen.component import Credited
from synthgen.recipe.model import Recipe
from synthgen.store.index import Credit, read_index

# Those that decide pixels, their encoding, or which samples are drawn.
_LIBRARIES = (
    "numpy",
    "opencv-python-headless",
    "pillow",
    "resvg-py",
    "torch",
    "kornia",
    "kornia-rs",
    "zlib-ng",
    "timm",
    "scipy",
    "scikit-learn",
)


def credits_of(recipe: Recipe) -> dict[str, Credit]:
    """By stream. A source that is an earlier dataset passes on its own, as `stream/source`."""
    found: dict[str, Credit] = {}
    for name, options in recipe.streams.items():
        if not isinstance(options, Credited):
            continue
        earlier = None
        if options.is_earlier_dataset:
            path = recipe.source(name).path
            earlier = read_index(path if path.is_dir() else path.parent)
        inherited = {f"{name}/{source}": credit for source, credit in (earlier.credits if earlier else {}).items()}
        if any(terms := options.terms()) or not inherited:
            found[name] = Credit(*terms)
        found |= inherited
    return found


@cache
def library_versions() -> dict[str, str]:
    from importlib.metadata import PackageNotFoundError, version

    versions = {"synthgen": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):  # OpenCV has other distributions
            versions[name] = version(name)
    return versions
