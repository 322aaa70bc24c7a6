"""Opening a recipe's streams, which fits those that learn."""

from functools import partial

from synthgen.component import Context, Progress
from synthgen.errors import InputError
from synthgen.recipe.model import Recipe, upstream
from synthgen.sample import Stream
from synthgen.sources.base import FileStream
from synthgen.store.models import ModelCache


def open_streams(recipe: Recipe, models: ModelCache, device: str, progress: Progress) -> dict[str, Stream]:
    streams: dict[str, Stream] = {}

    def open_stream(name: str) -> None:
        options = recipe.streams[name]
        inputs = {feeder: streams[feeder] for feeder in options.inputs() if feeder in streams}
        fitted = partial(models.get, name)
        streams[name] = options.open(Context(name, recipe.seed, recipe.classes, inputs, device, progress, fitted))

    # Bad files and leaks are refused before any long fit.
    for name, options in recipe.streams.items():
        if not options.endless:
            open_stream(name)
    _refuse_leaks(recipe, streams)
    for name in recipe.streams:
        if name not in streams:
            open_stream(name)
    return {name: streams[name] for name in recipe.streams}


def _refuse_leaks(recipe: Recipe, sources: dict[str, Stream]) -> None:
    if len(recipe.splits) < 2:
        return
    seen: dict[str, tuple[str, FileStream, str]] = {}
    for split, entries in recipe.splits.items():
        for name in upstream(recipe.streams, (entry.stream for entry in entries)):
            if isinstance(source := sources.get(name), FileStream):
                for file, checksum in zip(source.files, source.checksums, strict=True):
                    first_split, first_source, first_file = seen.setdefault(checksum, (split, source, file))
                    if first_split != split:
                        raise InputError(
                            f"{source.root / file} (split '{split}') is the same image as "
                            f"{first_source.root / first_file} (split '{first_split}'), which would leak. Remove one."
                        )
