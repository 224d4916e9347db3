"""A column of text as numbers, with the decisions that only the whole column can settle."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from rocwise.core.arrays import Array, Floats
from rocwise.core.errors import InputError, listing
from rocwise.data.column import Column, FileOptions, ReadAs, date_advice
from rocwise.data.files.limits import Side
from rocwise.data.files.missing import MissingCodes
from rocwise.data.files.notation import Parsed, parse
from rocwise.data.files.table import RawCell, RawCells, number_text
from rocwise.data.names import MISSING_WORDS, name_key

DATE = r"(?i)^\s*(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}:\d\d|\d{1,2}(-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|\s?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\s?\d{4}))"  # noqa: E501
TOTAL = r"(?i)^\W*((grand|sub|column|col\.?)[ -]?)?(totals?|totale|totaal|sum|summe|gesamt)\b"

_OTHER_MARK = {".": ",", ",": "."}
# A wrong decimal mark nearly always shows in the first cells, which spares parsing the rest.
_PROBE = 100
_PLAIN_FRACTION = re.compile(r"-?(0\.[0-9]+|[0-9]+\.([0-9]{1,2}|[0-9]{4,}))")
_MOST_GRADES = 15


class _Reading:
    """The column so far, under one decimal mark."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.parts: list[Parsed] = []
        self.sides = (Side(name, upper=False), Side(name, upper=True))
        # The first cell of each sort.
        self.first: dict[str, RawCell] = {}

    def add(self, parsed: Parsed, cells: RawCells) -> None:
        self.parts.append(parsed)
        values = measured = parsed.values
        if len(parsed.limits):
            measured = values.copy()
            measured[parsed.limits] = np.nan
        for side in self.sides:
            side.add(parsed, measured, cells)
        found = {"percent": parsed.percents, "boolean": parsed.booleans, "limit": parsed.limits}
        if "bare" not in self.first:
            bare = np.abs(values) > 0
            bare[parsed.percents] = False
            found["bare"] = np.flatnonzero(bare)
        if "graded" not in self.first:
            found["graded"] = np.flatnonzero((np.abs(values) > 0) & (values != 1))
        if parsed.remainders is not None:
            found["inexact"] = np.flatnonzero((parsed.remainders != 0).to_numpy())
        for sort, positions in found.items():
            if len(positions):
                self.first.setdefault(sort, cells[positions[0]])

    def take(self) -> Column:
        for one, other, fix in (
            ("percent", "bare", "Write all of them with % or all without."),
            ("boolean", "graded", "Write a number in place of the word."),
        ):
            if one in self.first and other in self.first:
                raise InputError(
                    f"Column {self.name!r} has {self.first[one]} but {self.first[other]}. {fix}"
                )
        parts, self.parts = self.parts, []
        values = np.concatenate([np.empty(0), *(part.values for part in parts)])
        starts = np.cumsum([0, *(len(part.values) for part in parts)])
        limits = {}
        for side, opposite in (self.sides, self.sides[::-1]):
            if settled := side.settle(opposite):
                limits[settled[0]] = settled[1]
                for start, part in zip(starts, parts, strict=False):
                    values[start + part.limits[np.isin(part.signs, side.signs)]] = settled[0]
        if any(part.remainders is not None for part in parts):
            if not limits and (whole := _whole_numbers(values, parts)) is not None:
                missing = np.isnan(values)
                return Column(self.name, whole, missing if missing.any() else None)
            if "inexact" in self.first:
                raise InputError(
                    f"Column {self.name!r} has {self.first['inexact']}, which has too many digits "
                    "to be held exactly beside the other values. Round the column to 15 digits, "
                    "or subtract a constant from it."
                )
        return Column(self.name, values, limits=limits)


def _whole_numbers(values: Floats, parts: list[Parsed]) -> Array | None:
    """Return the exact values, if they are all whole and fit in 64 bits."""
    filled = np.where(np.isnan(values), 0, values)
    if np.abs(filled).max() > 2**64 or (filled != np.floor(filled)).any():
        return None
    remainders = pl.concat(
        pl.zeros(len(part.values), pl.Int128, eager=True)
        if part.remainders is None
        else part.remainders
        for part in parts
    )
    exact = pl.Series(filled).cast(pl.Int128) + remainders
    for dtype in (pl.Int64, pl.UInt64):
        if not (fitted := exact.cast(dtype, strict=False)).has_nulls():
            return fitted.to_numpy()
    return None


class NumberReader:
    """Reads text under both decimal marks for as long as both fit."""

    def __init__(
        self, name: str, options: FileOptions, likely_decimal: str | None, role: ReadAs
    ) -> None:
        self.name = name
        self.role: ReadAs = role
        self.likely_decimal = likely_decimal
        self.codes = MissingCodes(options.missing_code)
        marks = options.decimal or ".,"
        self.readings = {mark: _Reading(name) for mark in marks}
        # The cell that ruled out each mark, and one that the two marks read differently.
        self.misfits: dict[str, RawCell] = {}
        self.doubt: tuple[RawCell, float, float] | None = None
        self.first_row: int | None = None

    def next_file(self, likely_decimal: str | None) -> None:
        """Go on in another file, which must itself rule out any mark that was ruled out before."""
        self.likely_decimal, self.doubt = likely_decimal, None
        self.readings |= {mark: _Reading(self.name) for mark in self.misfits}

    def add(self, cells: RawCells) -> None:
        """Read the next batch."""
        if self.first_row is None and len(cells.rows):
            self.first_row = int(cells.rows[0])
        batch: dict[str, Parsed] = {}
        for mark in list(self.readings):
            parsed = self._parse(cells, mark, batch.get("."))
            if len(parsed.misfits):
                self.misfits[mark] = cells[parsed.misfits[0]]
                del self.readings[mark]
            else:
                batch[mark] = parsed
                self.readings[mark].add(parsed, cells)
        if self.readings.keys() <= self.misfits.keys():
            raise self._refusal(cells)
        if len(batch) == 2 and batch["."] is not batch[","]:
            point, comma = batch["."].values, batch[","].values
            differ = np.flatnonzero((point != comma) & ~(np.isnan(point) & np.isnan(comma)))
            if len(differ) and (self.doubt is None or "," not in self.doubt[0].text):
                with_comma = cells.series.gather(differ).str.contains(",", literal=True)
                at = differ[with_comma.arg_max() or 0]
                self.doubt = (cells[at], float(point[at]), float(comma[at]))

    def _parse(self, cells: RawCells, mark: str, with_point: Parsed | None) -> Parsed:
        texts, stored = cells.series, cells.stored
        if with_point is not None and stored is None:
            for at, text in enumerate(texts.head(_PROBE).to_list()):
                if text and _PLAIN_FRACTION.fullmatch(text) and text not in self.codes:
                    return replace(with_point, misfits=np.array([at]))
        if len(self.readings) == 2 and len(texts) > _PROBE and stored is None:
            probe = parse(texts.head(_PROBE), mark, self.codes)
            if len(probe.misfits):
                return probe
        if with_point is not None and not texts.str.contains("[.,]").any():
            return with_point
        return parse(texts, mark, self.codes, stored)

    def take(self) -> Column:
        """Return the values read since the last call."""
        if len(self.readings) == 2 and self.doubt:
            cell, point, comma = self.doubt
            if self.likely_decimal != "." or "," in cell.text:
                raise InputError(
                    f"Column {self.name!r} has {cell}, which is {number_text(point)} with a "
                    f"decimal point and {number_text(comma)} with a decimal comma, and no other "
                    "cell settles it. Set `decimal` to '.' or ','.",
                    "decimal",
                )
            self.misfits[","] = cell
            del self.readings[","]
            if "." in self.misfits:
                raise self._mixed_marks()
        reading, *others = self.readings.values()
        if "limit" in reading.first and self.role != "score":
            raise InputError(
                f"Column {self.name!r} has {reading.first['limit']}. Only a score can have "
                "detection limits, so put a number in its place."
            )
        for other in others:
            other.parts.clear()
        in_percent = self.role == "number" and "percent" in reading.first
        return replace(reading.take(), unit="%" if in_percent else "")

    def notes(self) -> list[str]:
        """Say what was read in a way that the user might not expect."""
        reading = next(iter(self.readings.values()))
        notes = [side.note() for side in reading.sides if side.limits]
        if "percent" in reading.first:
            notes.append(f"Percentages in column {self.name!r} are read as fractions: 5% is 0.05.")
        return notes

    def _fits(self, cell: RawCell, mark: str) -> bool:
        return not len(parse(pl.Series([cell.text]), mark, self.codes).misfits)

    def _refusal(self, cells: RawCells) -> InputError:
        for mark, cell in sorted(self.misfits.items(), key=lambda item: item[1].row):
            if not self._fits(cell, _OTHER_MARK[mark]):
                return self._word_refusal(cell, cells)
        if len(self.misfits) == 1:
            ((mark, cell),) = self.misfits.items()
            return InputError(
                f"Column {self.name!r} has {cell}, which is not a number when decimal is "
                f"{mark!r}. Correct the cell, or set `decimal` to {_OTHER_MARK[mark]!r}.",
                "decimal",
            )
        return self._mixed_marks()

    def _mixed_marks(self) -> InputError:
        return InputError(
            f"Column {self.name!r} mixes decimal marks: it has {self.misfits[',']} but "
            f"{self.misfits['.']}. Write all its numbers with the same mark."
        )

    def _word_refusal(self, cell: RawCell, cells: RawCells) -> InputError:
        start = f"Column {self.name!r} has {cell}"
        if re.match(DATE, cell.text):
            return InputError(
                f"{start}, which is a date or time, not a number. If a spreadsheet turned a number "
                "into it, format the column as numbers and type the value again. "
                + date_advice(self.role)
            )
        if re.match(TOTAL, cell.text):
            return InputError(f"{start}. Delete this row of totals, which is not data.")
        if name_key(cell.text) == name_key(self.name):
            return InputError(f"{start}. Delete this row, which repeats the header.")
        if re.fullmatch(r"\s*[-+]?[\d.,]+[eE][-+]?\d{3,}\s*", cell.text):
            return InputError(
                f"{start}, which is beyond the range of numbers (1e-323 to 1e308). "
                "Use the logarithm of the column, which ranks the same."
            )
        if not mostly_numbers(cells, self.codes):
            values = cells.series.drop_nulls().unique(maintain_order=True)
            values = values.filter(values.str.strip_chars() != "")
            if len(values) > _MOST_GRADES and re.search(r"\d", cell.text):
                return InputError(
                    f"{start}, and most of its cells are not plain numbers. Write them like -12.5, "
                    "without units, currency signs or brackets."
                )
            if self.role == "score":
                return InputError(
                    f"{start}, and is text: {listing(map(repr, values.head(1000)))}. To use it as "
                    "a score, list its values from lowest to highest in `score_order`.",
                    "score_order",
                )
        units = " If the row holds units, delete it." if cell.row == self.first_row else ""
        return InputError(
            f"{start}, which is not a number. Correct the cell or, if it means that the value is "
            f"missing, set `missing_code` to it.{units}",
            "missing_code",
        )


def mostly_numbers(cells: RawCells, codes: MissingCodes) -> bool:
    """Return whether at least half of the filled cells are numbers, under either decimal mark."""
    plain = cells.series.cast(pl.Float64, strict=False).is_not_nan().sum()
    if not codes.numbers and 2 * plain >= cells.series.count():
        return True
    texts, counts = cells.series, np.ones(len(cells.series), np.uint32)
    if cells.stored is None:
        # Labels repeat, and each is taken apart only once.
        tally = texts.alias("text").value_counts()
        texts, counts = tally["text"], tally["count"].to_numpy()
    point, comma = (parse(texts, mark, codes, cells.stored) for mark in ".,")
    numbers = ~np.isnan(point.values) | ~np.isnan(comma.values)
    return bool(counts[numbers].sum() >= counts[np.intersect1d(point.misfits, comma.misfits)].sum())


def mostly_dates(texts: pl.Series) -> bool:
    """Return whether most of the filled cells start as a date or time."""
    texts = texts.filter(~texts.str.strip_chars().str.to_lowercase().is_in(list(MISSING_WORDS)))
    return bool(2 * texts.str.contains(DATE).sum() > len(texts))
