"""`rocwise columns`: what a file holds."""

from rocwise.cli.file_options import (
    Decimal,
    Encoding,
    File,
    Header,
    MissingCode,
    Sheet,
    data_argument,
)
from rocwise.cli.output import Json, emit


def columns(
    file: File,
    sheet: Sheet = None,
    decimal: Decimal = None,
    header: Header = None,
    encoding: Encoding = None,
    missing_code: MissingCode = None,
    as_json: Json = False,
) -> None:
    """Show a file's columns, and a command to analyze them.

    \b
    Example:
      rocwise columns patients.xlsx
    """
    from rocwise.analyses.columns.function import columns as describe
    from rocwise.render.text import clean

    overview = describe(
        data_argument(file),
        sheet=sheet,
        decimal=decimal,
        missing_code=missing_code,
        header=header,
        encoding=encoding,
    )
    emit(overview, as_json=as_json)
    if overview.command and not as_json:
        # Printed apart from the document, which would wrap it.
        print(f"\nTo start from:\n  {clean(overview.command)}")
