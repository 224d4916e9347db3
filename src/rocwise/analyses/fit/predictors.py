"""Rows with an outcome and predictors, for fitting a model or for testing one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rocwise.analyses.common.groups import by_need
from rocwise.analyses.common.held_out import Reading, Subjects, cluster_labels, in_test_table
from rocwise.analyses.common.names import Names
from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.errors import InputError, check_among, listing
from rocwise.core.folding import fold
from rocwise.core.source import Stratum
from rocwise.data.checks import CheckedColumn
from rocwise.data.column import as_file
from rocwise.data.labels import one_class_error
from rocwise.data.load import load_rows
from rocwise.data.names import name_key
from rocwise.data.request import DataOptions, DataRequest, Need, Spec, for_table, named_columns
from rocwise.data.rows import CheckedRows
from rocwise.samples.memory import MemoryDataset, sample_of
from rocwise.samples.sample import Sample

MOST_TERMS = 2_000
MOST_FITTED = 50_000_000
MOST_VALUES = 1_000_000_000
# Trees work in 32-bit floats, which hold nothing larger.
_LARGEST_VALUE = 1e38


class Predictor(NamedTuple):
    """Numbers, or codes into `levels`, of which the first is the reference."""

    name: str
    values: Array
    levels: Sequence[str] | None = None

    @property
    def terms(self) -> list[str]:
        if self.levels is None:
            return [self.name]
        return [f"{self.name}: {level} vs {self.levels[0]}" for level in self.levels[1:]]

    def printed(self, names: Names) -> "Predictor":
        levels = self.levels and [names.label(self.name, level) for level in self.levels]
        return Predictor(names.heading(self.name), self.values, levels)

    def columns(self) -> list[Array]:
        if self.levels is None:
            return [self.values]
        return [self.values == code for code in range(1, len(self.levels))]

    def against(self, reference: Any) -> "Predictor":
        """Return the same categories, with `reference` first."""
        levels, key = self.levels or (), fold(reference)
        if key not in map(fold, levels):
            raise InputError(
                f"The reference of {self.name} is {reference!r}, but its categories are "
                f"{listing(map(repr, levels))}. Choose one of them.",
                "reference",
            )
        ordered = sorted(levels, key=lambda level: fold(level) != key)
        return Predictor(
            self.name, np.array(list(map(ordered.index, levels)))[self.values], ordered
        )

    def as_given(self) -> Array:
        return self.values if self.levels is None else np.array(self.levels)[self.values]


@dataclass(frozen=True, eq=False)
class Cases:
    """The subjects that are analysed: a row with a frequency is there that many times.

    `rows` are their row numbers as the user sees them. Cluster codes are dense. `source` has the
    same subjects, and `loaded` every row of the table.
    """

    sample: Sample
    positive: Mask
    predictors: Sequence[Predictor]
    design: Stratum
    rows: Array
    source: CheckedRows
    loaded: CheckedRows

    @classmethod
    def of(cls, loaded: CheckedRows) -> "Cases":
        rows = loaded.analysed(subject_rows(loaded))
        sample, positive = sample_of(rows), rows["truth"].values
        if positive.all() or not positive.any():
            sizes = int(positive.sum()), int((~positive).sum())
            raise one_class_error(sample.truth, *sizes, dropped=bool(sample.n_dropped))
        predictors = [checked_predictor(*each, rows) for each in rows.several("predictors").items()]
        design, numbers = rows.design._replace(frequency=None), rows.numbers(np.arange(rows.n_rows))
        return cls(sample, positive, predictors, design, numbers, rows, loaded)

    @property
    def terms(self) -> list[str]:
        return [term for predictor in self.predictors for term in predictor.terms]

    @cached_property
    def columns(self) -> list[Array]:
        """One column for each of `terms`."""
        return [column for predictor in self.predictors for column in predictor.columns()]

    def only(self, names: Collection[str]) -> "Cases":
        return replace(self, predictors=[each for each in self.predictors if each.name in names])

    def scored(self, scores: Mapping[str, Floats]) -> MemoryDataset:
        named = {name: CheckedColumn(name, values) for name, values in scores.items()}
        return MemoryDataset.of(self.sample, self.positive, named, self.design)

    def subjects(self) -> Subjects:
        columns = [each.values for each in self.predictors]
        clusters, weight = cluster_labels(self.source), self.design.weight
        return Subjects(self.positive, columns, weight, self.rows, clusters, self.sample.cluster)


def checked_predictor(name: str, column: CheckedColumn, rows: CheckedRows) -> Predictor:
    values = column.values
    if max(-float(values.min()), float(values.max())) > _LARGEST_VALUE:
        first = (np.abs(values.astype(float)) > _LARGEST_VALUE).argmax()
        raise InputError(
            f"{name} is {values[first]:g} in row {rows.numbers(np.array([first]))[0]}, but a model "
            f"needs finite values under {_LARGEST_VALUE:g}. Correct the cell, or rescale the "
            "column.",
            "predictors",
        )
    return Predictor(name, values, column.labels)


def subject_rows(rows: CheckedRows) -> Array | None:
    """Return the row of each subject, or None if that is every kept row once."""
    if (frequency := rows.design.frequency) is None:
        return None
    kept = np.arange(rows.n_rows) if rows.kept is None else np.flatnonzero(rows.kept)
    total = int(frequency[kept].sum())
    if total > MOST_FITTED or total * len(rows.request.scores) > MOST_VALUES:
        raise InputError(
            f"The frequencies add up to {total:,} subjects, and a model takes {MOST_FITTED:,}, "
            f"or {MOST_VALUES:,} values in all. Fit on a sample.",
            "frequency",
        )
    return kept.repeat(frequency[kept])


def _load(
    truth: Spec,
    named: Mapping[str, Spec],
    categorical: Collection[str],
    by: Spec,
    options: DataOptions,
) -> Cases:
    needs = [Need("truth", "outcome", truth)] + [
        Need("predictors", "category" if name in categorical else "predictor", spec, name)
        for name, spec in named.items()
    ]
    return Cases.of(load_rows(DataRequest([*needs, *by_need(by)], options), "Fitting a model"))


def _check_predictors(cases: Cases) -> None:
    n_rows, n_terms = len(cases.positive), len(cases.terms)
    for name, _, levels in cases.predictors:
        if levels is not None and len(levels) > max(10, n_rows / 2):
            raise InputError(
                f"{name} has {len(levels):,} categories in {n_rows:,} rows, so it looks like an "
                "identifier. Leave it out, or merge its categories.",
                "predictors",
            )
    if not n_terms:
        raise InputError("Every predictor has only one category. Use others.", "predictors")
    if n_terms > MOST_TERMS or n_terms * n_rows > MOST_VALUES or n_rows > MOST_FITTED:
        raise InputError(
            f"There are {n_rows:,} rows and {n_terms:,} terms, one for each number or category. "
            f"The limits are {MOST_FITTED:,} rows, {MOST_TERMS:,} terms and {MOST_VALUES:,} "
            "values. Use fewer predictors, or a sample.",
            "predictors",
        )


def training_cases(
    truth: Spec,
    predictors: Any,
    categorical: Sequence[str],
    reference: Mapping[str, Any] | None,
    options: DataOptions,
    test: Any,
    by: Spec,
) -> Cases:
    if options.get("direction", "higher") != "higher":
        raise InputError(
            "A model finds each predictor's direction itself. Leave `direction` out.", "direction"
        )
    if predictors is None or (isinstance(predictors, list | tuple) and not predictors):
        raise InputError("Name at least one predictor.", "predictors")
    named = named_columns(predictors, options.get("data"), "predictors")
    if not isinstance(reference, Mapping | None):
        raise InputError("Give reference as a {predictor: category} mapping.", "reference")
    reference = reference or {}
    check_among("categorical", categorical, named, "predictors")
    check_among("reference", reference, named, "predictors")
    if as_file(test):
        options = for_table(options, options.get("data"))
    cases = _load(truth, named, [*categorical, *reference], by if test is None else None, options)
    outcome = name_key(truth) if isinstance(truth, str) else None
    if any(isinstance(spec, str) and name_key(spec) == outcome for spec in named.values()):
        raise InputError(
            f"{cases.sample.truth} is the outcome, so it cannot be a predictor too.", "predictors"
        )
    predictors = [
        each.against(reference[each.name]) if each.name in reference else each
        for each in cases.predictors
    ]
    cases = replace(cases, predictors=predictors)
    _check_predictors(cases)
    return cases


def coded_like(predictor: Predictor, trained: Predictor) -> Predictor:
    """Give a predictor of other rows the categories that it has in training."""
    name, values, levels = predictor
    if levels is None:
        return predictor
    if trained.levels is None:
        raise InputError(f"{name} is text, such as {levels[0]!r}, but in training it is numbers.")
    places = {fold(level): code for code, level in enumerate(trained.levels)}
    if unseen := [level for level in levels if fold(level) not in places]:
        raise InputError(
            f"{name} holds {listing(map(repr, unseen))}, which no training row has. Correct those "
            "rows or leave them out."
        )
    return Predictor(
        name, np.array([places[fold(each)] for each in levels])[values], trained.levels
    )


def held_out_cases(
    test: Any, of_test: DataOptions, training: Cases, by: Spec, options: DataOptions
) -> Cases:
    """Return the rows of a test table, coded as the training rows are."""
    categorical = [each.name for each in training.predictors if each.levels is not None]
    outcome, *predictors = training.source.request.needs
    named, groups = ({x.title: x.spec for x in needs} for needs in (predictors, by_need(by)))
    with in_test_table(shares_header=options.get("header") is not None and "header" not in of_test):
        own = Reading(outcome.spec, named, options, groups).of_test(test, of_test, "predictors")
        cases = _load(
            own.truth, own.scores, categorical, next(iter(own.by.values()), None), own.options
        )
        coded = list(map(coded_like, cases.predictors, training.predictors))
    return replace(cases, predictors=coded)
