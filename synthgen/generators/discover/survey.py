"""A folder's domains, as contact sheets and a table."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from synthgen.component import Progress
from synthgen.contact_sheet import contact_sheet
from synthgen.errors import InputError
from synthgen.files import replace_text
from synthgen.generators.discover.options import FEATURES, MOST_DOMAINS
from synthgen.seeds import rng_for
from synthgen.sources.guess import lone_context, source_options
from synthgen.store.folder import refuse_file

ASSIGNMENTS = "domains.csv"
_SHEET = re.compile(r"domain-\d+\.jpg")
_HEADING, _TABLE = ("file", "domain"), re.compile(rb"file,domain\n(.+,\d+\n)+")
_SHOWN, _CELL = 48, (192, 144)


@dataclass(frozen=True)
class Domain:
    id: int
    images: int
    sheet: str


@dataclass(frozen=True)
class Survey:
    silhouettes: dict[int, float]
    domains: list[Domain]


def survey(
    folder: Path, count: int | None, features: str | None, seed: int, out: Path, device: str, progress: Progress
) -> Survey:
    if count is not None and not 1 <= count <= MOST_DOMAINS:
        raise InputError(f"--domains should be from 1 to {MOST_DOMAINS}, not {count}.")
    if out.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"--out {out} lies inside {folder}, where its sheets would count as footage. Choose another.")
    refuse_file(out, "report")
    earlier = _earlier_sheets(out)
    footage = source_options("images", {"path": str(folder)}).open_usable(lone_context(progress))

    from synthgen.generators.discover.clusters import cluster
    from synthgen.generators.discover.styles import measure_styles

    styles = measure_styles(footage, features or FEATURES, device, progress)
    clustering = cluster(styles, count, seed, compares=True)
    ids = clustering.assign(styles)
    out.mkdir(parents=True, exist_ok=True)
    csv.writer(table := io.StringIO(), lineterminator="\n").writerows(
        [_HEADING, *zip(footage.files, ids.tolist(), strict=True)]
    )
    replace_text(out / ASSIGNMENTS, table.getvalue())
    for path in earlier:
        path.unlink()
    domains = []
    for domain in np.unique(ids).tolist():
        members = rng_for(seed, "sheet", domain).permutation(np.flatnonzero(ids == domain))
        images = [
            cv2.resize(s.image, _CELL, interpolation=cv2.INTER_AREA) for s in footage.take(members[:_SHOWN].tolist())
        ]
        contact_sheet(images, _CELL).save(sheet := out / f"domain-{domain}.jpg", quality=90)
        domains.append(Domain(domain, len(members), str(sheet)))
    return Survey({number: round(score, 3) for number, score in clustering.silhouettes.items()}, domains)


def _earlier_sheets(out: Path) -> list[Path]:
    """Only an earlier survey's files may be replaced. A table with names or columns added is the user's."""
    sheets, table = [path for path in out.glob("*") if _SHEET.fullmatch(path.name)], out / ASSIGNMENTS
    is_ours = table.is_file() and _TABLE.fullmatch(table.read_bytes())
    if not is_ours and (foreign := [table] if table.exists() else sheets):
        raise InputError(f"{foreign[0]} is not as discover writes it, so it stays. Move it, or choose another --out.")
    return sheets
