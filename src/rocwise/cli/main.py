"""The `rocwise` command. Commands import their work when run, so that help starts at once."""

import errno
import io
import os
import sys
from collections import Counter
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup, TyperOption

from rocwise.cli import plan
from rocwise.cli.analyze import analyze
from rocwise.cli.columns import columns
from rocwise.cli.compare import compare, multiclass
from rocwise.cli.fit import fit
from rocwise.cli.serve import serve
from rocwise.cli.summaries import confusion, interval
from rocwise.core.errors import InputError
from rocwise.core.version import VERSION


class _Commands(TyperGroup):
    """Refuses, for every command, an option whose second use would replace its first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        command: Any = self
        rest = list(args)
        while rest and rest[0] in getattr(command, "commands", ()):
            command = command.commands[rest.pop(0)]
        # Any other mistake is left for the command itself to report.
        lenient = command.context_class(command, resilient_parsing=True)
        _, _, used = command.make_parser(lenient).parse_args(rest)
        for option, count in Counter(used).items():
            if count == 1 or not isinstance(option, TyperOption) or option.multiple:
                continue
            if option.secondary_opts or not option.is_flag:
                names = " or ".join([*option.opts, *option.secondary_opts])
                raise InputError(
                    f"{names} is given {count} times, but it takes one value. Keep one, and run "
                    "the command again for another."
                )
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_Commands,
    help="ROC analysis: curves, AUC intervals, cutoffs, comparisons and study planning.\n\n"
    "\b\nExample:\n  rocwise analyze patients.xlsx --truth outcome --score crp --positive died",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (analyze, columns, compare, multiclass, fit, interval, confusion):
    app.command()(command)
app.add_typer(plan.app, name="plan")
app.command()(serve)


@app.callback(invoke_without_command=True)
def _version(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    if version:
        print(f"rocwise {VERSION}")
        raise typer.Exit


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
    try:
        _run()
    except InputError as error:
        from rocwise.analyses.common.call import flag_of

        option = None if error.option == "data" else error.option
        _fail(f"{error}\nOption: {flag_of(option)}" if option else str(error))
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
