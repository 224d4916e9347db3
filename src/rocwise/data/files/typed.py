"""Columns that come with a type, from Polars, Arrow or a file, as `Column`s."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rocwise.core.errors import InputError, listing
from rocwise.core.forks import require_polars
from rocwise.core.notes import Caution
from rocwise.data.column import (
    AS_NUMBER,
    LOCAL_SECONDS,
    UTC_SECONDS,
    Column,
    FileOptions,
    ReadAs,
    date_advice,
)
from rocwise.data.files.missing import MissingCodes
from rocwise.data.files.readers import reader_for
from rocwise.data.files.table import RawCells, number_text


def _type_error(name: str, dtype: object) -> InputError:
    return InputError(
        f"Column {name!r} has the type {dtype}. Use a column with one number or label a row, such "
        "as a length of time in days."
    )


def arrow_series(values: Any, name: str) -> pl.Series:
    """Return an Arrow array as a Polars series, if Polars has its type."""
    try:
        return pl.Series(name, values)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise _type_error(name, values.type) from None


def from_polars(
    series: pl.Series, role: ReadAs, options: FileOptions | None = None, first_row: int = 0
) -> Column:
    """Return a typed column in the given role, without a copy where NumPy can share its memory.

    `options` apply to text, and messages number its rows from `first_row`.
    """
    if role == "date" and series.dtype == pl.Duration:
        raise InputError(
            f"{series.name} holds durations, and not dates. Leave `start` out.", "start"
        )
    # Polars would take a name such as ^a$ for a pattern.
    dtype, name, series = series.dtype, series.name, series.alias("")
    if role == "date":
        if dtype in (pl.Date, pl.Datetime) and not (options and options.missing_code):
            unit = UTC_SECONDS if getattr(dtype, "time_zone", None) else LOCAL_SECONDS
            return Column(name, series.dt.epoch("us").to_numpy() / 1e6, unit=unit)
        role = "label"
    if isinstance(dtype, pl.Enum) and role not in ("number", "time", "count"):
        codes = _filled(name, series.to_physical())
        return Column(name, codes.values, codes.missing, dtype.categories.to_list(), ordered=True)
    if dtype == pl.Null:
        return Column(name, np.full(len(series), np.nan))
    if dtype.is_float():
        return Column(name, (series.cast(pl.Float32) if dtype == pl.Float16 else series).to_numpy())
    if dtype == pl.Boolean:
        return _filled(name, series if role == "label" else series.cast(pl.UInt8))
    if dtype in (pl.Int128, pl.UInt128):
        for narrow in (pl.Int64, pl.UInt64):
            if (fitted := series.cast(narrow, strict=False)).null_count() == series.null_count():
                return _filled(name, fitted)
    elif dtype.is_integer():
        return _filled(name, series)
    if dtype == pl.Duration and role == "time":
        return Column(name, series.to_numpy() / np.timedelta64(1, "D"), unit="days")
    if dtype.is_temporal() and role != "label":
        raise InputError(
            f"Column {name!r} holds dates or times, not numbers. "
            + (AS_NUMBER if dtype == pl.Duration else date_advice(role))
        )
    is_text = dtype in (pl.String, pl.Categorical, pl.Enum)
    if dtype == pl.Duration or not (is_text or dtype.is_numeric() or dtype.is_temporal()):
        raise _type_error(name, dtype)
    return _from_text(name, series, role, options or FileOptions(), first_row)


def refuse_long_decimals(series: pl.Series) -> None:
    """Refuse, in part of a column, decimals that a float could merge with some in other parts."""
    if isinstance(series.dtype, pl.Decimal) and series.dtype.scale and series.dtype.precision > 15:
        digits = series.cast(pl.String).str.replace(".", "", literal=True).str.strip_chars("-0")
        if (digits.str.len_bytes() > 15).any():
            raise InputError(
                f"Column {series.name!r} has decimals of over 15 digits, which could be merged. "
                "Round them, or cast the column to a float in a lazy frame.",
                "data",
            )


def _filled(name: str, series: pl.Series) -> Column:
    if not series.has_nulls():
        return Column(name, series.to_numpy())
    values = series.fill_null(strategy="zero").to_numpy()
    return Column(name, values, series.is_null().to_numpy())


def _from_text(
    name: str, series: pl.Series, role: ReadAs, options: FileOptions, first_row: int
) -> Column:

    require_polars()
    cells = RawCells(series.cast(pl.String), range(first_row, first_row + len(series)))
    reader = reader_for(name, role, options, ".", cells)
    reader.add(cells)
    column = reader.take()
    if series.dtype.is_decimal() and column.labels is None:
        kept = column.values[series.is_not_null().to_numpy()]
        if len(np.unique(kept)) < series.drop_nulls().n_unique():
            raise InputError(
                f"Column {name!r} has values that differ only beyond 15 digits, and "
                "would be merged. Round them, or replace them by their ranks."
            )
    return column


class TypedReader:
    """A column that the file stores with a type, and perhaps with labels for its values."""

    def __init__(
        self, name: str, role: ReadAs, options: FileOptions, value_labels: Mapping[float | str, str]
    ) -> None:
        self.name = name
        self.role: ReadAs = role
        # A missing code may be named by its label.
        named = MissingCodes(options.missing_code)
        by_label = [code for code, label in value_labels.items() if label in named]
        self.options = replace(options, missing_code=(*options.missing_code, *by_label))
        self.codes = MissingCodes(self.options.missing_code)
        self.value_labels = value_labels
        self.parts: list[RawCells] = []
        self.odd_values: list[str] = []

    def add(self, cells: RawCells) -> None:
        self.parts.append(cells)

    def take(self) -> Column:
        series, first_row = pl.concat(x.series for x in self.parts), int(self.parts[0].rows[0])
        self.parts = []
        if self.value_labels:
            present = series.drop_nulls().unique().sort()
            codes = list(present.drop_nans() if series.dtype.is_float() else present)
            codes = [x for x in codes if _code_text(x).strip() and _code_text(x) not in self.codes]
            labelled = [code for code in codes if code in self.value_labels]
            # A measurement with a label for an odd value or two is still a measurement.
            if self.role == "label" or (self.role == "predictor" and labelled == codes):
                return self._labelled(series, codes)
            if labelled != codes:
                self.odd_values = [f"{_code_text(x)} ({self.value_labels[x]!r})" for x in labelled]
        column = from_polars(series.alias(self.name), self.role, self.options, first_row)
        return self.codes.mark(column)

    def _labelled(self, series: pl.Series, codes: list[float | str]) -> Column:
        labels = [self.value_labels.get(code, "").strip() or _code_text(code) for code in codes]
        aliases = {label: _code_text(code) for label, code in zip(labels, codes, strict=True)}
        if len(aliases) < len(labels):
            twice = next(label for label in labels if labels.count(label) > 1)
            raise InputError(
                f"Column {self.name!r} has the label {twice!r} for more than one code. "
                "Give each code its own label, or recode them into one."
            )
        places = series.replace_strict(
            codes, range(len(codes)), default=None, return_dtype=pl.UInt32
        )
        values, missing = places.fill_null(0).to_numpy(), places.is_null().to_numpy()
        return self.codes.mark(Column(self.name, values, missing, labels, aliases=aliases))

    def notes(self) -> list[str]:
        if not self.odd_values:
            return []
        return [
            Caution(
                f"Column {self.name!r} has {listing(self.odd_values)}, read as measured. If such a "
                "value means missing, set `missing_code` to it."
            )
        ]


def _code_text(code: float | str) -> str:
    return code if isinstance(code, str) else number_text(code)
