"""A report's samples as the plain data that its script shows."""

import base64
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
from PIL import Image

from synthgen.encoding import encode_image
from synthgen.report.before import Befores, Originals
from synthgen.report.overlays import colour, overlays, scaled, size_with_area
from synthgen.report.survey import Seen, facets, survey, varied
from synthgen.sample import ATTRIBUTES, Objects, Pixels, Sample
from synthgen.store.decoding import decoded
from synthgen.store.index import Index

_MOST_SAMPLES, _MOST_BYTES = 1200, 12_000_000  # unless a number is asked for
_MOST_PIXELS, _CROP_PIXELS = 720 * 480, 160 * 160
_MOST_MASKS_SEARCHED = 300
_DRAWN = {"boxes", "labels", *ATTRIBUTES}


def gallery(folder: Path, index: Index, originals: Originals, count: int | None) -> dict[str, Any]:
    seen = survey(folder, index)
    keys, befores = facets(seen), Befores(index, seen, originals)
    waiting = varied(seen, keys, befores.has_one)
    cards, size = [], 0
    for one in itertools.islice(waiting, count or _MOST_SAMPLES):
        cards.append(_card(one, index, befores))
        size += len(orjson.dumps(cards[-1]))
        if not count and size > _MOST_BYTES:
            break
    shown = {label for card in cards for label in card["classes"]}
    if not count:
        cards += [_card(one, index, befores) for one in _with_other_classes(waiting, index, shown)]
    return {"samples": cards, "facets": keys}


def _with_other_classes(waiting: Iterator[Seen], index: Index, shown: set[int]) -> Iterator[Seen]:
    """A mask's classes are not in its JSON, so a rare one has to be looked for."""
    masked = {name: split for name, split in index.splits.items() if "mask.png" in split.members}
    present = {name for split in masked.values() for name in split.classes}
    missing = {label for label, name in enumerate(index.classes) if name in present} - shown
    for one in itertools.islice((one for one in waiting if one.facts["split"] in masked), _MOST_MASKS_SEARCHED):
        if not missing:
            return
        if found := missing & decoded(one.read(), index.classes).shown():
            missing -= found
            yield one


def _card(one: Seen, index: Index, befores: Befores) -> dict[str, Any]:
    sample = decoded(record := one.read(), index.classes)
    facts = {key: value for key, value in sample.provenance.items() if key not in _DRAWN}
    image, before = _small(sample.image), befores.of(one, sample)
    height, width = image.shape[:2]
    colours = [] if sample.mask is None else list(map(colour, range(len(index.classes))))
    return {
        "key": record.key,
        "shard": record.shard.name,
        "facts": {"split": one.facts["split"]} | facts,
        "size": sample.image.shape[1::-1],
        "classes": sorted(sample.shown()),
        "image": _photo(image),
        "layers": {name: _drawing(layer) for name, layer in overlays(sample, (width, height), colours).items()},
        "boxes": None if sample.objects is None else _boxes(sample, sample.objects),
        "before": before and {"image": _photo(_small(before.image)), "caption": before.caption},
    }


def _boxes(sample: Sample, objects: Objects) -> list[dict[str, Any]]:
    """Corners are in per cent of the image."""
    corners = (100 * objects.boxes.astype(float) / (sample.image.shape[1::-1] * 2)).round(3).tolist()
    rows = zip(corners, objects.labels.tolist(), objects.attribute("crowd"), strict=True)
    return [{"corners": box, "label": label, "crowd": crowd} for box, label, crowd in rows]


def _small(image: Pixels) -> Pixels:
    return image if image.size <= 3 * _MOST_PIXELS else scaled(image, size_with_area(image, _MOST_PIXELS))


def _photo(image: Pixels) -> str:
    quality = 96 if image.size <= 3 * _CROP_PIXELS else 82  # a crop is shown enlarged
    return data_address("jpeg", encode_image(image, "jpg", quality))


def _drawing(layer: Pixels) -> str:
    Image.fromarray(layer).save(file := io.BytesIO(), "webp", lossless=True, method=1, quality=0)
    return data_address("webp", file.getvalue())


def data_address(image_format: str, content: bytes) -> str:
    return f"data:image/{image_format};base64,{base64.b64encode(content).decode()}"
