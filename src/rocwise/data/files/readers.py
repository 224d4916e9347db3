"""One reader for each way in which a column of text can be read."""

import re
from dataclasses import replace
from typing import Protocol

import numpy as np
import polars as pl

from rocwise.core.arrays import Array
from rocwise.data.bands import are_bands
from rocwise.data.column import Column, FileOptions, ReadAs
from rocwise.data.files.missing import MissingCodes
from rocwise.data.files.numbers import NumberReader, mostly_dates, mostly_numbers
from rocwise.data.files.table import RawCells
from rocwise.data.labels import yes_no_order

# As pandas and R write a duration of whole days.
_DAYS = r"(\d) ?days?( 00:00:00)?\s*$"


class Reader(Protocol):
    """Turns batches of cells into a column."""

    def add(self, cells: RawCells) -> None:
        """Read the next batch."""

    def take(self) -> Column:
        """Return the values read since the last call."""

    def notes(self) -> list[str]:
        """Return what the user should know of all the batches so far."""


def is_yes_no(texts: pl.Series, options: FileOptions) -> bool:
    """Return whether the first filled cells are the results of a yes/no test."""
    codes = MissingCodes(options.missing_code)
    first = texts.drop_nulls().head(1000).unique()
    return yes_no_order(text for text in first if text not in codes) is not None


def reader_for(
    name: str, role: ReadAs, options: FileOptions, likely_decimal: str | None, first: RawCells
) -> Reader:
    """Return the reader of a column of text, given its first cells."""
    if role in ("label", "date") or (role == "score" and is_yes_no(first.series, options)):
        return LabelReader(name, options)
    numbers = NumberReader(name, options, likely_decimal, role)
    if role == "time" and first.series.head(1000).str.contains(_DAYS).any():
        return DaysReader(name, options, likely_decimal, role)
    return PredictorReader(numbers, LabelReader(name, options)) if role == "predictor" else numbers


class DaysReader(NumberReader):
    """Durations such as "485 days"."""

    def add(self, cells: RawCells) -> None:
        super().add(replace(cells, series=cells.series.str.replace(_DAYS, "$1")))

    def take(self) -> Column:
        return replace(super().take(), unit="days")


class LabelReader:
    """Text as codes into its distinct values, in the order they first appear."""

    def __init__(self, name: str, options: FileOptions) -> None:
        self.name = name
        self.decimal = options.decimal
        self.codes = MissingCodes(options.missing_code)
        # For each batch: its texts, and each row's place among them, or None if they are the rows.
        self.parts: list[tuple[pl.Series, Array | None]] = []

    def add(self, cells: RawCells) -> None:
        texts = cells.series.fill_null("") if cells.series.has_nulls() else cells.series
        # The first rows nearly always show every label, and a search of all costs far more.
        distinct = texts.head(1000).unique(maintain_order=True)
        if len(distinct) > 900:
            self.parts.append((texts.rechunk(), None))
            return
        places = texts.cast(pl.Enum(distinct), strict=False)
        if places.has_nulls():
            distinct = distinct.append(texts.filter(places.is_null()).unique(maintain_order=True))
            places = texts.cast(pl.Enum(distinct))
        self.parts.append((distinct, places.to_physical().to_numpy()))

    def take(self) -> Column:
        parts, self.parts = self.parts, []
        # Joined files and pasted text leave a byte-order mark or a space of no width.
        texts = pl.concat([pl.Series(dtype=pl.String), *(each for each, _ in parts)])
        texts = texts.str.strip_chars("\ufeff\u200b")
        if parts and all(at is None for _, at in parts) and (ids := self._whole_numbers(texts)):
            return ids
        distinct = texts.unique(maintain_order=True)
        distinct = distinct.filter(distinct.str.strip_chars() != "")
        labels = distinct.to_list()
        if self.codes.texts:
            labels = [label for label in labels if label not in self.codes]
            distinct = pl.Series(labels, dtype=pl.String)
        # For now, a blank has the code after the last label's, and a missing code the next.
        found = texts.cast(pl.Enum(distinct), strict=False).to_physical().cast(pl.UInt32)
        if self.codes.texts:
            is_coded = found.is_null() & (texts.str.strip_chars() != "")
            found = found.scatter(is_coded.arg_true(), len(labels) + 1)
        lookup = found.fill_null(len(labels)).to_numpy().astype(np.min_scalar_type(len(labels) + 1))
        lookups = np.split(lookup, np.cumsum([len(each) for each, _ in parts]))
        codes = np.concatenate(
            [
                lookup[:0],
                *(
                    own if at is None else own.take(at)
                    for own, (_, at) in zip(lookups, parts, strict=False)
                ),
            ]
        )
        missing, coded = codes >= len(labels), codes > len(labels) if self.codes.texts else None
        codes[missing] = 0
        labels = self._without_decimal_commas(labels)
        return Column(self.name, codes, missing if missing.any() else None, labels, coded=coded)

    def _whole_numbers(self, texts: pl.Series) -> Column | None:
        """Return identifiers such as 1 to 1,000,000 as numbers, if that keeps every spelling."""
        numbers = texts.cast(pl.Int64, strict=False)
        if (numbers.cast(pl.String).fill_null("") != texts).any():
            return None
        missing = numbers.is_null().to_numpy() if numbers.has_nulls() else None
        return self.codes.mark(Column(self.name, numbers.fill_null(0).to_numpy(), missing))

    def _without_decimal_commas(self, labels: list[str]) -> list[str]:
        """Write 1,0 as 1.0, so that it is recognised as 1."""
        if self.decimal == ".":
            return labels
        certain = self.decimal == "," or "0,000" in labels
        whole = re.compile(r"\s*[+-]?\d+,0+\s*" if certain else r"\s*[+-]?\d+,(00?|0{4,})\s*")
        return [x.replace(",", ".") if "," in x and whole.fullmatch(x) else x for x in labels]

    def notes(self) -> list[str]:
        return []


class PredictorReader:
    """Numbers if most cells are numbers, otherwise categories. The first `take` decides."""

    def __init__(self, numbers: NumberReader, labels: LabelReader) -> None:
        self.numbers = numbers
        self.labels = labels
        self.chosen: Reader | None = None
        self.waiting: list[RawCells] = []

    def add(self, cells: RawCells) -> None:
        self.waiting.append(cells)

    def take(self) -> Column:
        waiting, self.waiting = self.waiting, []
        if self.chosen is None:
            self.chosen = self._choose(waiting)
        for cells in waiting:
            self.chosen.add(cells)
        return self.chosen.take()

    def _choose(self, batches: list[RawCells]) -> Reader:
        texts = pl.concat([pl.Series(dtype=pl.String), *(cells.series for cells in batches)])
        texts = texts.drop_nulls()
        # Numbers show themselves in a sample; only text needs a look at every cell.
        for sample in (texts.gather_every(len(texts) // 1000 + 1), texts):
            if len(sample) < len(texts) and sample.cast(pl.Float64, strict=False).has_nulls():
                continue
            if mostly_numbers(RawCells(sample, range(len(sample))), self.numbers.codes):
                return self.labels if self._are_bands(sample) else self.numbers
        return self.numbers if mostly_dates(texts) else self.labels

    def _are_bands(self, texts: pl.Series) -> bool:
        distinct = texts.unique().head(1000)
        return are_bands([text for text in distinct if text not in self.numbers.codes])

    def notes(self) -> list[str]:
        return self.chosen.notes() if self.chosen else []
