"""One fitted model: its held-out accuracy, its calibration and its coefficients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rocwise.analyses.common.estimate import BareEstimate, Estimate, cell_of, with_interval
from rocwise.analyses.common.result import FrozenMapping, Result, plain
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.analyses.differences.pairs import ComparisonOptions
from rocwise.analyses.fit.figures import Drawn, FittedCurve, model_figures
from rocwise.analyses.risk.judging import Judge
from rocwise.analyses.risk.model import Performance
from rocwise.core.arrays import Floats, Mask
from rocwise.core.errors import listing
from rocwise.core.notes import Caution
from rocwise.document import Block, Document, Facts, PValue, Section, Table
from rocwise.options.cutoffs import PROPORTION_METHOD
from rocwise.stats.inference.normal import critical_value, p_value
from rocwise.stats.inference.recipe import Estimated
from rocwise.stats.models.logistic import Coefficients

INTERCEPT = "(intercept)"


def _exponential(estimate: Estimate | BareEstimate | None) -> Estimate | BareEstimate | None:
    if estimate is None:
        return None
    with np.errstate(over="ignore"):
        if isinstance(estimate, BareEstimate):
            return BareEstimate(float(np.exp(estimate.value)))
        value, low, high = np.exp([estimate.value, estimate.low, estimate.high]).tolist()
    return Estimate(value, low, high, None, estimate.level, estimate.method, how=estimate.how)


@dataclass(frozen=True, repr=False)
class Calibration(Result):
    """The `slope`, `intercept` and Brier score of `Model.performance`, in brief."""

    slope: Estimate | BareEstimate | None
    intercept: Estimate | BareEstimate
    brier: float
    notes: tuple[str, ...] = ()

    def to_document(self) -> Document:
        cells = [("Slope", cell_of(self.slope)), ("Intercept", cell_of(self.intercept))]
        sections = [Section("", [Facts([*cells, ("Brier score", self.brier)])])]
        return Document(title="Calibration", sections=sections, notes=self.notes)


class Equation(NamedTuple):
    """A logistic regression on all training rows.

    It has a `log_likelihood` if that has a maximum, and is of independent rows of equal weight.
    """

    coefficients: Mapping[str, Estimate | BareEstimate | None]
    p_values: Mapping[str, float | None]
    notes: tuple[str, ...]
    curve: FittedCurve
    log_likelihood: float | None

    @property
    def n_free(self) -> int:
        return sum(each is not None for each in self.coefficients.values())

    @classmethod
    def of(
        cls,
        terms: Sequence[str],
        found: Coefficients,
        options: ComparisonOptions,
        curve: FittedCurve,
        log_likelihood: float | None,
    ) -> "Equation":
        separated, z = bool(found.unbounded.any()), critical_value(options.level)
        estimates: dict[str, Estimate | BareEstimate | None] = {}
        p_values: dict[str, float | None] = dict.fromkeys([INTERCEPT, *terms])
        for name, value, spread, free, unbounded in zip(p_values, *found, strict=True):
            if unbounded or not free:
                estimates[name] = BareEstimate(float(value)) if free else None
                continue
            own = Estimated(float(value), spread.textbook() if options.is_classic else spread)
            how = own.how(z)
            if separated and how.variance:
                how = how._replace(variance=how.variance._replace(name="firth"))
            estimates[name] = Estimate.by(how, own.value, own.limits(z), own.se, options.level)
            p_values[name] = p_value(own.statistic(0)) if own.se else None
        notes = []
        if redundant := [name for name, each in estimates.items() if each is None]:
            notes.append(
                f"No coefficient for {listing(redundant)}: constant, or a combination of earlier "
                "predictors."
            )
        if separated:
            culprits = [name for name in terms if isinstance(estimates[name], BareEstimate)]
            note = Caution(
                f"Separation: {listing(culprits)} can predict the outcome of some or all rows "
                "perfectly, so no maximum likelihood estimate exists. The coefficients are Firth's "
                "penalised ones, with no interval for those terms. Merge rare categories, use "
                "fewer predictors, or check that none is derived from the outcome."
            )
            notes.append(note)
        return cls(
            FrozenMapping(estimates), FrozenMapping(p_values), tuple(notes), curve, log_likelihood
        )


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Model(Result):
    """One model of a `Fit`. All but the coefficients come from rows that it had not seen.

    Attributes
    ----------
    auc
        The mean of `fold_aucs`, or the AUC on the test table.
    fold_aucs
        The AUC in each fold of each repeat; empty with a test table.
    roc
        The curve of the held-out scores, pooled over the folds of the first repeat.
    scores
        The held-out score of each subject, in the order of the rows: a probability, or the
        decision function of an estimator that gives none.
    """

    name: str
    auc: Estimate
    fold_aucs: tuple[float, ...]
    roc: Roc
    scores: Floats
    is_positive: Mask
    cutoff: float
    _judge: Judge
    _probabilities: bool
    _equation: Equation | None
    _remarks: tuple[str, ...]
    methods: tuple[str, ...]

    @cached_property
    def operating_point(self) -> OperatingPoint | None:
        """The confusion matrix at probability > `cutoff`; None without probabilities."""
        if not self._probabilities:
            return None
        options = self._judge.options
        method = "textbook" if options.is_classic else PROPORTION_METHOD.default
        method = options.at_cutoff.method if options.at_cutoff else method
        return self.roc.at(self.cutoff, inclusive=False, level=self.auc.level, method=method)

    @cached_property
    def performance(self) -> Performance | None:
        """All that `risk` measures of the held-out scores; None without probabilities.

        Over folds only its AUC has an interval.
        """
        if not self._probabilities:
            return None
        return self._judge.performance(self.name, self.scores, self.auc)

    @property
    def calibration(self) -> Calibration | None:
        """The calibration slope, intercept and Brier score; None without probabilities."""
        if (found := self.performance) is None:
            return None
        return Calibration(found.slope, found.intercept, found.brier.value, found.notes)

    @property
    def coefficients(self) -> Mapping[str, Estimate | BareEstimate | None] | None:
        """For "logistic", each term's log odds ratio, from all training rows."""
        return self._equation.coefficients if self._equation else None

    @property
    def odds_ratios(self) -> Mapping[str, Estimate | BareEstimate | None] | None:
        """For "logistic", the odds ratio of one unit, or of a category against the reference."""
        if self.coefficients is None:
            return None
        terms = list(self.coefficients.items())[1:]
        return FrozenMapping({name: _exponential(each) for name, each in terms})

    @property
    def p_values(self) -> Mapping[str, float | None] | None:
        """For "logistic", the test that each coefficient is zero."""
        return self._equation.p_values if self._equation else None

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        notes = [*(self._equation.notes if self._equation else ()), *self._remarks]
        if not self._probabilities:
            notes.append("It gives no probabilities, so no calibration or confusion matrix.")
        return tuple(notes)

    def to_dict(self) -> dict[str, Any]:
        names = ["name", "auc", "fold_aucs", "operating_point", "calibration", "performance"]
        names += ["coefficients", "odds_ratios", "p_values", "notes"]
        return {name: plain(getattr(self, name)) for name in names} | {"roc": self.roc.brief_dict()}

    def coefficient_blocks(self, printed: Mapping[str, str]) -> list[Block]:
        if self.coefficients is None:
            return []
        ratios, p_values, level = self.odds_ratios or {}, self.p_values or {}, self.auc.level
        rows = [
            [
                printed.get(name, name),
                cell_of(each),
                cell_of(ratios[name]) if name in ratios else "",
                PValue(p_values[name]),
            ]
            for name, each in self.coefficients.items()
        ]
        headings = [with_interval(name, level) for name in ("Coefficient", "Odds ratio")]
        return [Table(["Term", *headings, "p"], rows)]

    def to_document(self) -> Document:
        point, calibrated = self.operating_point, self.performance
        sections = [
            Section("", [Facts([(with_interval("AUC", self.auc.level), self.auc.to_cell())])]),
            Section("Confusion matrix", point.blocks() if point else []),
            Section(
                "Calibration", [Facts(list(calibrated.cells().items())[1:])] if calibrated else []
            ),
            Section("Coefficients", self.coefficient_blocks({})),
        ]
        return Document(
            title=f"Model: {self.name}",
            sections=[section for section in sections if section.blocks],
            notes=(*self.notes, *(calibrated.notes if calibrated else ())),
            figures=lambda: model_figures([self.drawn({})], self.roc.sample),
        )

    def drawn(self, printed: Mapping[str, str]) -> Drawn:
        """`printed` has the name to print for a term."""
        curve = self._equation.curve if self._equation else None
        curve = curve and curve._replace(label=printed.get(curve.label, curve.label))
        return Drawn(self.roc, self.auc, self.performance, curve)
