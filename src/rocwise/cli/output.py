"""What every command prints and writes, and the options that ask for it."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rocwise.analyses.common.result import Result

Json = Annotated[bool, typer.Option("--json", help="Print strict JSON, with unrounded numbers.")]
Plot = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write the figure: .png, .tiff, .svg or .pdf."),
]
FigureName = Annotated[
    str | None,
    typer.Option("--figure", metavar="NAME", help="Which figure --plot writes; default the first."),
]
Report = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Write a report: .html, .xlsx, .docx or .json. Repeatable."),
]
Level = Annotated[float, typer.Option(help="Confidence level.")]
Seed = Annotated[int, typer.Option(help="Seed of whatever is random.")]


def emit(
    result: Result,
    *,
    as_json: bool,
    plot: Path | None = None,
    figure: str | None = None,
    reports: list[Path] | None = None,
) -> None:
    """Write the files that were asked for, then print the result."""
    from rocwise.core.errors import InputError

    if figure is not None and plot is None:
        raise InputError("figure says what to plot, so name the file to write as well.", "plot")
    if plot is not None or reports:
        from rocwise.render.save import save_figure, save_report

        document = result.to_document()
        if plot is not None:
            save_figure(document, plot, figure)
            announce(plot)
        for path in reports or ():
            save_report(document, result.to_dict, path)
            announce(path)
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        from rocwise.render.terminal import show

        show(result.to_document())


def announce(path: Path) -> None:
    print(f"Wrote {path}", file=sys.stderr)
