"""The argument and options of every command that reads a file."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rocwise.data.column import Upload

File = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="CSV, Excel, Parquet, JSON Lines, SPSS, Stata or SAS file; - is standard input.",
    ),
]
Sheet = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Sheet of a workbook; default the one with the columns."),
]
Decimal = Annotated[
    str | None,
    typer.Option(metavar="MARK", help="Decimal mark, . or , where 1,234 could be either."),
]
MissingCode = Annotated[
    list[str] | None,
    typer.Option(metavar="VALUE", help="A value that means missing, such as 999. Repeatable."),
]
Header = Annotated[
    str | None,
    typer.Option(metavar="ROW|none", help="Number of the row with the column names, or none."),
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Code page of a file that is not UTF-8, such as cp1250."),
]


def data_argument(file: str) -> Path | Upload:
    """Return what the FILE argument names."""
    from rocwise.data.column import STANDARD_INPUT, Upload

    if file == "-":
        return Upload(STANDARD_INPUT, sys.stdin.buffer.read())
    return Path(file)
