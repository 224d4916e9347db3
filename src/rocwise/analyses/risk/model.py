"""What is measured of one model's risks, and of two models' on the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rocwise.analyses.common.estimate import BareEstimate, Estimate, cell_of, with_interval
from rocwise.analyses.common.result import INTERNAL, Result, frame
from rocwise.analyses.differences.pairs import Pair
from rocwise.core.arrays import Floats
from rocwise.document import Cell, Document, Facts, PValue, Section, Table
from rocwise.stats.inference.method import Method

if TYPE_CHECKING:
    from polars import DataFrame

# The estimates of a model, each with its printed name.
MEASURES = {
    "auc": "AUC",
    "intercept": "Calibration intercept",
    "slope": "Calibration slope",
    "observed_expected": "Observed/expected",
    "brier": "Brier score",
    "scaled_brier": "Scaled Brier score",
}
ERRORS = {"mean_error": "Mean calibration error", "error_90": "90th percentile of that error"}


@dataclass(frozen=True, repr=False, eq=False)
class CalibrationCurve(Result):
    """The observed share of positives at each predicted risk, with pointwise limits.

    Attributes
    ----------
    predicted, observed, low, high
        Points over the middle 99% of the risks, or at each risk if they take few values. The
        limits are None where the risks are held out in cross-validation.
    knots
        Those of the spline.
    method
        That of the limits, with any guard that moved one of them.
    """

    predicted: Floats
    observed: Floats
    low: Floats | None
    high: Floats | None
    level: float | None
    knots: int
    method: str | None = None
    how: Method | None = field(default=None, metadata=INTERNAL)

    def _columns(self) -> dict[str, Floats]:
        named = {name: getattr(self, name) for name in ("predicted", "observed", "low", "high")}
        return {name: column for name, column in named.items() if column is not None}

    def to_frame(self) -> "DataFrame":
        """Return the points as a Polars frame."""
        return frame(self._columns())

    def table(self) -> Table:
        columns = self._columns()
        rows = zip(*(each.tolist() for each in columns.values()), strict=True)
        return Table([name.capitalize() for name in columns], list(rows))

    def to_document(self) -> Document:
        return Document(title="Calibration curve", sections=[Section("", [self.table()])])


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Performance(Result):
    """How well risks match the outcomes, and what acting on them is worth.

    Attributes
    ----------
    intercept
        With the slope held at 1: 0 is right, and under 0 means that the risks are too high.
    slope
        1 is right, and under 1 means that the risks are too extreme. None if they are all equal,
        or separate the classes.
    observed_expected
        The positives over the sum of the risks; None if that is zero.
    brier, scaled_brier
        The mean squared error, and the share of the prevalence's own that the model removes.
    mean_error, error_90
        The mean and the 90th percentile of the distance between a risk and the calibration curve.
    net_benefit
        For each threshold, the net true positives per subject from treating at or above it.
    """

    name: str
    auc: Estimate
    intercept: Estimate | BareEstimate
    slope: Estimate | BareEstimate | None
    observed_expected: Estimate | BareEstimate | None
    brier: Estimate | BareEstimate
    scaled_brier: Estimate | BareEstimate
    mean_error: float
    error_90: float
    calibration_curve: CalibrationCurve
    net_benefit: Mapping[float, Estimate | BareEstimate]
    notes: tuple[str, ...]
    # For figures and plans. `decision_curve` has the net benefit between the thresholds too.
    decision_curve: Mapping[float, Estimate | BareEstimate] = field(metadata=INTERNAL)
    treat_all: Mapping[float, float] = field(metadata=INTERNAL)
    prevalence: float = field(metadata=INTERNAL)
    log_odds: tuple[Floats, Floats] = field(metadata=INTERNAL)
    histogram: tuple[Floats, Floats] = field(metadata=INTERNAL)

    def cells(self) -> dict[str, Cell]:
        """Return the measures by printed name."""
        cells = {label: cell_of(getattr(self, name)) for name, label in MEASURES.items()}
        return cells | {label: getattr(self, name) for name, label in ERRORS.items()}

    def to_document(self) -> Document:
        from rocwise.analyses.risk.figures import calibration_figure, decision_figure

        return Document(
            title=with_interval(f"Predicted risks: {self.name}", self.auc.level),
            sections=[Section("", [Facts(list(self.cells().items()))])],
            notes=self.notes,
            figures=lambda: [calibration_figure([self]), decision_figure([self])],
        )


@dataclass(frozen=True, repr=False)
class Gap(Result):
    """A measure of the first model minus that of the second, with the test of no difference.

    The p-values are adjusted over the pairs of models, not over measures or thresholds.
    """

    difference: Estimate
    p_value: float | None
    adjusted_p_value: float | None

    def to_document(self) -> Document:
        facts = Facts([("Difference", self.difference.to_cell()), ("p", PValue(self.p_value))])
        return Document(title="", sections=[Section("", [facts])])


@dataclass(frozen=True, repr=False, kw_only=True)
class RiskPair(Pair):
    """The AUC of `first` minus that of `second`, and the same for two more measures.

    Attributes
    ----------
    brier
        The difference in Brier score, where lower is better.
    net_benefit
        The difference in net benefit at each threshold.
    """

    brier: Gap
    net_benefit: Mapping[float, Gap]

    def to_document(self) -> Document:
        from rocwise.analyses.risk.tables import pairs_table, shown_thresholds

        table = pairs_table([self], shown_thresholds(list(self.net_benefit)))
        return Document(title="", sections=[Section("", [table])], notes=self.notes)
