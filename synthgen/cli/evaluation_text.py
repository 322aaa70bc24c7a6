"""A report as text for a terminal."""

from collections.abc import Iterator, Sequence

from synthgen.evaluate.report import ArmScore, Comparison, Findings, Quality, Report
from synthgen.learning.tasks import CLASSIFICATION, TASKS
from synthgen.wording import counted

_WORST, _MOST_ADDED = 5, 3
_MOST_COLUMNS = 3  # more conditions get a table of their own
_VERDICTS = {
    "helps": "helps",
    "hurts": "hurts",
    "noise": "the difference is within noise",
    "untested": "no verdict, which takes two seeds and two independent test images",
}


def summary(report: Report) -> str:
    sections, task = [_heading(report), _arms(report), _conditions(report)], TASKS[report.task]
    for name, found in report.conditions.items():
        if len(report.conditions) > 1:
            sections.append(iter([f"On {name}, {_images(found.test_images, found.test_groups)}:"]))
        sections += [_verdicts(found), _worst(found) if task is CLASSIFICATION else _by_class(found, task.metric)]
    sections += [_method(report), _quality(report.quality)]
    blocks = ["\n".join(lines) for lines in (*sections, (f"Note: {note}" for note in report.notes))]
    return "\n\n".join(filter(None, blocks))


def _images(images: int, groups: int) -> str:
    return counted(images, "image") + (f" ({groups:,} independent)" if groups < images else "")


def _heading(report: Report) -> Iterator[str]:
    setup, kind = report.setup, TASKS[report.task].model
    yield (
        f"{report.name}: {setup.model} {kind} at {setup.size} px, {setup.steps:,} steps of {setup.batch}, "
        f"{counted(setup.seeds, 'seed')}"
    )
    classes = counted(setup.test_classes, "class", "classes")
    yield f"Tested on {_images(setup.test_images, setup.test_groups)} of {classes}"


def _arms(report: Report) -> Iterator[str]:
    metric, also = TASKS[report.task].metric, next(iter(report.arms.values())).also
    conditions = report.conditions if 1 < len(report.conditions) <= _MOST_COLUMNS else {}
    rows = [
        ("Arm", metric.title() if metric.islower() else metric, "Spread (sd)", "Range", *also, *conditions, "Trains on")
    ]
    for name, arm in report.arms.items():
        span = "-" if arm.spread is None else f"{min(arm.by_seed):.1%} to {max(arm.by_seed):.1%}"
        further = [f"{score:.1%}" for score in arm.also.values()] + [
            _with_spread(c.arms[name]) for c in conditions.values()
        ]
        rows.append((name, f"{arm.score:.1%}", _or_dash(arm.spread, ".1%"), span, *further, arm.trains_on))
    return _table(rows, f"<{'>' * (len(rows[0]) - 2)}<")


def _conditions(report: Report) -> Iterator[str]:
    if len(report.conditions) > _MOST_COLUMNS:
        rows = [(name, *map(_with_spread, found.arms.values())) for name, found in report.conditions.items()]
        yield from _table([("Tested on", *report.arms), *rows], "<" + ">" * len(report.arms))


def _with_spread(arm: ArmScore) -> str:
    return f"{arm.score:.1%}" + ("" if arm.spread is None else f" ± {arm.spread * 100:.1f}")


def _verdicts(found: Findings) -> Iterator[str]:
    if found.comparisons:
        yield from _table([("Comparison", "Points", "Interval", "Verdict"), *map(_verdict, found.comparisons)], "<>><")


def _method(report: Report) -> Iterator[str]:
    if report.comparisons:
        yield f"Method: {report.method}."
        if any(pair.verdict == "noise" for found in report.conditions.values() for pair in found.comparisons):
            yield "Within noise does not mean equal. More --seeds, or more test photos, narrow the intervals."


def _verdict(found: Comparison) -> tuple[str, ...]:
    subject = f"{found.arm} against {found.against}"
    if found.scope:
        subject = f"  on {found.scope}: {found.score_against:.1%} to {found.score:.1%}"
    interval = "-" if found.low is None or found.high is None else f"{found.low * 100:+.1f} to {found.high * 100:+.1f}"
    added = ", ".join(found.adds) if len(found.adds) <= _MOST_ADDED else f"{len(found.adds)} entries"
    cause = f"adding {added}{'' if found.verdict in ('helps', 'hurts') else ':'} " if added else ""
    return subject, f"{found.gain * 100:+.1f}", interval, cause + _VERDICTS[found.verdict]


def _by_class(found: Findings, metric: str) -> Iterator[str]:
    rows = [(f"{metric.removeprefix('m')} by class", "Images", *found.arms)]
    for label, own in list(found.arms.values())[-1].classes.items():
        rows.append((label, f"{own.images:,}", *(f"{arm.classes[label].score:.1%}" for arm in found.arms.values())))
    return _table(rows, "<" + ">" * (len(rows[0]) - 1))


def _worst(found: Findings) -> Iterator[str]:
    name, arm = list(found.arms.items())[-1]
    rows = []
    for label, score in list(arm.classes.items())[:_WORST]:
        if confusions := ", ".join(f"{other} ({share:.0%})" for other, share in score.mistaken_for.items()):
            rows.append((label, f"{score.score:.1%}", f"{score.images:,}", confusions))
    if rows:
        yield from _table([(f"Worst classes of {name}", "Accuracy", "Images", "Mistaken for"), *rows], "<>><")


def _quality(quality: Quality | None) -> Iterator[str]:
    if not quality or not quality.streams:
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
