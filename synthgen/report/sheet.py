"""A contact sheet of samples with their labels drawn on, under a title and a legend."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from PIL import Image

from synthgen.contact_sheet import contact_sheet
from synthgen.report.overlays import IGNORED, SOILING, Colour, Size, overlays, scaled, size_with_area
from synthgen.sample import IGNORE, Pixels, Sample

CROP_AREA, FRAME_AREA = 112 * 112, 400 * 300

_WIDTH, _LINE = 1850, 18
_PAPER, _INK, _DARK_INK = (28, 30, 34), (236, 238, 241), (0, 0, 0)
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.42
_CAPTIONED = ("domain", "weather", "severity", "soil", "fault", "fault_variant", "unchanged", "source")


def labelled_sheet(
    title: str, samples: Sequence[Sample], classes: Sequence[str], colours: Mapping[str, Colour], area: int
) -> Pixels:
    """Each sample takes one cell of about this area, and another for each of its overlays and its clean twin."""
    widths, heights = zip(*(size_with_area(sample.image, area) for sample in samples), strict=True)
    cell = int(np.median(widths)), int(np.median(heights))
    views = [_views(sample, cell, classes, colours) for sample in samples]
    each = len(views[0])
    tiles = [_captioned(image, caption, cell) for own in views for caption, image in own]
    columns = each * max(1, round(_WIDTH / (cell[0] + 2) / each))
    grid = np.asarray(contact_sheet(tiles, (cell[0], cell[1] + _LINE), columns))
    grid = cv2.copyMakeBorder(grid, 0, 0, 0, max(0, _WIDTH // 3 - grid.shape[1]), cv2.BORDER_CONSTANT, value=_PAPER)
    return np.vstack([_heading(title, _legend(samples, classes, colours), grid.shape[1]), grid])


def _views(
    sample: Sample, cell: Size, classes: Sequence[str], colours: Mapping[str, Colour]
) -> list[tuple[str, Pixels]]:
    height, width = sample.image.shape[:2]
    scale = min(cell[0] / width, cell[1] / height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    image = scaled(sample.image, size)
    layers = overlays(sample, size, [colours[name] for name in classes])
    views = [(_caption(sample, classes), image), *((name, _beneath(image, layer)) for name, layer in layers.items())]
    if (objects := sample.objects) is not None:
        names, boxed = [classes[label] for label in objects.labels], dict(views[1:]).get("instances", views[-1][1])
        for box, name, is_crowd in zip(objects.boxes * scale, names, objects.attribute("crowd"), strict=True):
            _box(boxed, box.round().astype(int).tolist(), "" if is_crowd else name, colours[name])
    if sample.clean is not None:
        views.append(("clean twin", scaled(sample.clean, size)))
    return views


def _caption(sample: Sample, classes: Sequence[str]) -> str:
    if sample.label is not None:
        return classes[sample.label]
    facts = [(key, value) for key in _CAPTIONED if (value := sample.provenance.get(key, "")) not in ("", "none")]
    return ", ".join(value if isinstance(value, str) else f"{key} {value}" for key, value in facts)


def _beneath(image: Pixels, layer: Pixels) -> Pixels:
    picture, over = Image.fromarray(image), Image.fromarray(layer)
    picture.paste(over, mask=over)
    return np.array(picture)


def _box(image: Pixels, box: list[int], name: str, own: Colour) -> None:
    left, top, right, bottom = box
    cv2.rectangle(image, (left, top), (max(left, right - 1), max(top, bottom - 1)), own, 1)
    # A name wider than its box would bury a crowd of small ones. The legend names their colours.
    if name and (width := _text_width(name) + 4) <= 1.5 * (right - left):
        top = max(top, 14)
        cv2.rectangle(image, (left, top - 14), (left + width, top), own, cv2.FILLED)
        _write(image, name, left + 2, top - 3, _DARK_INK if np.dot(own, (0.3, 0.6, 0.1)) > 120 else _INK)


def _captioned(image: Pixels, caption: str, cell: Size) -> Pixels:
    tile = np.full((cell[1] + _LINE, cell[0], 3), _PAPER, np.uint8)
    top, left = (cell[1] - image.shape[0]) // 2, (cell[0] - image.shape[1]) // 2
    tile[top : top + image.shape[0], left : left + image.shape[1]] = image
    whole, kept = caption[:200], len(caption[:200]) // 2
    while kept > 1 and _text_width(caption) > cell[0] - 4:  # related names differ at their ends
        kept -= 1
        caption = f"{whole[:kept]}..{whole[-kept:]}"
    _write(tile, caption, 2, cell[1] + _LINE - 5)
    return tile


def _legend(samples: Sequence[Sample], classes: Sequence[str], colours: Mapping[str, Colour]) -> dict[str, Colour]:
    drawn = [sample for sample in samples if sample.mask is not None or sample.objects is not None]
    legend = {classes[label]: colours[classes[label]] for label in sorted(set().union(*map(Sample.shown, drawn)))}
    if any(sample.mask is not None and sample.mask.max() == IGNORE for sample in samples):
        legend["ignored"] = IGNORED
    return legend | (SOILING if samples[0].soiling is not None else {})


def _heading(title: str, legend: Mapping[str, Colour], width: int) -> Pixels:
    places, left, top = [], 8, 32
    for name in legend:
        if left > 8 and left + 16 + _text_width(name) > width:
            left, top = 8, top + _LINE
        places.append((left, top))
        left += 30 + _text_width(name)
    heading = np.full((top + bool(legend) * _LINE + 2, width, 3), _PAPER, np.uint8)
    cv2.putText(heading, _printable(title), (8, 22), _FONT, 0.6, _INK, 1, cv2.LINE_AA)
    for (name, own), (left, top) in zip(legend.items(), places, strict=True):
        cv2.rectangle(heading, (left, top), (left + 11, top + 11), own, cv2.FILLED)
        _write(heading, name, left + 16, top + 10)
    return heading


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text[:200])


def _text_width(text: str) -> int:
    return cv2.getTextSize(_printable(text), _FONT, _FONT_SCALE, 1)[0][0]


def _write(image: Pixels, text: str, left: int, baseline: int, ink: Colour = _INK) -> None:
    cv2.putText(image, _printable(text), (left, baseline), _FONT, _FONT_SCALE, ink, 1, cv2.LINE_AA)
