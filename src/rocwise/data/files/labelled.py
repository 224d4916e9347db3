"""SPSS, Stata and SAS files, with their value labels. Declared missing codes arrive as null."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from rocwise.core.errors import InputError
from rocwise.data.files.content import Content, Format
from rocwise.data.files.table import Batch, RawTable, typed_batch

_PROGRAMS = {"sav": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xpt": "SAS"}
_NOT_TEXT = re.compile("encoding|character set")


def open_labelled(content: Content, kind: Format) -> RawTable:
    """Read the names and labels; the chosen columns follow as one batch."""
    program = _PROGRAMS[kind]
    try:
        import pyreadstat
    except ImportError as error:
        raise InputError(
            f"{content.name} is from {program}, and reading it needs the pyreadstat extra. "
            "Run pip install pyreadstat, or export the data as CSV.",
            "data",
        ) from error
    unpacked = Content(content.name, content.unpacked())
    if kind == "xpt":
        # A transport file does not say how many rows it has, but comes in whole records.
        with unpacked.open() as stream:
            if stream.seek(0, io.SEEK_END) % 80:
                raise content.damaged("SAS file", EOFError("the last record is incomplete"))

    # Without one, the library goes by what the file declares. It spells names as iconv does.
    encoding = content.encoding and content.encoding.replace("_", "-")

    def read(file: Content, function: str, **options: object) -> Any:
        nonlocal encoding
        try:
            with file.open() as stream:
                reader = getattr(pyreadstat, function)
                return reader(stream, output_format="dict", encoding=encoding, **options)
        except InputError:
            raise
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
            if not isinstance(error, UnicodeError) and not _NOT_TEXT.search(str(error)):
                raise file.damaged(f"{program} file", error) from error
            if encoding is not None:
                raise content.not_text(encoding) from error
        encoding = content.assume_code_page()
        return read(file, function, **options)

    function = "read_xport" if kind == "xpt" else f"read_{kind}"
    _, about = read(unpacked, function, metadataonly=True)
    names: list[str] = about.column_names
    if not all(names):
        raise content.damaged(f"{program} file", ValueError("a variable has no name"))
    labels: Mapping[str, Mapping[float | str, str]] = about.variable_value_labels
    if kind == "sas7bdat" and (catalog := _catalog(content)):
        formats = read(catalog, "read_sas7bcat")[1].value_labels
        labels = {x: formats[f] for x, f in about.variable_to_label.items() if f in formats}

    def batches(positions: Sequence[int]) -> Iterator[Batch]:
        chosen = [names[at] for at in positions]
        data, _ = read(unpacked, function, usecols=chosen)
        columns = [_series(data[name], about.readstat_variable_types[name]) for name in chosen]
        yield typed_batch(columns, positions)

    value_labels = {at: labels[name] for at, name in enumerate(names) if name in labels}
    return RawTable(names, batches, assumed=content.assumed, value_labels=value_labels)


def _catalog(content: Content) -> Content | None:
    """SAS keeps value labels in a file of their own, beside the data."""
    if isinstance(path := content.source, Path):
        for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
            if catalog.is_file():
                return Content(str(catalog), catalog)
    return None


def _series(values: Sequence[object], stored_as: str) -> pl.Series:
    series = pl.Series(list(values))
    # Widened to 64 bits, Stata's float 0.1 would show as 0.10000000149.
    return series.cast(pl.Float32) if stored_as == "float" and series.dtype.is_float() else series
