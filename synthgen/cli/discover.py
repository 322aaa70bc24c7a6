"""The command that sorts unlabelled footage into domains."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from synthgen.cli.arguments import AsJson, Device, out_option
from synthgen.cli.output import progress, show, shown
from synthgen.devices import AUTO, checked_device
from synthgen.wording import counted

if TYPE_CHECKING:
    from synthgen.generators.discover.survey import Survey

_BAR = 30


def discover(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Unlabelled images, in any subfolders.")],
    domains: Annotated[
        int | None, typer.Option(metavar="K", show_default="the best of 2 to 8", help="How many to find.")
    ] = None,
    features: Annotated[
        str | None,
        typer.Option(metavar="NAME|DIR", show_default="resnet18.a1_in1k", help="A timm model, or its folder."),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**63 - 1, metavar="N", help="A recipe with this seed finds the same domains.")
    ] = 0,
    out: Annotated[Path, out_option("Write the sheets and the CSV file here.", "domains")] = Path("domains"),
    device: Device = AUTO,
    as_json: AsJson = False,
) -> None:
    """Sort unlabelled footage into domains, such as dusk and fog.

    Each domain gets a contact sheet.
    """
    from synthgen.generators.discover.survey import ASSIGNMENTS, survey

    found = survey(folder, domains, features, seed, out, checked_device(device), progress)
    show(found, _text(found, "given" if domains else "chosen", out / ASSIGNMENTS), as_json)


def _text(found: "Survey", choice: str, assignments: Path) -> Iterator[str]:
    if found.silhouettes:
        yield "How well K domains stand apart (silhouette, up to 1):"
    for count, score in found.silhouettes.items():
        mark = f"  <- {choice}" if count == len(found.domains) else ""
        yield f"  K={count:<2} {score:5.2f} {'#' * round(_BAR * score)}{mark}"
    for domain in found.domains:
        yield f"Domain {domain.id}: {counted(domain.images, 'image')}, in {shown(Path(domain.sheet))}"
    yield f"Each image's domain is in {shown(assignments)}."
    if len(found.domains) > 1:
        yield "Next, look at the sheets, and give a starter the ids that you want, as in: --set 'only=[1]'"
