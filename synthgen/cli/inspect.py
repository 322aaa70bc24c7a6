"""The command that says what a source holds: inspect."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from synthgen.cli.output import counted, printable, progress, say
from synthgen.store.members import FURTHER

if TYPE_CHECKING:
    from synthgen.sources.guess import Guess
    from synthgen.sources.survey import Survey

Format = Annotated[str | None, typer.Option("--format", metavar="NAME", help="Read it as this format.")]

_LABELS = {"label": "classes", "mask": "masks", "objects": "boxes", "instances": "instances"}
_LABELS |= {label: label for label in FURTHER}


def inspect(
    path: Annotated[str, typer.Argument(metavar="PATH", help="A folder, archive, table or URL#sha256=DIGITS.")],
    format_name: Format = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Name a source's format, and show its counts, classes, sizes and problems."""
    from synthgen.sources.guess import guess
    from synthgen.sources.survey import survey

    guessed = guess(path, progress, format_name)
    found = survey(guessed.format, guessed.options, progress)
    report = _report(guessed, found)
    say(json.dumps(report, indent=2, ensure_ascii=False) if as_json else _text(report))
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


def _text(report: dict[str, Any]) -> str:
    others = f" (it also reads as {', '.join(report['other_formats'])})" if report["other_formats"] else ""
    splits = ", ".join(f"{count:,} {name}" for name, count in report["splits"].items())
    lines = [f"Format:   {report['format']}{others}"]
    if report["options"]:
        lines.append(f"Options:  {json.dumps(report['options'], ensure_ascii=False)}")
    lines.append(f"Labels:   {', '.join(report['labels']) or 'none'}")
    lines.append(f"Images:   {report['images']:,}{f' ({splits})' if len(report['splits']) > 1 else ''}")
    if sizes := sorted(report["sizes"], key=lambda size: size["width"] * size["height"]):
        least, most, usual = ("{width}x{height}".format(**size) for size in (sizes[0], sizes[-1], report["sizes"][0]))
        lines.append(f"Sizes:    {usual if len(sizes) == 1 else f'{least} to {most}, most often {usual}'}")
    lines.append(f"Classes:  {len(report['classes']):,}")
    width = max((len(entry["name"]) for entry in report["classes"]), default=0)
    for number, entry in enumerate(report["classes"]):
        boxes = f", {counted(entry['boxes'], 'box', 'boxes')}" if "boxes" in entry else ""
        lines.append(f"  {number:>4}  {entry['name']:<{width}}  {counted(entry['images'], 'image')}{boxes}")
    for title, entries in (("Notes:   ", report["notes"]), ("Problems:", report["problems"])):
        lines += [f"{title} {len(entries) or 'none'}", *(f"  {entry}" for entry in entries)]
    return printable("\n".join(lines))
