"""The command line: parse, call one step, print."""

import io
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from firesentry_data.cli import (
    annotate,
    benchmark,
    evaluate,
    export,
    firediff,
    ingest,
    masks,
    pipeline,
    qa,
    review,
    store,
    view,
)
from firesentry_data.spec import __version__
from firesentry_data.spec.errors import FireSentryError, explained


class _Group(TyperGroup):
    def get_help_option(self, ctx: Any) -> Any:
        """Without a default, typer would import pydantic to check a group's unused `--help`."""
        if option := super().get_help_option(ctx):
            option.default = False
        return option


# Plain help, because loading rich to draw boxes would double the time that `--help` takes.
app = typer.Typer(
    cls=_Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """From drone footage of a fire to a Zarr store, SAM2 masks, quality scores and a forecast."""


for command in (
    pipeline.demo,
    ingest.inspect,
    ingest.ingest,
    store.info,
    store.verify,
    view.view,
    annotate.annotate,
    qa.qa_report,
    benchmark.benchmark,
    export.export,
    store.publish,
    pipeline.run,
):
    app.command()(command)
firediff.app.command()(evaluate.evaluate)
for name, group in {"masks": masks.app, "review": review.app, "firediff": firediff.app}.items():
    app.add_typer(group, name=name, cls=_Group)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # On Windows a pipe has the local code page.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")  # It would print its own lines about a damaged file.
    try:
        app(prog_name="firesentry-data")
    except (FireSentryError, OSError) as error:
        sys.exit(f"Error: {explained(error)}")
    except KeyboardInterrupt:  # before typer's own handler is in place
        sys.exit(130)
