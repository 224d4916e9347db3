"""A column of input, whatever it was read from."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.errors import InputError

# How the cells of a column are read:
#   label      an outcome, group or cluster, or a score that has a `score_order`: text stays text
#   score      numbers, with detection limits, or categories that carry their own order
#   number     plain numbers
#   time       plain numbers, or durations, which become days
#   date       typed dates, which become seconds since 1970; anything else as a label
#   count      counts and weights: plain numbers, which a row of totals would add up
#   predictor  numbers if the column is numeric, otherwise categories
ReadAs: TypeAlias = Literal["label", "score", "number", "time", "date", "count", "predictor"]

STANDARD_INPUT = "standard input"
# The outcome and the score of a file that has one column of values for each class.
STACKED = ("class", "value")
SECONDS_A_DAY = 86_400
# The units of typed dates, without a time zone and with one.
LOCAL_SECONDS, UTC_SECONDS = "seconds since 1970", "seconds since 1970 UTC"
AS_NUMBER = "Give lengths of time as numbers in one unit, such as days."


def date_advice(role: ReadAs) -> str:
    """Return what to do about dates where numbers are needed."""
    if role == "time":
        return "If these are the dates of exit, set `start` to the dates of entry."
    return "For a length of time, subtract the date on which it began."


@dataclass(frozen=True, slots=True)
class Column:
    """Numbers, or text as codes into `labels`.

    `values` is one-dimensional and never written to. A value is missing where `missing` is set or
    it is NaN; the code of a missing label is still a valid index, or 0. Labels are raw: whoever
    uses them folds letter case and recognises words such as NA. `ordered` says that they run
    from lowest to highest. `limits` names the stand-in values of detection limits, such as
    `{0.07999999999999999: "<0.08"}`. `aliases` gives a label a second name: the code behind a value
    label of SPSS, Stata or SAS, such as `{"Dead": "1"}`. A user may name the class by either, and
    the codes may settle the positive class where the labels do not; a label always comes first.
    `unit` is that of lengths of time, if it is known, or "%" for cells that were written with one.
    `coded` marks those of the missing labels that are a `missing_code`, and so not blank.
    """

    name: str
    values: Array
    missing: Mask | None = None
    labels: Sequence[str] | None = None
    ordered: bool = False
    limits: Mapping[float, str] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    unit: str = ""
    coded: Mask | None = None


@dataclass(frozen=True, slots=True)
class Columns:
    """Columns of equal length, in the order they were asked for.

    `row_numbers` turns positions into the row numbers that the user sees: lines or spreadsheet
    rows for a file, positions from 0 in memory. `locate` words the place of a row otherwise.
    `assumed` holds those of the notes that may explain an error: see `explaining`.
    `repeats` is set if each row stands for that many rows of the input, which are not at hand.
    `clusters` then has some of the clusters of those rows: all of them, where they are few.
    `sha256` is the digest of a file that was read whole.
    """

    columns: Sequence[Column]
    row_numbers: Callable[[Array], Array] = lambda positions: positions
    notes: Sequence[str] = ()
    files: tuple[Path, ...] = ()
    assumed: Sequence[str] = ()
    locate: Callable[[int], str] | None = None
    repeats: Array | None = None
    sha256: str | None = None
    clusters: Sequence[Array] | None = None

    def where(self, position: int) -> str:
        if self.locate is not None:
            return self.locate(position)
        return f"row {self.row_numbers(np.array([position]))[0]}"

    def place(self, mask: Mask) -> str:
        """Word where the first of some rows is."""
        return self.where(int(mask.argmax()))

    def count(self, rows: Array) -> int:
        """Return how many rows of the input are at some positions."""
        return len(rows) if self.repeats is None else int(self.repeats[rows].sum())


@contextmanager
def explaining(assumed: Sequence[str]) -> Iterator[None]:
    """Add what was assumed of a file, such as its code page, to an error about its contents."""
    try:
        yield
    except InputError as error:
        error.append(*assumed)
        raise


@dataclass(frozen=True, slots=True)
class Upload:
    """A file held in memory, from standard input or the page. `name` is never opened."""

    name: str
    content: bytes = field(repr=False)


def library(value: Any) -> str:
    """Return the package that a value's type, or the nearest of its bases, comes from."""
    kind: type = type(value)
    return _library_of(kind)


@lru_cache(64)
def _library_of(kind: type) -> str:
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow")), "")


def as_file(data: Any) -> Path | Upload | None:
    if isinstance(data, str | os.PathLike):
        return Path(data).expanduser()
    return data if isinstance(data, Upload) else None


def file_argument(file: Path | Upload) -> str:
    """Return what a command line would call a file."""
    if isinstance(file, Path):
        return str(file)
    return "-" if file.name == STANDARD_INPUT else file.name


@dataclass(frozen=True, slots=True, kw_only=True)
class FileOptions:
    """How to read a file. `missing_code` holds further cell values that mean missing.

    `stacked` names columns that each hold the values of one class, to be read as `STACKED`.
    """

    sheet: str | None = None
    decimal: str | None = None
    missing_code: Sequence[str | float] = ()
    header: int | str | None = None
    encoding: str | None = None
    stacked: Sequence[str] = ()
