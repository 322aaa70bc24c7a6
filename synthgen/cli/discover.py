"""The command that sorts unlabelled footage into domains."""

from pathlib import Path
from typing import Annotated

import orjson
import typer

from synthgen.cli.arguments import Device
from synthgen.cli.output import counted, progress, say, shown
from synthgen.devices import AUTO, checked_device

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
        int, typer.Option(min=0, max=2**63 - 1, help="A recipe with this seed finds the same domains.")
    ] = 0,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the sheets and the CSV file go.")] = Path("domains"),
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    device: Device = AUTO,
) -> None:
    """Sort unlabelled footage into domains, such as dusk and fog, with a contact sheet of each."""
    from synthgen.generators.discover.survey import ASSIGNMENTS, survey

    found = survey(folder, domains, features, seed, out, checked_device(device), progress)
    if as_json:
        say(orjson.dumps(found, option=orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS).decode())
        return
    if found.silhouettes:
        say("How well K domains stand apart (silhouette, up to 1):")
    for count, score in found.silhouettes.items():
        mark = "" if count != len(found.domains) else "  <- given" if domains else "  <- chosen"
        say(f"  K={count:<2} {score:5.2f} {'#' * round(_BAR * score)}{mark}")
    for domain in found.domains:
        say(f"Domain {domain.id}: {counted(domain.images, 'image')}, in {shown(Path(domain.sheet))}")
    say(f"Each image's domain is in {shown(out / ASSIGNMENTS)}.")
