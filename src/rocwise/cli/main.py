"""The `rocwise` command. Commands import their work when run, so that help starts at once."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import NoReturn

import click

from rocwise.analyses.catalog import ANALYSES
from rocwise.analyses.columns.declaration import COLUMNS
from rocwise.cli.commands import AnalysisCommand
from rocwise.core.errors import InputError
from rocwise.core.version import VERSION


class _InOrder(click.Group):
    """Lists its commands as the catalog does."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder, context_settings={"max_content_width": 100})
@click.version_option(VERSION, message="rocwise %(version)s", help="Print the version.")
def app() -> None:
    """ROC analysis: curves, AUC intervals, cutoffs, comparisons and study planning.

    \b
    Example:
      rocwise analyze patients.xlsx --truth outcome --score crp --positive died
    """


@click.group(cls=_InOrder, short_help="How many subjects does a study need?")
def plan() -> None:
    """Plan the size of a study.

    Pick the command by the claim that the study is to make. Give an option several values, as in
    --auc 0.7,0.8, for a what-if table.

    \b
    Example:
      rocwise plan width --auc 0.7 --width 0.05
    """


@click.command(short_help="Analyse and plan in a web page.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    multiple=True,
    help="Default 8765, or any that is free.",
)
@click.option("--browser/--no-browser", default=True, help="Open the page in your browser.")
def serve(port: tuple[int, ...], browser: bool) -> None:
    """Analyse and plan in a web page. Your data stay on this computer.

    \b
    Example:
      rocwise serve
    """
    from rocwise.web import server

    if len(port) > 1:
        raise InputError(f"--port is given {len(port)} times, but it takes one value. Keep one.")
    server.serve(port[0] if port else None, browser=browser)


for analysis in (COLUMNS, *ANALYSES):
    (plan if analysis.command.startswith("plan ") else app).add_command(AnalysisCommand(analysis))
app.add_command(plan)
app.add_command(serve)


def _fail(message: str) -> NoReturn:
    # Not status 1, which says that a gate was judged and failed.
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)


def _run() -> None:
    try:
        # On Windows, a label such as * or ? would be replaced by the names of files.
        app(prog_name="rocwise", windows_expand_args=False)
    finally:
        _flush()


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError as error:
        # Otherwise Python tries again as it exits, and prints the exception.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise


def main() -> None:
    """Run a command. Bad input, or a lack of disk or memory, ends with a message and status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A label may hold characters that the console's encoding lacks.
            stream.reconfigure(errors="backslashreplace")
    # The searches for garbage during imports and at exit are each a tenth of a small analysis.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        _run()
    except InputError as error:
        _fail(str(error))
    except MemoryError:
        _fail(
            "The memory ran out. Close other programs, or analyse fewer columns at a time. A "
            "large table needs least memory as a Parquet file."
        )
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            _fail(str(error))
        _fail(
            f"{error.filename or 'The output'} cannot be written: {error.strerror}. Free some "
            "space, or write to another disk."
        )
