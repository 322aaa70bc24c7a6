"""The synthgen command. Commands import their work when they run, so that --help is quick."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from synthgen import __version__
from synthgen.cli import build, discover, evaluate, export, inspect, preview, recipes, report, score, share, verify
from synthgen.cli.output import say
from synthgen.errors import SynthgenError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    recipes.init,
    inspect.inspect,
    discover.discover,
    recipes.check,
    preview.preview,
    build.build,
    build.fit,
    evaluate.evaluate,
    report.report,
    score.score,
    export.export,
    verify.verify,
    share.publish,
    share.versions,
    share.get,
    share.diff,
    recipes.schema,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"synthgen {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Synthetic training data for driving perception: a YAML recipe in, DVC-versioned WebDataset shards out."""


def main() -> None:
    # Work is spread over processes, and a BLAS result must not depend on how many cores there are.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # looking for them opens every installed package
    gc.set_threshold(20_000)  # at the default of 700, imports spend a tenth of their time in collections
    atexit.register(gc.freeze)  # and Python would search all modules for garbage as it ends
    try:
        app()
    except SynthgenError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        print(f"{error.filename}: {error.strerror}." if error.filename else error, file=sys.stderr)
        sys.exit(1)
