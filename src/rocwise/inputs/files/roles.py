"""One reader for each role that a column can be wanted in."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np
import polars as pl

from rocwise.arrays import Array
from rocwise.errors import InputError, listing
from rocwise.inputs.bands import are_bands
from rocwise.inputs.column import Column, FileOptions, Role
from rocwise.inputs.files.missing import MissingCodes
from rocwise.inputs.files.numbers import NumberReader, mostly_dates, mostly_numbers
from rocwise.inputs.files.table import Cells, number_text
from rocwise.inputs.series import from_polars


class Reader(Protocol):
    """Turns batches of cells into a column."""

    def add(self, cells: Cells) -> None:
        """Read the next batch."""

    def take(self) -> Column:
        """Return the values read since the last call."""

    def notes(self) -> list[str]:
        """Return what the user should know of all the batches so far."""


def reader_for(name: str, role: Role, options: FileOptions, likely_decimal: str | None) -> Reader:
    """Return the reader of a column of text."""
    if role == "label":
        return LabelReader(name, options)
    numbers = NumberReader(name, options, likely_decimal, is_score=role == "score")
    return PredictorReader(numbers, LabelReader(name, options)) if role == "predictor" else numbers


class LabelReader:
    """Text as codes into its distinct values, in the order they first appear."""

    def __init__(self, name: str, options: FileOptions) -> None:
        self.name = name
        self.decimal = options.decimal
        self.codes = MissingCodes(options.missing_code)
        # For each batch: its texts, and each row's place among them, or None if they are the rows.
        self.parts: list[tuple[pl.Series, Array | None]] = []

    def add(self, cells: Cells) -> None:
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
        # A missing cell has the code after the last label's, for now.
        found = texts.cast(pl.Enum(distinct), strict=False).to_physical().cast(pl.UInt32)
        lookup = found.fill_null(len(labels)).to_numpy().astype(np.min_scalar_type(len(labels)))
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
        missing = codes == len(labels)
        codes[missing] = 0
        labels = self._without_decimal_commas(labels)
        return Column(self.name, codes, missing if missing.any() else None, labels)

    def _whole_numbers(self, texts: pl.Series) -> Column | None:
        """Return identifiers such as 1 to 1,000,000 as numbers, if that keeps every spelling."""
        numbers = texts.cast(pl.Int64, strict=False)
        if (numbers.cast(pl.String).fill_null("") != texts).any():
            return None
        return self.codes.mark(from_polars(numbers.alias(self.name), "label"))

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
        self.waiting: list[Cells] = []

    def add(self, cells: Cells) -> None:
        self.waiting.append(cells)

    def take(self) -> Column:
        waiting, self.waiting = self.waiting, []
        if self.chosen is None:
            self.chosen = self._choose(waiting)
        for cells in waiting:
            self.chosen.add(cells)
        return self.chosen.take()

    def _choose(self, batches: list[Cells]) -> Reader:
        texts = pl.concat([pl.Series(dtype=pl.String), *(cells.series for cells in batches)])
        texts = texts.drop_nulls()
        # Numbers show themselves in a sample; only text needs a look at every cell.
        for sample in (texts.gather_every(len(texts) // 1000 + 1), texts):
            if len(sample) < len(texts) and sample.cast(pl.Float64, strict=False).has_nulls():
                continue
            if mostly_numbers(Cells(sample, range(len(sample))), self.numbers.codes):
                return self.labels if self._are_bands(sample) else self.numbers
        return self.numbers if mostly_dates(texts) else self.labels

    def _are_bands(self, texts: pl.Series) -> bool:
        distinct = texts.unique().head(1000)
        return are_bands([text for text in distinct if text not in self.numbers.codes])

    def notes(self) -> list[str]:
        return self.chosen.notes() if self.chosen else []


class TypedReader:
    """A column that the file stores with a type, and perhaps with labels for its values."""

    def __init__(
        self, name: str, role: Role, options: FileOptions, value_labels: Mapping[float | str, str]
    ) -> None:
        self.name = name
        self.role: Role = role
        # A missing code may be named by its label.
        named = MissingCodes(options.missing_code)
        by_label = [code for code, label in value_labels.items() if label in named]
        self.options = replace(options, missing_code=(*options.missing_code, *by_label))
        self.codes = MissingCodes(self.options.missing_code)
        self.value_labels = value_labels
        self.parts: list[Cells] = []
        self.odd_values: list[str] = []

    def add(self, cells: Cells) -> None:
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
            f"Column {self.name!r} has {listing(self.odd_values)}, read as measured. If such a "
            "value means missing, set missing_code to it."
        ]


def _code_text(code: float | str) -> str:
    return code if isinstance(code, str) else number_text(code)
