"""Results about the whole curve: its band, its binormal fit and its decision curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rocwise.analyses.common.estimate import BareEstimate, Estimate, percent
from rocwise.analyses.common.result import Result, frame, read_only
from rocwise.analyses.curve.figures import Trace, roc_figure
from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import ScoreRange
from rocwise.core.errors import InputError, UndefinedError, check_share
from rocwise.core.scale import Scale, as_stored
from rocwise.document import Axis, Block, Document, Facts, Figure, Layer, Line, Section, Table
from rocwise.options.cutoffs import PREVALENCE
from rocwise.options.inference import LEVEL, METHOD
from rocwise.samples.marker import Marker
from rocwise.stats.curves import curve
from rocwise.stats.curves.order_statistics import band_limits, kolmogorov_band

if TYPE_CHECKING:
    from polars import DataFrame

_BAND_POINTS = 1001
_BAND_METHODS = {
    "order-statistics": "the order statistics of both classes at a critical value set by "
    "simulation (rocwise's own method)",
    "kolmogorov": "Kolmogorov's limits for each class (Campbell 1994)",
}
_RISKS = np.arange(1, 100) / 100


def default_trace(marker: Marker, level: float = LEVEL.default) -> Trace:
    auc = BareEstimate(marker.auc) if marker.too_thin else Estimate.of(marker.evidence, level)
    return Trace(marker.name, marker, auc)


@dataclass(frozen=True, repr=False, eq=False)
class Band(Result):
    """A band that holds the whole true curve with probability `level`.

    Attributes
    ----------
    fpr, low, high
        False positive rates from 0 to 1, and the limits of sensitivity at each.
    """

    fpr: Floats
    low: Floats
    high: Floats
    level: float
    method: str
    _marker: Marker

    @classmethod
    def of(cls, marker: Marker, level: float, method: str) -> "Band":
        level, is_textbook = LEVEL.checked(level), METHOD.checked(method) == "textbook"
        marker.require_independent("The band", "Use the intervals at a cutoff instead.")
        marker.require_two_per_class()
        grid = np.linspace(0, 1, _BAND_POINTS)
        limits = (kolmogorov_band if is_textbook else band_limits)(marker.source, grid, level)
        fpr, low, high = map(read_only, (grid, *limits))
        return cls(
            fpr, low, high, level, "kolmogorov" if is_textbook else "order-statistics", marker
        )

    def methods(self) -> list[str]:
        return [f"The confidence band is simultaneous, from {_BAND_METHODS[self.method]}."]

    def to_frame(self) -> "DataFrame":
        """Return the band as a Polars frame."""
        return frame({"fpr": self.fpr, "low": self.low, "high": self.high})

    def blocks(self) -> list[Block]:
        shown = self.fpr.searchsorted(np.array([0.05, 0.1, 0.2, 0.5]) - 1e-9)
        rows = [[float(each[i]) for each in (1 - self.fpr, self.low, self.high)] for i in shown]
        return [Table(["Specificity", "Sensitivity from", "to"], rows)]

    def to_document(self) -> Document:
        def figures() -> list[Figure]:
            trace = default_trace(self._marker, self.level)
            return [roc_figure([trace._replace(band=(self.fpr, self.low, self.high))])]

        title = f"{percent(self.level)} simultaneous band of {self._marker.name}"
        return Document(title=title, sections=[Section("", self.blocks())], figures=figures)


@dataclass(frozen=True, repr=False, eq=False)
class Binormal(Result):
    """The maximum-likelihood curve sensitivity = Phi(a + b probit(FPR)), and its area `auc`."""

    a: float
    b: float
    auc: float
    notes: tuple[str, ...]
    _marker: Marker

    @classmethod
    def of(cls, marker: Marker) -> "Binormal":
        from rocwise.stats.curves import binormal

        purpose = "The binormal fit"
        marker.require_independent(purpose, "Use the empirical curve.")
        fit = binormal.fit(marker.steps(purpose))
        if fit is None:
            raise UndefinedError(
                f"The binormal fit of {marker.name} is degenerate: the classes overlap at too few "
                "scores for any finite a and b to fit best. Use the empirical curve."
            )
        note = f"Neighbouring scores were merged into {binormal.MOST_CATEGORIES:,} categories."
        return cls(fit.a, fit.b, fit.auc, (note,) if fit.merged else (), marker)

    def line(self) -> Line:
        from rocwise.stats.curves.binormal import BinormalFit

        fpr = (1 - np.cos(np.linspace(0, np.pi, 301))) / 2
        tpr = BinormalFit(self.a, self.b, merged=False).tpr(fpr)
        return Line(fpr, tpr, f"Binormal fit: AUC {self.auc:.3f}", series=1)

    def blocks(self) -> list[Block]:
        values = {"a (intercept)": self.a, "b (slope)": self.b, "Fitted AUC": self.auc}
        return [Facts([(name, f"{value:.4f}") for name, value in values.items()])]

    def to_document(self) -> Document:
        return Document(
            title=f"Binormal fit of {self._marker.name}",
            sections=[Section("", self.blocks())],
            notes=self.notes,
            figures=lambda: [roc_figure([default_trace(self._marker)], extra=[self.line()])],
        )


def _at_risks(scale: Scale, risks: Floats, part: ScoreRange) -> tuple[Array, float, float]:
    """Return the mass of each class called at each risk, and the lowest and highest score."""
    called, ends = [], []
    for tally in part.counts:
        scores = scale.to_scores(tally.keys).astype(np.float64)
        stored = np.array([as_stored(risk, tally.keys.dtype) for risk in risks.tolist()])
        called.append(tally.mass_before((-scores).searchsorted(-stored, "right")))
        ends += [*scores[:1], *scores[-1:]]
    return np.array(called), min(ends), max(ends)


@dataclass(frozen=True, repr=False, eq=False)
class NetBenefit(Result):
    """A decision curve: the worth of treating those whose predicted risk reaches a threshold.

    Attributes
    ----------
    thresholds
        The risks at which one would treat.
    net_benefit, treat_all
        Net true positives per subject, by the score and by treating everyone. Treating nobody
        gives 0.
    prevalence
        The stated prevalence, or the sample's own.
    """

    thresholds: Floats
    net_benefit: Floats
    treat_all: Floats
    prevalence: float
    _name: str

    @classmethod
    def of(
        cls, marker: Marker, thresholds: Sequence[float] | None, prevalence: float | None
    ) -> "NetBenefit":
        risks = _RISKS.copy()
        if thresholds is not None:
            given = np.atleast_1d(thresholds).tolist()
            risks = np.array([check_share("thresholds", risk) for risk in given])
        scale, (m, n) = marker.scale, marker.source.totals
        needs = "Net benefit needs predicted probabilities of the positive class, but"
        if scale.direction == "lower" or scale.order is not None or scale.limits:
            raise InputError(f"{needs} {marker.name} is a ranking. Fit a model to it first.")
        parts = marker.source.map_ranges(partial(_at_risks, scale, risks))
        lowest, highest = parts[-1][1], parts[0][2]
        if lowest < 0 or highest > 1:
            raise InputError(
                f"{needs} {marker.name} runs from {lowest:g} to {highest:g}. Fit a model to it "
                "first, or divide percentages by 100."
            )
        tp, fp = np.sum([part[0] for part in parts], axis=0)
        share = m / (m + n) if prevalence is None else PREVALENCE.checked(prevalence)
        own = read_only(curve.net_benefit(tp / m, fp / n, share, risks))
        everyone = read_only(curve.net_benefit(1, 1, share, risks))
        return cls(read_only(risks), own, everyone, share, marker.name)

    def to_frame(self) -> "DataFrame":
        """Return the decision curve as a Polars frame."""
        benefits = {"net_benefit": self.net_benefit, "treat_all": self.treat_all}
        return frame({"threshold": self.thresholds, **benefits})

    def blocks(self) -> list[Block]:
        shown = np.isin(self.thresholds, [0.05, 0.1, 0.2, 0.3, 0.5, 0.7])
        shown |= len(self.thresholds) != len(_RISKS)
        rows = np.column_stack((self.thresholds, self.net_benefit, self.treat_all))[shown]
        return [Table(["Risk threshold", "Net benefit", "Treat all"], rows.tolist())]

    def to_document(self) -> Document:
        return Document(
            title=f"Net benefit of {self._name}",
            sections=[Section("", self.blocks())],
            figures=lambda: [net_benefit_figure([(self._name, self)])],
        )


def net_benefit_figure(curves: Sequence[tuple[str, NetBenefit]]) -> Figure:
    first = curves[0][1]
    layers: list[Layer] = [
        Line(each.thresholds, each.net_benefit, label, series)
        for series, (label, each) in enumerate(curves)
    ]
    if len({each.prevalence for _, each in curves}) == 1:
        layers.append(Line(first.thresholds, first.treat_all, "Treat all", len(curves)))
    return benefit_figure(layers, first.thresholds, max(each.prevalence for _, each in curves))


def benefit_figure(
    layers: Sequence[Layer],
    thresholds: Floats,
    prevalence: float,
    span: tuple[float, float] = (0.0, 1.0),
    remark: str = "",
) -> Figure:
    return Figure(
        "net-benefit",
        "Decision curve",
        Axis("Risk threshold", span),
        Axis("Net benefit", (-0.25 * prevalence, 1.05 * prevalence)),
        [*layers, Line(thresholds, 0 * thresholds, "Treat none", None)],
        f"The net benefit of treating those whose predicted risk reaches the threshold.{remark}",
        legend="upper right",
    )
