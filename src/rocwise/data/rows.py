"""Checked columns together: who is analysed, who is left out, and how they were sampled."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, product
from pathlib import Path
from typing import Any

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.errors import InputError, counted, listing
from rocwise.core.notes import Caution
from rocwise.core.source import Stratum
from rocwise.core.threads import map_threads
from rocwise.data.account import Exclusion, RowAccount
from rocwise.data.checks import CheckedColumn, Checks
from rocwise.data.codes import likely_codes
from rocwise.data.column import Columns, as_file, explaining
from rocwise.data.file_part import FilePart
from rocwise.data.groups import check_groups
from rocwise.data.losses import check_losses, tally
from rocwise.data.names import BLANK
from rocwise.data.request import DESIGN, DataRequest
from rocwise.data.times import TimeColumns
from rocwise.document import InputTable

_CODED = ("label", "group", "identifier", "predictor", "category")

# Under this many clusters, intervals are held to a lower standard of coverage.
FEW_CLUSTERS = 25


@dataclass(frozen=True, eq=False)
class CheckedRows:
    """A column for each need of a request.

    `kept` marks the rows that are analysed, or is None if all are. `dropped` has the positions in
    `table` of those that `account` counts, by reason; a row of no weight is not among them.
    `positions` are these rows' own in `table`, once some have been taken.
    """

    request: DataRequest
    columns: Sequence[CheckedColumn]
    kept: Mask | None
    dropped: Mapping[str, Array]
    account: RowAccount
    table: Columns
    positions: Array | None = None

    def __getitem__(self, option: str) -> CheckedColumn:
        return self.columns[[need.option for need in self.request.all_needs].index(option)]

    def several(self, option: str) -> dict[str, CheckedColumn]:
        """Return the columns of an option by name: none if it was not given."""
        pairs = zip(self.request.all_needs, self.columns, strict=True)
        return {need.title: column for need, column in pairs if need.option == option}

    @property
    def n_rows(self) -> int:
        return len(self.columns[0].values)

    @property
    def design(self) -> Stratum:
        """How the rows were sampled. Cluster codes are dense once rows have been taken."""
        pairs = zip(self.request.all_needs, self.columns, strict=True)
        repeats = self.table.repeats
        if repeats is not None and self.positions is not None:
            repeats = repeats[self.positions]
        given = {"frequency": repeats} | {need.option: x.values for need, x in pairs}
        return Stratum(self.n_rows, *map(given.get, DESIGN))

    def numbers(self, rows: Array) -> Array:
        """Return the numbers that the user sees for some of these rows."""
        return np.array(
            self.table.row_numbers(rows if self.positions is None else self.positions[rows])
        )

    def analysed(self, rows: Array | None = None) -> "CheckedRows":
        """Return the kept rows, or `rows` of them, with codes for just the labels that occur."""
        if rows is None and self.kept is not None:
            rows = self.kept.nonzero()[0]
        columns = []
        for need, whole in zip(self.request.all_needs, self.columns, strict=True):
            column = whole if rows is None else whole.take(rows)
            is_coded = need.role == "identifier" or column.labels is not None
            columns.append(column.dense() if is_coded and need.role in _CODED else column)
        positions = self.positions
        if rows is not None:
            positions = rows if positions is None else positions[rows]
        return replace(self, columns=columns, kept=None, positions=positions)

    def without(self, option: str) -> "CheckedRows":
        """Return the same rows, as if an option of the sampling design had not been given."""
        pairs = zip(self.request.all_needs, self.columns, strict=True)
        unset: Any = {option: None}
        return replace(
            self,
            request=replace(self.request, options=self.request.options | unset),
            columns=[column for need, column in pairs if need.option != option],
            account=replace(self.account, **unset),
        )

    def members(self, by: CheckedColumn) -> Iterator[tuple[str, Array, tuple[Exclusion, ...]]]:
        """Yield each label of a column, with its analysed rows and those that it lost.

        Call it on the rows as they were loaded, which still have those that were dropped.
        """
        assert by.labels is not None
        assert self.positions is None
        order = by.values.argsort(kind="stable")
        order = order if self.kept is None else order[self.kept[order]]
        ends = by.values.take(order).searchsorted(np.arange(len(by.labels) + 1))
        rows = (order[start:stop] for start, stop in pairwise(ends))
        return zip(by.labels, rows, self.exclusions_by(by), strict=True)

    def groups(self, option: str = "by") -> Iterator[tuple[str, "CheckedRows"]]:
        """Yield the `members` of each group that has any, with an account of their own."""
        for label, rows, exclusions in self.members(self[option]):
            if len(rows):
                account = replace(self.account, exclusions=exclusions, remarks=())
                yield label, replace(self.analysed(rows), dropped={}, account=account)

    def groups_are_the_clusters(self, option: str = "by") -> bool:
        """Return whether each group of a column holds just one cluster."""
        if (cluster := self.design.cluster) is None:
            return False
        rows, cluster = _kept_clusters(self.table, cluster, self.kept)
        codes = self[option].values[rows]
        of_group = np.empty(int(codes.max(initial=0)) + 1, cluster.dtype)
        of_group[codes] = cluster
        return np.array_equal(of_group[codes], cluster)

    def exclusions_by(self, groups: CheckedColumn) -> list[tuple[Exclusion, ...]]:
        """Return the rows that were dropped from each group."""
        assert groups.labels is not None
        dropped = {why: (rows, groups.values[rows]) for why, rows in self.dropped.items()}
        outcome = _outcome(self.request, self.columns)
        return [
            _exclusions(
                self.table,
                {why: at[own == code] for why, (at, own) in dropped.items()},
                outcome,
            )
            for code in range(len(groups.labels))
        ]


def _outcome(request: DataRequest, columns: Sequence[CheckedColumn]) -> CheckedColumn | None:
    pairs = zip(request.all_needs, columns, strict=True)
    return next((x for need, x in pairs if need.option == "truth" and x.labels is not None), None)


def _exclusions(
    table: Columns, dropped: Mapping[str, Array], outcome: CheckedColumn | None
) -> tuple[Exclusion, ...]:
    found = []
    for reason, rows in dropped.items():
        if len(rows):
            numbers = np.array(table.row_numbers(rows) if table.repeats is None else rows[:0])
            numbers.flags.writeable = False
            by_outcome = {}
            if outcome is not None:
                counts = zip(outcome.labels or (), tally(outcome, rows, table.repeats), strict=True)
                by_outcome = {label: int(count) for label, count in counts if count}
            found.append(Exclusion(reason, table.count(rows), numbers, by_outcome))
    return tuple(found)


def _gaps(columns: Sequence[CheckedColumn], spared: Mask) -> dict[str, Mask]:
    """Return the rows that lack a value, by column, but for those that are spared."""
    gaps: dict[str, Mask] = {}
    for column in columns:
        if column.missing is not None and (mask := column.missing & ~spared).any():
            gaps[column.name] = mask | gaps.get(column.name, False)
    return gaps


def _refuse_apart(gaps: Mapping[str, Mask], gone: Mask) -> None:
    """Refuse a column that is filled only where the first one with gaps is not."""
    partial = [(name, mask | gone) for name, mask in gaps.items() if not (mask | gone).all()]
    for (one, first), (other, second) in product(partial[:1], partial[1:]):
        if (first | second).all():
            raise InputError(
                f"No row has both {one} and {other}. If they are on different rows of a subject, "
                "as in an export with a row for each visit, put them on one row."
            )


def _further_times(request: DataRequest, columns: Sequence[CheckedColumn]) -> list[str]:
    pairs = zip(request.all_needs, columns, strict=True)
    if any(need.role == "time" and column.missing is not None for need, column in pairs):
        return ["If another column has the times of those rows, add it to `time`."]
    return []


def _dropped(
    request: DataRequest, columns: Sequence[CheckedColumn], table: Columns
) -> dict[str, Array]:
    """Return the rows to leave out, each for one reason, or refuse missing values."""
    if all(column.missing is None and column.unwanted is None for column in columns):
        return {}
    dropped, gone = {}, np.zeros(len(columns[0].values), dtype=bool)

    def drop(reason: str, mask: Mask) -> None:
        dropped[reason] = (mask & ~gone).nonzero()[0]
        gone[dropped[reason]] = True

    for column in columns:
        if column.unwanted:
            drop(*column.unwanted)
    pairs = zip(request.all_needs, columns, strict=True)
    needed = _gaps([each for need, each in pairs if not need.sparse], gone)
    _refuse_apart(needed, gone)
    if not request.drops_missing and (gaps := _gaps(columns, gone)):
        counts = listing(
            f"{name} has {counted(table.count(mask.nonzero()[0]), 'missing value')}"
            for name, mask in gaps.items()
        )
        error = InputError(
            f"{counts} (first in {table.place(next(iter(gaps.values())))}). Fill them in, or set "
            'missing="drop" to leave those rows out.',
            "missing",
        )
        error.append(*_further_times(request, columns))
        raise error
    for name, mask in needed.items():
        if mask.all():
            raise InputError(f"{name} is missing in every row. Check that it is the right column.")
        drop(f"{name} is missing", mask)
    return {reason: rows for reason, rows in dropped.items() if len(rows)}


def _kept_clusters(table: Columns, codes: Array, kept: Mask | None) -> tuple[Array | slice, Array]:
    """Return the kept rows and their clusters. A row that stands for many comes once for each."""
    rows: Array | slice = slice(None) if kept is None else kept
    if table.clusters is None:
        return rows, codes[rows]
    places = np.arange(len(codes))[rows]
    own = [table.clusters[at] for at in places]
    return places.repeat(list(map(len, own))), np.concatenate([np.empty(0, np.int64), *own])


def _few_clusters(codes: Array) -> list[str]:
    # A glance at some rows spares many clusters the full count.
    for seen in (codes[:: 1 + len(codes) // 1000], codes):
        if (count := len(np.unique(seen))) >= FEW_CLUSTERS:
            return []
    return [
        f"The clusters are few ({count}). With under {FEW_CLUSTERS}, a 95% interval may cover only "
        "about 90% of the time."
    ]


def _described(request: DataRequest, table: Columns) -> InputTable:
    file = as_file(request.data)
    name = "arrays" if request.data is None and table.repeats is None else "data"
    n_rows = len(table.columns[0].values) if table.repeats is None else int(table.repeats.sum())
    return InputTable(name if file is None else Path(file.name).name, n_rows, table.sha256)


def _in_use(request: DataRequest, columns: Sequence[CheckedColumn]) -> dict[str, Sequence[str]]:
    found: dict[str, Sequence[str]] = {}
    for need, column in zip(request.all_needs, columns, strict=True):
        labels = () if need.role == "identifier" else filter(None, column.labels or ())
        name = column.name if need.name is None or need.option == "by" else need.name
        for each in chain(*need.spec) if isinstance(need.spec, TimeColumns) else [name]:
            found[each] = list(dict.fromkeys([*found.get(each, ()), *labels]))
    return found


def check_rows(request: DataRequest, table: Columns) -> CheckedRows:
    """Check each column in its role, and drop or refuse the rows that lack a value."""
    checks = Checks(request, table)
    with explaining(table.assumed):
        # Most checks take a tenth of the time of other work on as many elements.
        size = sum(len(column.values) for column in table.columns) / 10
        columns = map_threads(checks.checked, range(len(table.columns)), elements=size)
    if isinstance(request.data, FilePart):
        columns, table = request.data.taken(columns, table)
    dropped, remarks, names = _dropped(request, columns, table), list(table.notes), {}
    left_out = list(dropped.values())
    for need, column in zip(request.all_needs, columns, strict=True):
        if need.option in DESIGN:
            names[need.option] = column.name
            if need.role != "identifier" and not column.values.all():
                left_out.append((column.values == 0).nonzero()[0])
                if need.role == "weight":
                    zeros = counted(table.count(left_out[-1]), "row")
                    remarks.append(f"A sampling weight of zero leaves {zeros} out of the analysis.")
    kept = None
    if left_out:
        kept = np.ones(len(columns[0].values), dtype=bool)
        kept[np.concatenate(left_out)] = False
    if as_file(request.data) is None and table.repeats is None:
        # A file's reader has looked already. Bare arrays of scores come from a model.
        roles = ("time",) if request.data is None else ("time", "score", "predictor")
        for need, read in zip(request.all_needs, table.columns, strict=True):
            remarks += likely_codes(read, in_file=False) if need.role in roles else []
    exclusions = _exclusions(table, dropped, _outcome(request, columns))
    remarks += check_groups(request.all_needs, columns, table, kept)
    for need, column in zip(request.all_needs, columns, strict=True):
        if need.option == "cluster":
            remarks += _few_clusters(_kept_clusters(table, column.values, kept)[1])
    account = RowAccount(
        exclusions=exclusions,
        remarks=tuple(remarks),
        files=table.files,
        table=_described(request, table),
        columns=_in_use(request, columns),
        **names,
    )
    rows = CheckedRows(request, columns, kept, dropped, account, replace(table, columns=()))
    if not dropped:
        return rows
    return replace(rows, account=replace(account, remarks=(*remarks, *_loss_notes(rows))))


def _loss_notes(rows: CheckedRows) -> list[str]:
    """Refuse, or warn of, a drop that depends on the outcome."""
    if (outcome := _outcome(rows.request, rows.columns)) is None:
        return []
    lost = np.concatenate(list(rows.dropped.values()))
    reasons = [each.reason for each in rows.account.exclusions if each.by_outcome]
    with explaining(_further_times(rows.request, rows.columns)):
        notes = check_losses(outcome, lost, rows.design.frequency, reasons)
    blanks = 0 if outcome.missing is None else rows.table.count(outcome.missing.nonzero()[0])
    without, *with_event = tally(outcome, slice(None), rows.table.repeats)
    is_status = any(need.role == "status" for need in rows.request.needs)
    if 0 < without < blanks and (is_status or without < sum(with_event)):
        option = "censored" if is_status else "negative"
        label = option if is_status else (outcome.labels or ["negative"])[0]
        notes.append(
            Caution(
                f"{outcome.name} is missing more often than it says {label}. If a blank means no "
                f'event, add "{BLANK}" to `{option}`: without those rows every risk is '
                "overstated."
            )
        )
    return notes
