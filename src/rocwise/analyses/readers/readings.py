"""The readings of a study as arrays with an entry for each, from a long table or a wide sheet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocwise.analyses.readers.declaration import MOST_READERS
from rocwise.analyses.readers.wide import WideColumns
from rocwise.core.arrays import Array
from rocwise.core.errors import InputError, UndefinedError, listing
from rocwise.core.folding import fold
from rocwise.core.scale import Scale
from rocwise.data.checks import CheckedColumn
from rocwise.data.labels import natural_order, shown
from rocwise.data.rows import CheckedRows

MOST_MODALITIES = 20
# The name of the one modality of a study that names none.
ONLY_MODALITY = "readers"


@dataclass(frozen=True, eq=False)
class Readings:
    """`columns` has a value for each reading, by option, and `at` its position among the `rows`."""

    rows: CheckedRows
    at: Array
    columns: Mapping[str, CheckedColumn]

    def __getitem__(self, option: str) -> Array:
        return self.columns[option].values

    def take(self, chosen: Array) -> "Readings":
        columns = {option: each.take(chosen) for option, each in self.columns.items()}
        return Readings(self.rows, self.at[chosen], columns)

    def labels(self, option: str) -> list[str]:
        return list(map(shown, self.columns[option].labels or ()))

    def name(self, option: str, code: Any) -> str:
        return shown((self.columns[option].labels or ())[int(code)])

    def cell(self, case: Any, modality: Any) -> str:
        named = self.columns["modality"].name
        under = f" with {self.name('modality', modality)!r}" if named else ""
        return f"case {self.name('case', case)!r}{under}"

    def numbers(self, readings: Any) -> Array:
        return self.rows.numbers(self.at[readings])

    def by_case(self, option: str, plural: str) -> Array:
        """Return each case's value in a column that describes cases."""
        case, values = self["case"], self[option]
        found = np.zeros(len(self.columns["case"].labels or ()), values.dtype)
        found[case] = values
        if (differs := found[case] != values).any():
            one = differs.argmax()
            both = (
                f"{self.name(option, values[at])!r} for reader "
                f"{self.name('reader', self['reader'][at])!r} (row {self.numbers([at])[0]})"
                for at in (one, (~differs & (case == case[one])).argmax())
            )
            raise InputError(
                f"Case {self.name('case', case[one])!r} has two {plural}: "
                f"{self.columns[option].name} is {' and '.join(both)}. Correct one, or give "
                "different cases different names.",
                "case",
            )
        return found

    def refuse_repeats(self) -> None:
        """Refuse the first case that is read twice in one way, among one reader's readings."""
        cells = self["case"].astype(np.int64) * MOST_MODALITIES + self["modality"]
        distinct, counts = np.unique(cells, return_counts=True)
        twice = (cells == distinct[(counts > 1).argmax()]).nonzero()[0]
        raise InputError(
            f"Reader {self.name('reader', self['reader'][0])!r} has {len(twice):,} readings of "
            f"{self.cell(self['case'][twice[0]], self['modality'][twice[0]])} (rows "
            f"{listing(self.numbers(twice[:10]))}). Keep one or, if they were read in different "
            "ways, tell them apart in `modality`.",
            "modality",
        )


def _one_scale(columns: Sequence[CheckedColumn]) -> Scale:
    first, *others = columns
    for each in others:
        if replace(each.scale, limits={}) != replace(first.scale, limits={}):
            raise InputError(
                f"{first.name} and {each.name} are not on one scale. Give all ratings the same "
                "labels, `score_order` and `direction`.",
                "score",
            )
    return replace(first.scale, limits={k: v for x in columns for k, v in x.scale.limits.items()})


def _stacked(rows: CheckedRows, wide: WideColumns) -> tuple[Array, dict[str, CheckedColumn]]:
    """Return the row of each filled cell of a wide sheet, with its rating and its heading."""
    ratings, every = rows.several("score"), np.arange(rows.n_rows)
    filled = {
        name: every if x.missing is None else every[~x.missing] for name, x in ratings.items()
    }
    used = [name for name, at in filled.items() if len(at)]
    if not used:
        raise UndefinedError("The columns of ratings are empty. Check `wide` and `score`.", "wide")
    values = np.concatenate([ratings[name].values[filled[name]] for name in used])
    scale = _one_scale([ratings[name] for name in used])
    columns = {"score": CheckedColumn("rating", values, scale=scale)}
    for field in wide.fields:
        own = [wide.headings[name][field] for name in ratings]
        spelled = {fold(label): label for label in reversed(own)}
        keys = sorted(spelled, key=natural_order)
        codes = np.repeat([keys.index(fold(x)) for x in own], list(map(len, filled.values())))
        columns[field] = CheckedColumn(field, codes, labels=[spelled[key] for key in keys])
    return np.concatenate(list(filled.values())), columns


def readings_of(rows: CheckedRows, wide: WideColumns | None) -> Readings:
    """Return the readings of the analysed rows."""
    if not rows.n_rows:
        raise UndefinedError("There are no readings to analyse. Give one row for each.")
    options = ("truth", "score", "reader", "case", "modality", "cluster")
    at, columns = np.arange(rows.n_rows), {x: rows[x] for x in options if rows.several(x)}
    if "case" not in columns:
        columns["case"] = CheckedColumn("", at, labels=[f"in row {x}" for x in rows.numbers(at)])
    if wide is not None:
        at, stacked = _stacked(rows, wide)
        columns = {x: each.take(at) for x, each in columns.items() if x != "score"} | stacked
    one_way = CheckedColumn("", np.zeros(len(at), np.int16), labels=[ONLY_MODALITY])
    columns.setdefault("modality", one_way)
    for option, most in (("reader", MOST_READERS), ("modality", MOST_MODALITIES)):
        if (count := len(columns[option].labels or ())) > most:
            raise InputError(
                f"`{option}` is {columns[option].name}, which has {count:,} distinct values, and "
                f"the limit is {most:,}. Check that it is the right column.",
                option,
            )
    return Readings(rows, at, columns)
