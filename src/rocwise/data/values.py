"""Lists, NumPy arrays, and pandas, Polars and Arrow columns, as `Column`s."""

import math
import numbers
import re
from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import count
from typing import Any

import numpy as np

from rocwise.core.arrays import Array
from rocwise.core.errors import InputError
from rocwise.core.sorting import PIECE
from rocwise.data.bands import are_bands
from rocwise.data.column import (
    AS_NUMBER,
    LOCAL_SECONDS,
    SECONDS_A_DAY,
    UTC_SECONDS,
    Column,
    ReadAs,
    date_advice,
    library,
)
from rocwise.data.labels import yes_no_order
from rocwise.data.names import MISSING_WORDS
from rocwise.data.tensors import from_tensor


def to_column(values: Any, name: str, role: ReadAs) -> Column:
    package = library(values)
    if package and hasattr(type(values), "columns"):
        if values.shape[1] != 1:
            raise _shape_error(name, tuple(values.shape))
        values = values[next(iter(getattr(values, "column_names", values.columns)))]
    if role == "date" and package in ("", "pandas"):
        dtype = getattr(values, "dtype", None)
        if (
            getattr(dtype, "kind", "") == "M"
            and np.ndim(values) == 1
            and not hasattr(dtype, "pyarrow_dtype")
        ):
            since = np.asarray(values, "datetime64[us]") - np.datetime64(0, "us")
            unit = UTC_SECONDS if hasattr(dtype, "tz") else LOCAL_SECONDS
            return Column(name, since / np.timedelta64(1, "s"), unit=unit)
        role = "label"
    if package == "pandas":
        return _from_pandas(values, name, role)
    if package:
        import polars as pl

        from rocwise.data.files.typed import arrow_series, from_polars

        series = values.alias(name) if package == "polars" else arrow_series(values, name)
        if package == "pyarrow" and getattr(values.type, "ordered", False):
            whole = values.combine_chunks() if hasattr(values, "chunks") else values
            order = pl.Enum([str(label) for label in whole.dictionary.to_pylist()])
            series = series.cast(pl.String).cast(order)
        return from_polars(series, role)
    column = _from_array(_to_array(values, name), name, role)
    if isinstance(values, np.ma.MaskedArray):
        masked = np.ma.getmaskarray(values).ravel()
        return replace(
            column, missing=masked if column.missing is None else masked | column.missing
        )
    return column


def _shape_error(name: str, shape: tuple[int, ...]) -> InputError:
    hint = "Pass one value for each row."
    if shape[1:] == (2,):
        hint = "If it comes from predict_proba, pass the positive class's column: proba[:, 1]."
    elif len(shape) == 2:
        hint = "Pass one column, a {name: values} mapping to compare, or use multiclass."
    return InputError(f"{name} has the shape {shape}, but it must be one column. {hint}")


def _nested_error(name: str) -> InputError:
    return InputError(
        f"{name} holds lists, arrays or mappings. Pass one value a row: of a model's "
        "probabilities, that of the positive class."
    )


def _to_array(values: Any, name: str) -> Array:
    if isinstance(values, Mapping | Set) or not hasattr(values, "__len__"):
        raise InputError(f"{name} is a {type(values).__name__}. Pass a list, an array or a column.")
    values = from_tensor(values, name)
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} has rows of unequal length. Pass one value a row.") from None
    if isinstance(values, list | tuple) and array.size:
        # NumPy would turn a list's numbers into text, or its large integers into floats.
        large = array.dtype.kind == "f" and (np.abs(array) >= 2**53).any()
        if large or array.dtype.kind in "US":
            array = np.array(values, dtype=object)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise _shape_error(name, array.shape)
    return array.reshape(-1)


def _from_array(array: Array, name: str, role: ReadAs) -> Column:
    kind = array.dtype.kind
    if kind == "b":
        return Column(name, array if role == "label" else array.view(np.uint8))
    if kind in "iuf":
        native = np.float32 if array.dtype == np.float16 else array.dtype.newbyteorder("=")
        return Column(name, array.astype(native, copy=False))
    if kind == "m" and role == "time" and np.datetime_data(array.dtype)[0] not in ("Y", "M"):
        return Column(name, array / np.timedelta64(1, "D"), unit="days")
    if kind == "c" or (kind in "mM" and role != "label"):
        what = "complex numbers" if kind == "c" else "dates or times"
        fix = {"M": f" {date_advice(role)}", "m": f" {AS_NUMBER}"}.get(kind, "")
        raise InputError(f"{name} holds {what}, where plain numbers are needed.{fix}")
    if kind in "mM":
        array = np.where(
            np.isnat(array),
            "",
            array.astype(str) if kind == "m" else np.datetime_as_string(array, "auto"),
        )
    if array.dtype.kind == "U" and (two := _two_texts(array)):
        return _from_codes(*two, name, role)
    items = array.tolist()
    places: dict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(places.__getitem__, items), np.int32, len(items))
    except TypeError:
        raise _nested_error(name) from None
    return _from_codes(codes, list(places), name, role)


def _two_texts(array: Array) -> tuple[Array, list[Any]] | None:
    """Return codes and labels if there are just two, comparing numbers instead of strings."""
    found = np.unique(array[:: max(1, len(array) // 1000)])
    if len(found) != 2:
        return None
    letters = np.ascontiguousarray(array).view(np.uint32).reshape(len(array), -1)
    labels = found.view(np.uint32).reshape(2, -1)
    telling = (labels[0] != labels[1]).argmax()
    codes = (letters[:, telling] == labels[1, telling]).view(np.uint8)
    for start in range(0, len(array), PIECE):
        rows = slice(start, start + PIECE)
        if not np.array_equal(letters[rows], labels.take(codes[rows], axis=0)):
            return None
    return codes, found.tolist()


def _is_missing(item: object) -> bool:
    if isinstance(item, str):
        return item.strip().casefold() in MISSING_WORDS
    return item is None or type(item).__name__ in ("NAType", "NaTType") or item != item


def _from_codes(codes: Array, items: list[Any], name: str, role: ReadAs) -> Column:
    """Return a column of Python objects, given as codes into the distinct ones."""
    if role == "label" and set(map(type, items)) == {str}:
        return Column(name, codes, labels=items)
    try:
        items = [item.decode() if isinstance(item, bytes) else item for item in items]
    except UnicodeDecodeError:
        raise InputError(f"{name} holds bytes that are not UTF-8. Decode them first.") from None
    items = [item.item() if isinstance(item, np.generic) else item for item in items]
    present = [item for item in items if not _is_missing(item)]
    if role == "time" and present and all(isinstance(item, timedelta) for item in present):
        seconds = np.array([np.nan if _is_missing(x) else x.total_seconds() for x in items])
        return Column(name, seconds[codes] / SECONDS_A_DAY, unit="days")
    is_number = [isinstance(item, numbers.Real | Decimal) for item in present]
    texts = role == "predictor" and (not any(is_number) or are_bands(set(map(str, present))))
    if (
        role == "label"
        or texts
        or (role == "score" and not any(is_number) and yes_no_order(present))
    ):
        labels = [item if isinstance(item, str) or not _is_missing(item) else "" for item in items]
        return Column(name, codes, labels=[str(label) for label in labels])
    if not all(is_number):
        stray = present[is_number.index(False)]
        if any(is_number) or role != "score" or not isinstance(stray, str):
            row = int((codes == items.index(stray)).argmax())
            is_date = isinstance(stray, date) or re.match(r"\d+[-/.]\w+[-/.]\d", str(stray))
            fix = f" {date_advice(role)}" if is_date else ""
            raise InputError(f"{name} holds {stray!r} in row {row}, which is not a number.{fix}")
        raise InputError(
            f"{name} is text, such as {stray!r}, so its order is needed. Set `score_order` to its "
            "labels, lowest first, or convert it if they are numbers.",
            "score_order",
        )
    absent = np.array([_is_missing(item) for item in items], dtype=bool)
    exact = _exact_numbers(present, name)
    values = np.zeros(len(items), exact.dtype)
    values[~absent] = exact
    return Column(name, values[codes], absent[codes] if absent.any() else None)


def _exact_numbers(distinct_numbers: list[Any], name: str) -> Array:
    """Return distinct numbers in a type that keeps them apart."""
    if all(isinstance(number, int) for number in distinct_numbers):
        for kind in (np.int64, np.uint64):
            limits = np.iinfo(kind)
            if all(limits.min <= number <= limits.max for number in distinct_numbers):
                return np.array(distinct_numbers, dtype=kind)
    floats = [
        float(each) if abs(each) < 2**1024 else math.inf * (1 if each > 0 else -1)
        for each in distinct_numbers
    ]
    if len(set(floats)) < len(floats):
        raise InputError(
            f"{name} has values that no 64-bit type keeps apart. Replace them by their ranks."
        )
    return np.array(floats)


def _from_pandas(values: Any, name: str, role: ReadAs) -> Column:
    import pandas as pd

    dtype = values.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_array(values.to_numpy(), name, role)
    if dtype.kind in "biuf":
        plain = getattr(dtype, "numpy_dtype", None) or dtype.subtype
        absent = np.asarray(values.isna())
        column = _from_array(values.to_numpy(dtype=plain, na_value=0), name, role)
        return replace(column, missing=absent if absent.any() else None)
    if getattr(getattr(dtype, "pyarrow_dtype", None), "ordered", False):
        return to_column(pd.array(values).__arrow_array__(), name, role)
    ordered = False
    if isinstance(dtype, pd.CategoricalDtype):
        codes, items, ordered = (
            np.asarray(pd.Categorical(values).codes),
            dtype.categories,
            dtype.ordered,
        )
    else:
        try:
            codes, items = pd.factorize(values)
        except (TypeError, NotImplementedError):
            raise _nested_error(name) from None
    items = items.tolist()
    if ordered and role not in ("number", "time", "count"):
        absent = codes < 0
        return Column(name, codes.clip(0), absent, [str(item) for item in items], ordered=True)
    if len(codes) and codes.min() < 0:
        codes, items = codes.astype(np.int64) + 1, [None, *items]
    return _from_codes(codes, items, name, role)
