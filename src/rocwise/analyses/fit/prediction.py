"""Risks for new rows, from models that were trained on all the training rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from rocwise.analyses.fit.predictors import Predictor, checked_predictor, coded_like
from rocwise.core.arrays import Floats
from rocwise.core.errors import InputError, counted
from rocwise.data.load import load_rows
from rocwise.data.request import DataOptions, DataRequest, Need, for_table, named_columns
from rocwise.data.tensors import from_tensor
from rocwise.stats.models.logistic import probabilities

# A model, as a function of its own predictors' values in some rows.
Rule: TypeAlias = Callable[[Sequence[Predictor]], Floats]


@dataclass(frozen=True, eq=False)
class Linear:
    """The rule of a logistic regression."""

    coefficients: Floats

    def __call__(self, predictors: Sequence[Predictor]) -> Floats:
        columns = [column for each in predictors for column in each.columns()]
        log_odds = np.full(len(columns[0]), self.coefficients[0])
        for coefficient, column in zip(self.coefficients[1:], columns, strict=True):
            log_odds += coefficient * column
        return probabilities(log_odds)


@dataclass(frozen=True, eq=False)
class Predictions:
    """What `Fit.predict` needs.

    `predictors` have their categories but no values, `columns` has the name of each in a table,
    and `options` say how the training file was read. A rule comes with its predictors' names.
    """

    predictors: Sequence[Predictor]
    columns: Sequence[str]
    options: DataOptions
    rules: Mapping[str, tuple[Sequence[str], Rule]]

    def _request(self, data: Any) -> DataRequest:
        specs: list[Any] = list(self.columns)
        data = from_tensor(data, "data")
        if isinstance(data, np.ndarray | list | tuple):
            specs, data = list(named_columns(data, None, "data").values()), None
            if len(specs) != len(self.columns):
                raise InputError(
                    f"The new rows have {counted(len(specs), 'column')}, but the models were "
                    f"trained on {len(self.columns):,}. Give a table with a row for each subject.",
                    "data",
                )
        needs = [
            Need(
                "data",
                "predictor" if each.levels is None else "category",
                spec,
                each.name,
                sparse=True,
            )
            for each, spec in zip(self.predictors, specs, strict=True)
        ]
        return DataRequest(needs, for_table(self.options, data) | {"missing": "drop"})

    def of(self, data: Any) -> dict[str, Floats]:
        """Return each model's risks, with NaN in rows that lack one of its predictors."""
        if not self.rules:
            raise InputError("No model of this fit gives probabilities. Use one that does.")
        rows = load_rows(self._request(data), "A prediction")
        trained, risks = {each.name: each for each in self.predictors}, {}
        for model, (names, rule) in self.rules.items():
            complete = np.ones(rows.n_rows, dtype=bool)
            for name in names:
                if (missing := rows.several("data")[name].missing) is not None:
                    complete &= ~missing
            risks[model] = np.full(rows.n_rows, np.nan)
            if complete.any():
                part = rows.analysed(complete.nonzero()[0])
                given = (checked_predictor(x, part.several("data")[x], part) for x in names)
                risks[model][complete] = rule([coded_like(x, trained[x.name]) for x in given])
        return risks
