"""The checked cells of each label. The classes are settled once, for the whole table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocwise.analyses.common.averages import refuse_shared_scores
from rocwise.analyses.common.groups import by_need
from rocwise.analyses.multilabel.columns import paired, table_of
from rocwise.core.arrays import Mask
from rocwise.core.errors import InputError, counted
from rocwise.core.source import Stratum
from rocwise.data.checks import CheckedColumn, Checks
from rocwise.data.codes import dense_codes
from rocwise.data.column import Column, Columns, explaining
from rocwise.data.engines.detect import beyond_memory, needs_memory
from rocwise.data.gather import gather
from rocwise.data.labels import Label, choose_classes, class_name, rows_with
from rocwise.data.losses import check_losses
from rocwise.data.request import DataOptions, DataRequest, Need, Spec, needs_of, several
from rocwise.data.rows import CheckedRows, check_rows
from rocwise.samples.memory import MemoryDataset
from rocwise.samples.sample import Sample


class LabelCells(NamedTuple):
    """One label: its score, its positive rows, and the rows analysed (None for all).

    `n_left_out` counts its cells that are missing or of neither class.
    """

    score: CheckedColumn
    is_positive: Mask
    kept: Mask | None
    n_left_out: int

    @property
    def masks(self) -> tuple[Mask, Mask]:
        return (
            self.is_positive,
            ~self.is_positive if self.kept is None else self.kept & ~self.is_positive,
        )


class LabelRows(NamedTuple):
    """Every label's cells, in arrays that the caller's later changes do not reach."""

    labels: Mapping[str, LabelCells]
    design: Stratum
    sample: Sample

    def dataset(self, name: str) -> MemoryDataset:
        cells = self.labels[name]
        sample = replace(self.sample, truth=name)
        return MemoryDataset(sample, cells.masks, {name: cells.score}, self.design)

    def of_group(self, group: CheckedRows) -> "LabelRows":
        """Return the cells in one group of the scores' rows."""
        assert group.positions is not None
        labels = {}
        for (name, cells), score in zip(self.labels.items(), group.columns, strict=False):
            kept = None if cells.kept is None else cells.kept.take(group.positions)
            n_left_out = 0 if kept is None else len(kept) - int(np.count_nonzero(kept))
            is_positive = cells.is_positive.take(group.positions)
            labels[name] = LabelCells(score._replace(missing=None), is_positive, kept, n_left_out)
        return LabelRows(labels, group.design, replace(self.sample, **vars(group.account)))


class _Outcome(NamedTuple):
    is_positive: Mask
    missing: Mask | None
    other: Mask | None


def _outcomes(
    columns: Sequence[Column], checks: Checks, options: DataOptions
) -> tuple[list[_Outcome], str, str]:
    """Return each column's rows by class, and the names of the positive and the negative class."""
    need = Need("truth", "label", None)
    columns = [checks.with_blanks(need, column) for column in columns]
    found = [checks.outcome_labels(need, column) for column in columns]
    pooled: dict[str, Label] = {}
    for labels in found:
        for key, label in labels.items():
            text, count, _ = pooled.get(key) or (label.text, 0, ())
            pooled[key] = Label(text, count + label.n_rows, (key,))

    def hint(rarest: Label) -> str:
        key = rarest.raw[0]
        column, own = next(x for x in zip(columns, found, strict=True) if key in x[1])
        place = checks.table.place(rows_with(column, [own[key]]))
        return f"{rarest.text!r} is first in {column.name}, {place}."

    aliases = {label: code for column in columns for label, code in column.aliases.items()}
    named = several(options.get("positive")), several(options.get("negative"))
    classes = choose_classes(
        "The table of outcomes", pooled, *named, aliases, hint, lacking=checks.request.missing_words
    )

    def outcome(at: int) -> _Outcome:
        column = columns[at]
        positive, words, other = (
            [found[at][label.raw[0]] for label in labels if label.raw[0] in found[at]]
            for labels in (classes.positive, classes.missing, classes.other)
        )
        missing = _either(column.missing, rows_with(column, words) if words else None)
        others = rows_with(column, other) if other else None
        return _Outcome(rows_with(column, positive), missing, others)

    outcomes = list(map(outcome, range(len(columns))))
    return outcomes, class_name(classes.positive), class_name(classes.negative)


def _either(first: Mask | None, second: Mask | None) -> Mask | None:
    return second if first is None else first if second is None else first | second


def _refuse_missing(name: str, missing: Mask | None, table: Columns) -> None:
    if missing is not None and (count := int(missing.sum())):
        raise InputError(
            f"{name} has {counted(count, 'missing value')} (first in {table.place(missing)}). Fill "
            'them in, or set missing="drop" to leave those cells out.',
            "missing",
        )


def load_labels(
    truth: Any, scores: Any, by: Spec, options: DataOptions
) -> tuple[LabelRows, CheckedRows]:
    """Return the cells, and the rows of the scores, which `by` divides."""
    data = options.get("data")
    truths, scored = table_of(truth, data, "truth"), table_of(scores, data, "scores")
    pairs = paired(truths, scored)
    names = list(pairs.values() if truths.is_matrix else pairs)
    titles = names if scored.is_matrix else list(pairs.values())
    outcomes = dict(zip(names, truths.columns.values(), strict=True))
    if truths.is_matrix:
        outcomes = {f"truth[:, {place}]": spec for place, spec in truths.columns.items()}
    specs = dict(zip(titles, map(scored.columns.get, pairs.values()), strict=True))
    score_needs = [*needs_of("score", "score", specs, sparse=True), *by_need(by)]
    request = DataRequest([*needs_of("truth", "outcome", outcomes), *score_needs], options)
    if kind := beyond_memory(request):
        raise needs_memory(kind, "A multilabel analysis")
    table, count = gather(request), len(names)
    with explaining(table.assumed):
        found, *classes = _outcomes(table.columns[:count], Checks(request, table), options)
    # A cell that lacks its outcome needs no score, so missing cells are judged here.
    others = replace(table, columns=table.columns[count:])
    rows = check_rows(of_scores := DataRequest(score_needs, options | {"missing": "drop"}), others)
    if not scored.is_matrix:
        refuse_shared_scores(of_scores, rows.columns, dict(zip(titles, names, strict=True)))
    if not request.drops_missing:
        for column in rows.columns[count:]:
            _refuse_missing(column.name, column.missing, table)
    labels, remarks = {}, list(rows.account.remarks)
    for at, (name, (is_positive, missing, other)) in enumerate(zip(names, found, strict=True)):
        score = rows.columns[at]
        if not request.drops_missing:
            _refuse_missing(table.columns[at].name, missing, table)
            gaps = (
                score.missing if other is None or score.missing is None else score.missing & ~other
            )
            _refuse_missing(f"The score of {name}", gaps, table)
        if score.missing is not None:
            outcome = CheckedColumn(name, is_positive, _either(missing, other), classes[::-1])
            lost, reason = score.missing.nonzero()[0], f"{score.name} is missing"
            remarks += check_losses(outcome, lost, rows.design.frequency, [reason])
        kept, n_left_out = rows.kept, 0
        if (gone := _either(_either(missing, other), score.missing)) is not None:
            n_left_out = int(np.count_nonzero(gone if kept is None else gone & kept))
            kept = ~gone if kept is None else kept & ~gone
        if not scored.is_matrix:
            score = score._replace(values=score.values.copy())
        is_positive = is_positive if kept is None else is_positive & kept
        labels[name] = LabelCells(score._replace(missing=None), is_positive, kept, n_left_out)
    n_rows, *parts = rows.design
    design = Stratum(n_rows, *(None if part is None else part.copy() for part in parts))
    if design.cluster is not None:
        design = design._replace(cluster=dense_codes(design.cluster)[1])
    account = replace(rows.account, remarks=tuple(remarks))
    return LabelRows(labels, design, Sample.of(account, counted(count, "label"), *classes)), rows
