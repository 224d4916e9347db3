"""The calibration curve and the decision curve of one model's risks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.common.result import INTERNAL, Result, frame
from rocwise.core.arrays import Floats
from rocwise.document import Document, Section, Table
from rocwise.stats.inference.method import Method

if TYPE_CHECKING:
    from polars import DataFrame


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
class RiskCurves:
    """What the figures show of a model. `decision_curve` fills in between the thresholds."""

    name: str
    calibration_curve: CalibrationCurve
    net_benefit: Mapping[float, Estimate | BareEstimate]
    decision_curve: Mapping[float, Estimate | BareEstimate] = field(metadata=INTERNAL)
    treat_all: Mapping[float, float] = field(metadata=INTERNAL)
    prevalence: float = field(metadata=INTERNAL)
    histogram: tuple[Floats, Floats] = field(metadata=INTERNAL)
