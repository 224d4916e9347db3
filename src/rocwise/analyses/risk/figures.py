"""The calibration curve and the decision curve of predicted risks, and their figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from rocwise.analyses.common.estimate import BareEstimate, Estimate, percent
from rocwise.analyses.common.result import INTERNAL, Result, frame
from rocwise.analyses.curve.whole_curve import benefit_figure
from rocwise.core.arrays import Floats
from rocwise.document import (
    Axis,
    Bars,
    Document,
    Figure,
    Layer,
    Line,
    Points,
    Ribbon,
    Section,
    Table,
)
from rocwise.samples.sample import Sample
from rocwise.stats.curves.curve import net_benefit
from rocwise.stats.inference.method import Method

if TYPE_CHECKING:
    from polars import DataFrame

# How much of the figure's height the histogram takes.
_HISTOGRAM = 0.14
_FEW_POINTS = 25
_MOST_SHADED = 4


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


def calibration_figure(
    models: Sequence[RiskCurves],
    classes: Sequence[str] = ("Negative", "Positive"),
    name: str = "calibration",
) -> Figure:
    """Return the curves of the models, and for a single one the histograms of its risks."""
    top = max(float(each.histogram[0][-1]) for each in models)
    highest = max(float(each.calibration_curve.observed.max()) for each in models)
    height, ends = min(1.0, max(top, 1.1 * highest)), np.array([0, top])
    layers: list[Layer] = [Line(ends, ends, "Perfect calibration", None)]
    caption = "Observed against predicted risk, as a smooth curve"
    level = models[0].calibration_curve.level if len(models) <= _MOST_SHADED else None
    caption += f" with pointwise {percent(level)} confidence limits." if level else "."
    for series, model in enumerate(models):
        curve = model.calibration_curve
        if level and curve.low is not None and curve.high is not None:
            layers.append(Ribbon(curve.predicted, curve.low, curve.high, series=series))
        layers.append(Line(curve.predicted, curve.observed, model.name, series))
        if len(curve.predicted) <= _FEW_POINTS:
            layers.append(Points(curve.predicted, curve.observed, "", series))
    if len(models) == 1:
        edges, shares = models[0].histogram
        bars = shares * (_HISTOGRAM * height / shares.max())
        layers += [Bars(edges, bars[0], classes[0], 4), Bars(edges, bars[1], classes[1], 1)]
        caption += " The histograms show how the risks of each class are distributed."
    return Figure(
        name,
        f"Calibration of {'the models' if models[1:] else models[0].name}",
        Axis("Predicted risk", (0.0, top)),
        Axis("Observed risk", (0.0, height)),
        layers,
        caption,
        square=True,
        legend="upper left",
    )


def decision_figure(models: Sequence[RiskCurves]) -> Figure:
    at = np.array(list(models[0].decision_curve))
    values = np.array([[x.value for x in each.decision_curve.values()] for each in models])
    if len(models[0].net_benefit) == 1 or len(at) == len(models[0].net_benefit) > _FEW_POINTS:
        # Beyond the highest risks nobody is treated, and there is nothing to see.
        last = max(*(each.calibration_curve.predicted[-1] for each in models), 0.01)
        if len(models[0].net_benefit) == 1:
            last = max(last, *models[0].net_benefit)
        at = at[: max(at.searchsorted(last) + 1, 3)]
    layers: list[Layer] = []
    level, prevalence = models[0].calibration_curve.level, models[0].prevalence
    shaded = level is not None and len(models) <= _MOST_SHADED
    for series, model in enumerate(models):
        if shaded:
            limits = [(x.low, x.high) for x in model.decision_curve.values()][: len(at)]
            low, high = np.array(limits).T
            layers.append(Ribbon(at, low, high, series=series))
        layers.append(Line(at, values[series, : len(at)], model.name, series))
    layers.append(Line(at, net_benefit(1, 1, prevalence, at), "Treat all", None))
    remark = (
        f" Shading gives pointwise {percent(level)} confidence limits." if level and shaded else ""
    )
    return benefit_figure(layers, at, prevalence, (float(at[0]), float(at[-1])), remark)


def class_names(sample: Sample) -> list[str]:
    return [f"{sample.truth}: {each}" for each in (sample.negative, sample.positive)]


def risk_figures(models: Sequence[RiskCurves], classes: Sequence[str]) -> list[Figure]:
    """Return the calibration curves and the decision curves; then, of several, each one alone."""
    alone = enumerate(models if models[1:] else (), 1)
    return [
        calibration_figure(models, classes),
        replace(decision_figure(models), main=True),
        *(calibration_figure([each], classes, f"calibration-{place}") for place, each in alone),
    ]
