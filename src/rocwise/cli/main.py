"""The `rocwise` command. Commands import their work when run, so that help starts at once."""

import io
import sys

import typer

from rocwise.cli import plan
from rocwise.cli.analyze import analyze
from rocwise.cli.columns import columns
from rocwise.cli.compare import compare, multiclass
from rocwise.cli.fit import fit
from rocwise.cli.serve import serve
from rocwise.cli.summaries import confusion, interval
from rocwise.errors import InputError
from rocwise.version import VERSION

app = typer.Typer(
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


def main() -> None:
    """Run a command. Bad input ends with a message and status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A label may hold characters that the console's encoding lacks.
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="rocwise")
    except InputError as error:
        from rocwise.results.call import flag_of

        option = None if error.option == "data" else error.option
        flag = f"\nOption: {flag_of(option)}" if option else ""
        print(f"Error: {error}{flag}", file=sys.stderr)
        sys.exit(2)
