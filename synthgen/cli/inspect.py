"""The command that says what a source holds: inspect."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from synthgen.cli.arguments import AsJson, SourceFormat
from synthgen.cli.output import progress, show
from synthgen.store.members import FURTHER
from synthgen.wording import counted

if TYPE_CHECKING:
    from synthgen.sources.guess import Guess
    from synthgen.sources.survey import Survey

_LABELS = {"label": "classes", "mask": "masks", "objects": "boxes", "instances": "instances"}
_LABELS |= {label: label for label in FURTHER}


def inspect(
    path: Annotated[str, typer.Argument(metavar="PATH", help="A folder, archive, table or URL#sha256=DIGITS.")],
    format_name: SourceFormat = None,
    as_json: AsJson = False,
) -> None:
    """Name a source's format, classes, sizes and problems."""
    from synthgen.sources.guess import guess
    from synthgen.sources.survey import survey

    guessed = guess(path, progress, format_name)
    found = survey(guessed.format, guessed.options, progress)
    report = _report(guessed, found)
    show(report, _text(report), as_json)
    if not found.images:
        raise typer.Exit(2)


def _report(guessed: "Guess", found: "Survey") -> dict[str, Any]:
    from synthgen.sources.guess import leaks

    leaking = [
        f"{file} ({found.images[file][0]}) is the same image as {kept} ({found.images[kept][0]}), which would leak."
        for file, kept in leaks(found.images).items()
    ]
    return {
        "format": guessed.format,
        "other_formats": guessed.rivals,
        "options": {k: str(v) if isinstance(v, Path) else v for k, v in guessed.options.items() if k != "path"},
        "labels": [word for label, word in _LABELS.items() if label in found.labels],
        "images": len(found.images),
        "splits": found.splits,
        "classes": [
            {"name": name, "images": count, **({"boxes": found.boxes[name]} if "objects" in found.labels else {})}
            for name, count in found.classes.items()
        ],
        "sizes": [{"width": w, "height": h, "images": count} for (w, h), count in found.sizes.most_common()],
        "notes": found.notes,
        "problems": found.problems + leaking,
    }


def _text(report: dict[str, Any]) -> Iterator[str]:
    others = f" (it also reads as {', '.join(report['other_formats'])})" if report["other_formats"] else ""
    splits = ", ".join(f"{count:,} {name}" for name, count in report["splits"].items())
    yield f"Format:   {report['format']}{others}"
    if report["options"]:
        yield f"Options:  {json.dumps(report['options'], ensure_ascii=False)}"
    yield f"Labels:   {', '.join(report['labels']) or 'none'}"
    yield f"Images:   {report['images']:,}{f' ({splits})' if len(report['splits']) > 1 else ''}"
    if sizes := sorted(report["sizes"], key=lambda size: size["width"] * size["height"]):
        least, most, usual = ("{width}x{height}".format(**size) for size in (sizes[0], sizes[-1], report["sizes"][0]))
        yield f"Sizes:    {usual if len(sizes) == 1 else f'{least} to {most}, most often {usual}'}"
    yield f"Classes:  {len(report['classes']):,}"
    width = max((len(entry["name"]) for entry in report["classes"]), default=0)
    for number, entry in enumerate(report["classes"]):
        boxes = f", {counted(entry['boxes'], 'box', 'boxes')}" if "boxes" in entry else ""
        yield f"  {number:>4}  {entry['name']:<{width}}  {counted(entry['images'], 'image')}{boxes}"
    for title, entries in (("Notes:   ", report["notes"]), ("Problems:", report["problems"])):
        yield f"{title} {len(entries) or 'none'}"
        yield from (f"  {entry}" for entry in entries)
