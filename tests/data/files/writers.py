"""Write rows as files of each kind, and read them back as plain lists."""

import csv
import io

import numpy as np
import pytest

from rocwise.core.errors import InputError
from rocwise.data.column import FileOptions, Upload
from rocwise.data.files.reading import read_columns

WANTED = (("truth", "label"), ("score", "score"))


def upload(content):
    return Upload("upload", content.encode() if isinstance(content, str) else content)


def read(file, wanted=WANTED, **options):
    file = upload(file) if isinstance(file, str | bytes) else file
    return read_columns(file, wanted, FileOptions(**options))


def refusal(file, wanted=WANTED, **options):
    with pytest.raises(InputError) as caught:
        read(file, wanted, **options)
    return caught.value


def cells(column):
    """Return a column as labels or numbers, with None for a missing cell."""
    missing = [False] * len(column.values) if column.missing is None else column.missing
    return [
        None if gone or value != value else value if column.labels is None else column.labels[value]
        for value, gone in zip(column.values.tolist(), missing, strict=True)
    ]


def row_numbers(columns):
    return columns.row_numbers(np.arange(len(columns.columns[0].values))).tolist()


def text(rows, separator=",", end="\n", quoting=csv.QUOTE_MINIMAL):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator=end, quoting=quoting).writerows(rows)
    return stream.getvalue()


def scores(*values, separator=";"):
    """Return a file whose score column, from row 2, holds these cells."""
    return text([("truth", "score"), *((i % 2, x) for i, x in enumerate(values))], separator)


def xlsx(rows=None, edit=None, **sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, table in (sheets or {"Data": rows}).items():
        sheet = book.create_sheet(name)
        for row in table:
            sheet.append(row)
    if edit:
        edit(book)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def xls(rows):
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            if cell is not None:
                sheet.write(i, j, cell)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def ods(rows):
    import pandas as pd

    stream = io.BytesIO()
    table = pd.DataFrame([dict(enumerate(row)) for row in rows], dtype=object)
    table.to_excel(stream, engine="odf", header=False, index=False)
    return stream.getvalue()


def frame(rows):
    import polars as pl

    return pl.DataFrame(rows[1:], schema=list(rows[0]), orient="row", infer_schema_length=None)


def by_polars(rows, method):
    stream = io.BytesIO()
    getattr(frame(rows), method)(stream)
    return stream.getvalue()


def by_readstat(rows, method, folder, **options):
    import pyreadstat

    path = folder / "written"
    getattr(pyreadstat, method)(frame(rows).to_pandas(), path, **options)
    return path.read_bytes()
