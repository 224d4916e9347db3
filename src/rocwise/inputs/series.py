"""Typed columns as `Column`s, and the rules for names and missing cells that all tables share."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise.errors import InputError, listing
from rocwise.forks import require_polars
from rocwise.inputs.column import Column, FileOptions, Role

if TYPE_CHECKING:
    import polars as pl

# Casefolded. "None" and "-" are left out, because each is often a class or a grade.
# SPSS exports a missing value to Excel as #NULL!.
MISSING_WORDS = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "#null!", "."})


def name_key(name: str) -> str:
    """Return what is left of a name without letter case, spaces and invisible marks."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Cf")


def find_column(name: str, available: Sequence[str]) -> str:
    """Return the column that `name` means: itself, or the same but for letter case and spaces."""
    matches = [each for each in available if each == name]
    matches = matches or [each for each in available if name_key(each) == name_key(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        places = [
            f"{each!r} (column {i})" for i, each in enumerate(available, 1) if each in matches
        ]
        raise InputError(
            f"The name {name!r} fits more than one column: {listing(places)}. "
            "Give each column its own name."
        )
    named = {name_key(each): each for each in available if name_key(each)}
    nearest = difflib.get_close_matches(name_key(name), named, n=1)
    hint = f" Did you mean {named[nearest[0]]!r}?" if nearest else ""
    columns = listing(map(repr, named.values()), 30)
    raise InputError(f"There is no column {name!r}.{hint} The columns are {columns}.")


def _type_error(name: str, dtype: object) -> InputError:
    return InputError(
        f"Column {name!r} has the type {dtype}. Use a column with one number or label a row, such "
        "as a length of time in days."
    )


def arrow_series(values: Any, name: str) -> pl.Series:
    """Return an Arrow array as a Polars series, if Polars has its type."""
    import polars as pl

    try:
        return pl.Series(name, values)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise _type_error(name, values.type) from None


def from_polars(
    series: pl.Series, role: Role, options: FileOptions | None = None, first_row: int = 0
) -> Column:
    """Return a typed column in the given role, without a copy where NumPy can share its memory.

    `options` apply to text, and messages number its rows from `first_row`.
    """
    import polars as pl

    # Polars would take a name such as ^a$ for a pattern.
    dtype, name, series = series.dtype, series.name, series.alias("")
    if isinstance(dtype, pl.Enum) and role not in ("number", "count"):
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
    if dtype.is_temporal() and role != "label":
        raise InputError(
            f"Column {name!r} holds dates or times, not numbers. "
            "Turn them into a number first, such as the days since admission."
        )
    is_text = dtype in (pl.String, pl.Categorical, pl.Enum)
    if dtype == pl.Duration or not (is_text or dtype.is_numeric() or dtype.is_temporal()):
        raise _type_error(name, dtype)
    return _from_text(name, series, role, options or FileOptions(), first_row)


def refuse_long_decimals(series: pl.Series) -> None:
    """Refuse, in part of a column, decimals that a float could merge with some in other parts."""
    import polars as pl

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
    name: str, series: pl.Series, role: Role, options: FileOptions, first_row: int
) -> Column:
    import polars as pl

    from rocwise.inputs.files.roles import reader_for
    from rocwise.inputs.files.table import Cells

    require_polars()
    reader = reader_for(name, role, options, likely_decimal=".")
    reader.add(Cells(series.cast(pl.String), range(first_row, first_row + len(series))))
    column = reader.take()
    if series.dtype.is_decimal() and column.labels is None:
        kept = column.values[series.is_not_null().to_numpy()]
        if len(np.unique(kept)) < series.drop_nulls().n_unique():
            raise InputError(
                f"Column {name!r} has values that differ only beyond 15 digits, and "
                "would be merged. Round them, or replace them by their ranks."
            )
    return column
