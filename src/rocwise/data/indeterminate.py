"""Cells of a score that say that the test was done, and gave no result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rocwise.core.arrays import Mask
from rocwise.core.errors import InputError, UndefinedError, listing
from rocwise.data.checks import CheckedColumn
from rocwise.data.codes import absent
from rocwise.data.column import Column, as_file
from rocwise.data.files.missing import MissingCodes
from rocwise.data.gather import gather
from rocwise.data.load import with_own_orders
from rocwise.data.request import DataRequest, several
from rocwise.data.rows import CheckedRows, check_rows
from rocwise.data.values import to_column


class ResultRows(NamedTuple):
    """Rows that keep those who are `indeterminate`, by score. Such a cell holds a stand-in."""

    rows: CheckedRows
    indeterminate: Mapping[str, Mask]

    def reason(self, score: str) -> str:
        return f"{self.rows.several('score')[score].name} is indeterminate"

    def with_results(self) -> CheckedRows:
        """Return the rows that have a result of every score."""
        rows, dropped = self.rows, dict(self.rows.dropped)
        kept = np.ones(rows.n_rows, dtype=bool) if rows.kept is None else rows.kept.copy()
        for score, found in self.indeterminate.items():
            if len(at := (found & kept).nonzero()[0]):
                dropped[self.reason(score)], kept[at] = at, False
        rows = replace(rows, kept=kept, dropped=dropped)
        (exclusions,) = rows.exclusions_by(CheckedColumn("", np.zeros(len(kept)), labels=["all"]))
        return replace(rows, account=replace(rows.account, exclusions=exclusions))


def _found(column: Column, labels: Sequence[Any]) -> Mask:
    coded = MissingCodes(labels).mark(replace(column, missing=None)).missing
    assert coded is not None
    blank = absent(column)
    found: Mask = coded if blank is None else np.where(blank, "" in labels, coded)
    return found


def _filled(column: Column, found: Mask, labels: Sequence[Any]) -> Column:
    """Return a score whose indeterminate cells repeat a result, so that they pass its checks."""
    missing, codes = absent(column), MissingCodes(labels)
    results = ~found if missing is None else ~found & ~missing
    if not results.any():
        raise UndefinedError(f"{column.name} has no result that is not indeterminate.", "scores")
    return replace(
        column,
        values=np.where(found, column.values[results.argmax()], column.values),
        missing=None if missing is None else missing & ~found,
        labels=column.labels and ["" if each in codes else each for each in column.labels],
    )


def _as_score(column: Column) -> Column:
    """Read text in memory as a file's would be."""
    if column.labels is None:
        return replace(to_column(column.values, column.name, "score"), missing=column.missing)
    texts = pl.Series(column.labels, dtype=pl.String).gather(column.values)
    if column.missing is not None:
        texts = texts.set(pl.Series(column.missing), None)
    return to_column(texts, column.name, "score")


def read_tested(request: DataRequest, labels: Sequence[Any]) -> ResultRows:
    """Return the checked rows, where `labels` in a score mean no result."""
    request, options = with_own_orders(request), request.options
    codes = several(options.get("missing_code"))
    if both := [each for each in labels if str(each) in MissingCodes(codes)]:
        raise InputError(f"{both[0]!r} is a `missing_code` too. Give it once.", "indeterminate")
    # The labels apply to the scores alone, so those are read apart from the other columns.
    needs = [x._replace(role="label") if x.role == "score" else x for x in request.needs]
    unscored: Any = {
        x: value for x, value in options.items() if x not in ("direction", "score_order")
    }
    table = gather(DataRequest(needs, unscored, request.stacked))
    parsed = None
    if as_file(request.data):
        parsed = gather(
            replace(request, options=request.options | {"missing_code": [*codes, *labels]})
        )
    columns, found = list(table.columns), {}
    for at, name in request.scores.items():
        found[name] = _found(columns[at], labels)
        source = parsed if parsed and request.needs[at].is_named else table
        columns[at] = _filled(source.columns[at], found[name], labels)
        if not (source is parsed or columns[at].ordered or request.order(name)):
            columns[at] = _as_score(columns[at])
    notes = list(dict.fromkeys([*table.notes, *(parsed.notes if parsed else ())]))
    if not any(each.any() for each in found.values()):
        notes.append(f"No score is {listing(map(repr, labels))}, so no result is indeterminate.")
    rows = check_rows(request, replace(table, columns=columns, notes=notes))
    if rows.n_rows < (n_read := len(columns[0].values)):  # These are one part of a file.
        own = np.isin(table.row_numbers(np.arange(n_read)), rows.numbers(np.arange(rows.n_rows)))
        found = {name: each[own] for name, each in found.items()}
    return ResultRows(rows, found)
