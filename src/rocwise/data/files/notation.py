"""Text to numbers under one decimal mark, a batch at a time and with no memory between them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rocwise.core.arrays import Array, Floats
from rocwise.data.files.missing import MissingCodes
from rocwise.data.names import MISSING_WORDS

_PARTS = r"^(?<limit><=|>=|[<>≤≥])?\s*(?<number>.*?)\s*(?<percent>%)?$"
_THOUSANDS = r"[\s'’]"
# Minus signs and dashes, and the full-width characters of East Asian keyboards.
_LOOKALIKES = dict.fromkeys("\u2212\u2012\u2013\ufe63", "-")
_LOOKALIKES |= {chr(ord(character) + 0xFEE0): character for character in "0123456789+-.,%<>="}
_INVISIBLE = r"\p{Cf}"


@dataclass(frozen=True, slots=True)
class Parsed:
    """A batch of cells. `values` is NaN where a cell is missing or does not fit.

    The other fields are positions: of cells that are no number, that end in %, that are TRUE or
    FALSE, and that start with a sign such as < (`signs` holds those, and `values` the limit).
    `remainders` is what `values` lacks of each whole number beyond 2^53, if there are any.
    """

    values: Floats
    misfits: Array
    percents: Array
    booleans: Array
    limits: Array
    signs: Array
    remainders: pl.Series | None


def parse(texts: pl.Series, mark: str, codes: MissingCodes, stored: Floats | None = None) -> Parsed:
    """Read `texts` with `mark` as the decimal mark. `stored` holds cells known to be numbers."""
    plain = texts if mark == "." else _with_point(texts)
    numbers = plain.cast(pl.Float64, strict=False)
    values = numbers.to_numpy()
    unusual = np.empty(0, np.intp)
    if numbers.null_count() > texts.null_count():
        unusual = np.flatnonzero((numbers.is_null() & texts.is_not_null()).to_numpy())
    if stored is not None:
        values = np.where(np.isnan(stored), values, stored)
        unusual = unusual[np.isnan(stored[unusual])]
    misfits = percents = booleans = limits = signs = unusual[:0]
    if len(unusual):
        cells = _dissect(texts.gather(unusual), mark, codes)
        values = np.require(values, requirements="W")
        values[unusual] = cells["value"].to_numpy()
        plain = plain.clone().scatter(unusual, cells["plain"])
        misfits, percents, booleans, limits = (
            unusual[cells[flag].to_numpy()] for flag in ("misfit", "percent", "boolean", "limited")
        )
        signs = cells.filter("limited")["limit"].to_numpy()
    remainders = _remainders(plain, values)
    misfits = np.sort(np.concatenate([misfits, _out_of_range(plain, values)]))
    if codes.numbers:
        coded = np.isin(values, codes.numbers)
        coded[limits] = False
        if remainders is not None:
            coded &= (remainders == 0).to_numpy()
        values = np.where(coded, np.nan, values)
    return Parsed(values, misfits, percents, booleans, limits, signs, remainders)


def _with_point(texts: pl.Series) -> pl.Series:
    # Under a decimal comma a point separates thousands, so it must not pass as a plain number.
    return texts.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)


def _dissect(texts: pl.Series, mark: str, codes: MissingCodes) -> pl.DataFrame:
    """Take apart the cells that are not plain numbers."""
    other = "," if mark == "." else r"\."
    # Groups of three, or the Indian 12,34,567. No number starts 0,123 unless that is a fraction.
    groups = [rf"[0-9]{{0,2}}(?:{sep}[0-9]{{3}})+" for sep in (other, _THOUSANDS)]
    groups += [r"[0-9]?(?:,[0-9]{2})+,[0-9]{3}"] if mark == "." else []
    grouped = rf"^[+-]?[1-9](?:{'|'.join(groups)})(?:[{mark}][0-9]*)?$"
    text, number, percent = pl.col("text"), pl.col("number"), pl.col("percent").is_not_null()
    ungrouped = number.str.replace_all(f"{other}|{_THOUSANDS}", "")
    plain = (
        pl.when(number.str.contains(grouped))
        .then(ungrouped)
        .when(~number.str.contains(other))
        .then(number)
        .str.replace(",", ".", literal=True)
    )
    missing = text.str.replace_all(r"\s+", " ").is_in([*MISSING_WORDS, *codes.texts])
    boolean = text.is_in(["true", "false"]) & ~missing
    value = pl.col("plain").cast(pl.Float64, strict=False).fill_nan(None)
    cleaned = texts.str.replace_all(_INVISIBLE, "").str.strip_chars().str.to_lowercase()
    return (
        pl.LazyFrame({"text": cleaned})
        .with_columns(parts=text.str.replace_many(_LOOKALIKES).str.extract_groups(_PARTS))
        .unnest("parts")
        .with_columns(
            plain=pl.when(missing)
            .then(None)
            .when(boolean)
            .then((text == "true").cast(pl.UInt8).cast(pl.String))
            # An exponent divides by 100 with one rounding, so 7% is exactly 0.07.
            .when(percent)
            .then(plain + "e-2")
            .otherwise(plain)
        )
        .select(
            "plain",
            "limit",
            value=value,
            misfit=value.is_null() & ~missing,
            percent=percent & value.is_not_null(),
            boolean=boolean,
            limited=pl.col("limit").is_not_null() & value.is_not_null(),
        )
        .collect()
    )


def _remainders(plain: pl.Series, values: Floats) -> pl.Series | None:
    if not (np.abs(values) >= 2**53).any():
        return None
    exact = plain.str.replace(r"\.0*$", "").cast(pl.Int128, strict=False)
    remainders = exact - pl.Series(values).cast(pl.Int128, strict=False)
    # A whole number beyond 128 bits counts as inexact.
    too_long = plain.str.contains(r"^[+-]?\d{39,}(\.0*)?$").cast(pl.Int128)
    return remainders.fill_null(too_long).fill_null(0)


def _out_of_range(plain: pl.Series, values: Floats) -> Array:
    """Find cells such as 1e999 and 1e-999, which a float would turn into infinity or zero."""
    ends = np.flatnonzero((values == 0) | np.isinf(values))
    if not len(ends):
        return ends
    has_digits = plain.gather(ends).str.contains("^[^eE]*[1-9]").fill_null(False)
    return np.compress(has_digits.to_numpy(), ends)
