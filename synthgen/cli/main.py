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

_JOBS = {
    "Start": (recipes.init, inspect.inspect, discover.discover),
    "Make a dataset": (recipes.check, preview.preview, build.build, build.fit, recipes.schema),
    "Judge it": (report.report, evaluate.evaluate, score.score, verify.verify),
    "Use and share it": (export.export, share.publish, share.versions, share.get, share.diff),
}

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
    epilog="New here? synthgen init my_project",
)
for job, commands in _JOBS.items():
    for command in commands:
        app.command(rich_help_panel=job)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"synthgen {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", metavar="", callback=_print_version, help="Print the version.")
    ] = False,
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
