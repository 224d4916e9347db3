"""A column of dates as seconds. The order of day, month and year is never guessed."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime

import numpy as np
import polars as pl
from dateutil import parser

from rocwise.core.arrays import Floats
from rocwise.core.errors import InputError, listing
from rocwise.data.codes import absent, dense_codes
from rocwise.data.column import UTC_SECONDS, Column, Columns
from rocwise.data.labels import shown
from rocwise.data.names import MISSING_WORDS

MOST_WRITTEN_DATES = 100_000

_ISO = re.compile(r"\d{4}-\d\d-\d\d|(19|20)\d{6}(T|$)")
_TIMESTAMP = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[0-5]\d(\.\d+)?$"
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?")
# Three numbers that do not start with a whole year, such as 01/02/2024 or 1.2.24.
_UNORDERED = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d?)(?![\d:])")
# Which of those numbers are the day and the month.
_ORDERS = {"day-first": (1, 2), "month-first": (2, 1), "year-first": (3, 2)}
# SAS writes 15NOV2023:08:30:00.
_SAS_COLON = re.compile(r"(?i)^(\d\d?[a-z]{3}(?:\d\d){1,2}):")
# A date that lacks a part differs under these. Both are in leap years, and in long months.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 2)


def _parse(text: str, order: str | None = None) -> datetime:
    if _ISO.match(text):
        return datetime.fromisoformat(text)
    if _NUMBER.fullmatch(text):
        raise ValueError(text)
    first, second = (
        parser.parse(
            _SAS_COLON.sub(r"\1 ", text),
            default=default,
            dayfirst=order == "day-first",
            yearfirst=order == "year-first",
            tzinfos=lambda name, offset: offset,
        )
        for default in _DEFAULTS
    )
    if first != second:
        raise ValueError(text)
    parsed: datetime = first
    return parsed


def _day_and_month(found: re.Match[str], order: str) -> tuple[int, ...]:
    return tuple(int(found[group]) for group in _ORDERS[order])


def _fits(found: re.Match[str], order: str) -> bool:
    day, month = _day_and_month(found, order)
    return 0 < day <= 31 and 0 < month <= 12


def _settled_order(
    found: Mapping[int, re.Match[str]], given: str | None, cell: Callable[[int], str], name: str
) -> str:
    """Return the one order that fits all the dates, or the given one if it does."""
    misfits = {
        order: next((at for at, each in found.items() if not _fits(each, order)), None)
        for order in ([given] if given else _ORDERS)
    }
    fitting = [order for order, at in misfits.items() if at is None]
    if not fitting:
        reasons = (
            f"{cell(at)} is not {x}" for x, at in list(misfits.items())[:2] if at is not None
        )
        raise InputError(
            f"In {name}, {' and '.join(reasons)}. Write all its dates in one order"
            + (", and set `date_order` to it." if given else "."),
            "date_order" if given else None,
        )
    for at, each in found.items():
        if len({_day_and_month(each, order) for order in fitting}) > 1:
            raise InputError(
                f"{name} has {cell(at)}, and no other cell tells which number is the day. Which "
                f"comes first? Set `date_order` to one of {listing(map(repr, fitting))}.",
                "date_order",
            )
    return fitting[0]


def _all_iso(labels: Sequence[str]) -> Floats | None:
    """Return the seconds of timestamps that are all like 2024-01-31 08:30:00, in one pass."""
    texts = pl.Series(labels, dtype=pl.String)
    if not texts.str.contains(_TIMESTAMP).all():
        return None
    moments = texts.str.replace(" ", "T").str.to_datetime(
        "%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False, cache=False
    )
    return None if moments.has_nulls() else moments.dt.epoch("us").to_numpy() / 1e6


def read_dates(
    column: Column, table: Columns, option: str, date_order: str | None
) -> tuple[Floats, set[bool]]:
    """Return the seconds since 1970, NaN where missing, and whether they have a time zone."""
    if column.unit:
        return column.values, {column.unit == UTC_SECONDS}
    gaps = absent(column)
    if column.labels and (at_once := _all_iso(column.labels)) is not None:
        return np.where(False if gaps is None else gaps, np.nan, at_once[column.values]), {False}
    rows = np.arange(len(column.values)) if gaps is None else (~gaps).nonzero()[0]
    raws, codes = dense_codes(column.values[rows])
    labels = column.labels
    spelled = (shown(raw if labels is None else labels[raw]) for raw in raws.tolist())
    texts = {at: text for at, text in enumerate(spelled) if text.casefold() not in MISSING_WORDS}

    def cell(at: int) -> str:
        return f"{texts[at][:60]!r} in {table.where(int(rows[(codes == at).argmax()]))}"

    written = {at: text for at, text in texts.items() if not _ISO.match(text)}
    if len(written) > MOST_WRITTEN_DATES:
        raise InputError(
            f"{column.name} has {len(written):,} distinct values that are not written like "
            f"2024-01-31, and the limit is {MOST_WRITTEN_DATES:,}. Write its dates that way.",
            option,
        )
    unordered = {at: found for at, text in written.items() if (found := _UNORDERED.match(text))}
    if unordered and len(written) < len(texts):
        raise InputError(
            f"{column.name} has {cell(min(unordered))} but {cell(min(texts.keys() - written))}. A "
            "spreadsheet that took only some cells for dates may have swapped their day and month. "
            "Check them, and write all one way.",
            option,
        )
    order = _settled_order(unordered, date_order, cell, column.name) if unordered else None
    seconds, zoned = np.full(len(raws), np.nan), set()
    for at, text in texts.items():
        try:
            moment = _parse(text, order if at in unordered else None)
        except (ValueError, ArithmeticError):
            fix = "Correct the cell or, if it means missing, set `missing_code` to it."
            if _NUMBER.fullmatch(text):
                fix = (
                    "With `start`, both it and `time` hold dates: format them as dates. If `time` "
                    "is a length of follow-up, leave `start` out."
                )
            raise InputError(
                f"{column.name} has {cell(at)}, which is not a date with a day, month and year. "
                + fix,
                option,
            ) from None
        zoned.add(moment.tzinfo is not None)
        seconds[at] = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    values = np.full(len(column.values), np.nan)
    values[rows] = seconds[codes]
    return values, zoned
