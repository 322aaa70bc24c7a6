"""A report as text for a terminal."""

from collections.abc import Iterator, Sequence

from synthgen.cli.output import counted
from synthgen.evaluate.report import Comparison, Quality, Report

_WORST, _MOST_ADDED = 5, 3
_VERDICTS = {
    "helps": "helps",
    "hurts": "hurts",
    "noise": "the difference is within noise",
    "untested": "no verdict, which takes two seeds and two independent test images",
}


def summary(report: Report) -> str:
    sections = (_heading(report), _arms(report), _verdicts(report), _worst(report), _quality(report.quality))
    blocks = ["\n".join(lines) for lines in (*sections, (f"Note: {note}" for note in report.notes))]
    return "\n\n".join(filter(None, blocks))


def _heading(report: Report) -> Iterator[str]:
    setup = report.setup
    groups = f" ({setup.test_groups:,} independent)" if setup.test_groups < setup.test_images else ""
    yield (
        f"{report.name}: {setup.classifier} classifier at {setup.size} px, {setup.steps:,} steps of {setup.batch}, "
        f"{counted(setup.seeds, 'seed')}"
    )
    classes = counted(setup.test_classes, "class", "classes")
    yield f"Tested on {counted(setup.test_images, 'image')}{groups} of {classes}"


def _arms(report: Report) -> Iterator[str]:
    rows = [("Arm", "Accuracy", "Spread (sd)", "Range", "Trains on")]
    for name, arm in report.arms.items():
        span = "-" if arm.spread is None else f"{min(arm.by_seed):.1%} to {max(arm.by_seed):.1%}"
        rows.append((name, f"{arm.accuracy:.1%}", _or_dash(arm.spread, ".1%"), span, arm.trains_on))
    return _table(rows, "<>>><")


def _verdicts(report: Report) -> Iterator[str]:
    if report.comparisons:
        yield from _table([("Comparison", "Points", "Interval", "Verdict"), *map(_verdict, report.comparisons)], "<>><")
        yield f"Method: {report.method}."
        if any(found.verdict == "noise" for found in report.comparisons):
            yield "Within noise does not mean equal. More --seeds, or more test photos, narrow the intervals."


def _verdict(found: Comparison) -> tuple[str, ...]:
    subject = f"{found.arm} against {found.against}"
    if found.scope:
        subject = f"  on {found.scope}: {found.accuracy_against:.1%} to {found.accuracy:.1%}"
    interval = "-" if found.low is None or found.high is None else f"{found.low * 100:+.1f} to {found.high * 100:+.1f}"
    added = ", ".join(found.adds) if len(found.adds) <= _MOST_ADDED else f"{len(found.adds)} entries"
    cause = f"adding {added}{'' if found.verdict in ('helps', 'hurts') else ':'} " if added else ""
    return subject, f"{found.gain * 100:+.1f}", interval, cause + _VERDICTS[found.verdict]


def _worst(report: Report) -> Iterator[str]:
    name, arm = list(report.arms.items())[-1]
    rows = []
    for label, score in list(arm.classes.items())[:_WORST]:
        if confusions := ", ".join(f"{other} ({share:.0%})" for other, share in score.mistaken_for.items()):
            rows.append((label, f"{score.accuracy:.1%}", f"{score.images:,}", confusions))
    if rows:
        yield from _table([(f"Worst classes of {name}", "Accuracy", "Images", "Mistaken for"), *rows], "<>><")


def _quality(quality: Quality) -> Iterator[str]:
    if not quality.streams:
        return
    frechet, kernel = quality.distance_names if quality.is_inception else ("Fréchet", "Kernel")
    rows = [("Stream", "Samples", frechet, kernel, "Diversity", "Near-copies")]
    for name, stream in quality.streams.items():
        distances = (f"{stream.frechet:.2f}", f"{stream.kernel:.4f}")
        shares = (_or_dash(stream.diversity, ".2f"), _or_dash(stream.near_copies, ".1%"))
        rows.append((name, f"{stream.samples:,}", *distances, *shares))
    yield from _table(rows, "<>>>>>")
    yield f"Distances are to {quality.real_samples:,} test images, in the features of {quality.features}."
    yield "Diversity is 1 when a class varies as much as it does there. Near-copies are of training photos."


def _or_dash(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)


def _table(rows: Sequence[Sequence[str]], alignments: str) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, alignments, widths, strict=True)
        yield "  ".join(f"{cell:{alignment}{width}}" for cell, alignment, width in cells).rstrip()
