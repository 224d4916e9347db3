"""A table of stacked imputations has each subject several times, so it is refused whole."""

from collections.abc import Callable, Iterable
from typing import Any

from rocwise.core.errors import InputError
from rocwise.data.column import Column, Upload, as_file, library
from rocwise.data.labels import labels_of
from rocwise.data.names import MISSING_WORDS, name_key

# As mice, SAS, SPSS, Stata's mi and Stata's ice name the number of the imputation.
_NAMES = frozenset({".imp", "_imputation_", "imputation_", "_mi_m", "_mj"})


def imputation_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if name_key(name) in _NAMES]


def imputations_in(column: Column) -> set[str]:
    return labels_of(column).keys() - MISSING_WORDS


def stacked_error(name: str, data: Any) -> InputError:
    """Return the refusal, with the way to split this kind of table."""
    by_option = (
        f"Set `imputation` to {name!r} in the command or form of `analyze`, `compare`, `risk` or "
        "`survival`"
    )
    fix, split = f"{by_option}. In Python", f"pl.read_csv(FILE).group_by({name!r})"
    if as_file(data) is None:
        fix = "Analyse each imputation and pool the results"
        split = f"data.groupby([{name!r}])"
        if library(data) != "pandas":
            split = f"polars_frame.group_by({name!r})"
    fix += (
        f": rw.pool({{m: rw.analyze(..., data=rows) for (m,), rows in {split} if m != 0}}, "
        "over='imputations')"
    )
    return InputError(
        f"Column {name!r} numbers several imputations, so each subject has several rows and "
        f"intervals would be too narrow. {by_option if isinstance(data, Upload) else fix}.",
        "imputation",
    )


def refuse_stacked(data: Any, names: Iterable[str], read: Callable[[str], Column]) -> None:
    """Refuse a frame with several imputations. `read` gives a column, or its distinct values."""
    for name in imputation_columns(names):
        if len(imputations_in(read(name))) > 1:
            raise stacked_error(name, data)
