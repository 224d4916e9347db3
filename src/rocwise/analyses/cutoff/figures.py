"""The figures of a score with its cutoff: each class's histogram, and accuracy by cutoff."""

import numpy as np

from rocwise.analyses.common.names import Names
from rocwise.analyses.cutoff.grey_zone import GreyZone
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import Cutoffs
from rocwise.document import Axis, Bars, Figure, Layer, Line, Rule, Span
from rocwise.samples.marker import Marker, cutoff_text
from rocwise.samples.sample import Sample

UNIT = (0.0, 1.0)
_MOST_CATEGORIES = 12


def rates(marker: Marker, cutoffs: Cutoffs) -> tuple[Floats, Floats]:
    """Return the false and true positive rates at cutoffs."""
    m, n = marker.source.totals
    return cutoffs.fp / n, cutoffs.tp / m


class ScoreAxis:
    """An axis for a marker's scores: categories, or numbers on a linear or logarithmic scale.

    Infinite scores, and the outer thousandths of a large sample, sit at its ends.
    """

    def __init__(self, marker: Marker, names: Names | None = None) -> None:
        names, self.marker = names or Names(), marker
        name = names.heading(marker.name)
        self.rule_name, self.unit = names.short(marker.name), names.unit(marker.name)
        keys, tp, fp = marker.drawn
        scores = marker.scale.to_scores(keys).astype(np.float64)
        finite = np.isfinite(scores)
        self.categorical = len(keys) <= _MOST_CATEGORIES or marker.scale.order is not None
        self.categorical |= len(np.unique(scores[finite])) < 2
        if self.categorical:
            self.levels = np.sort(scores)
            self.edges = np.arange(len(keys) + 1) - 0.5
            texts = map(_short, marker.name_cutoffs(keys))
            ticks = dict(zip(self.place(scores).tolist(), texts, strict=True))
            self.axis = Axis(name, (-0.5, len(keys) - 0.5), ticks)
            return
        fpr, tpr = rates(marker, marker.drawn)
        inner = scores[finite & (np.maximum(tpr, fpr) >= 0.001)]
        inner = inner[: max(2, np.count_nonzero(np.minimum(tpr, fpr)[-len(inner) :] <= 0.999) + 1)]
        low, high = inner.min(), inner.max()
        if low == high:
            low, high = scores[finite].min(), scores[finite].max()
        median = scores[np.searchsorted(tp + fp, (tp[-1] + fp[-1]) / 2)]
        log = bool(low > 0 and high - median > 8 * (median - low) and high > 20 * low)
        bins = int(np.clip(np.sqrt(min(marker.sizes)) * 2.5, 10, 50))
        if marker.scale.to_scores(keys).dtype.kind in "iu" and not log and high - low < 2**40:
            width = np.ceil((high - low + 1) / bins)
            self.edges = np.arange(low - 0.5, high + width, width)
        else:
            self.edges = (np.geomspace if log else np.linspace)(low, high, bins + 1)
        self.axis = Axis(name, (float(self.edges[0]), float(self.edges[-1])), log=log)

    def place(self, scores: Array) -> Floats:
        scores = scores.astype(np.float64)
        if not self.categorical:
            return scores.clip(self.edges[0], self.edges[-1])
        before = self.levels.searchsorted(scores)
        return np.where(np.isin(scores, self.levels), before, before - 0.5)

    def of_keys(self, keys: Array) -> Floats:
        return self.place(self.marker.scale.to_scores(keys))

    def _of_cutoff(self, point: OperatingPoint, *, between_bars: bool) -> float:
        x = float(self.place(np.array([self.marker.scale.position(point.cutoff)]))[0])
        if between_bars and self.categorical and x.is_integer():
            # A category is called as a whole, so the line stands at the edge of its bar.
            from_here_up = self.marker.scale.operator == ">="
            x += -0.5 if from_here_up == point.inclusive else 0.5
        return x

    def marks(
        self, point: OperatingPoint | None, zone: GreyZone | None, *, between_bars: bool = False
    ) -> list[Layer]:
        layers: list[Layer] = []
        if point is not None:
            x = self._of_cutoff(point, between_bars=between_bars)
            layers.append(Rule(x, point.printed_rule(self.rule_name, self.unit)))
        if zone is not None and zone.between is not None:
            ends = (
                self._of_cutoff(x, between_bars=between_bars) for x in (zone.rule_out, zone.rule_in)
            )
            low, high = sorted(ends)
            layers.append(Span(low, high, "Grey zone"))
        return layers


def _marked(point: OperatingPoint | None, zone: GreyZone | None) -> str:
    shading = " Shading is the grey zone." if zone and zone.between else ""
    return f" The dashed line is the cutoff.{shading}" if point else shading


def _short(cutoff: int | float | str) -> str:
    return f"{cutoff:.4g}" if isinstance(cutoff, float) else cutoff_text(cutoff)


def distribution_figure(
    axis: ScoreAxis,
    sample: Sample,
    point: OperatingPoint | None,
    label: str,
    suffix: str = "",
    zone: GreyZone | None = None,
) -> Figure:
    marker = axis.marker
    positions = axis.of_keys(marker.drawn.keys)
    layers: list[Layer] = []
    for series, (rate, name) in enumerate(
        zip(rates(marker, marker.drawn), (sample.negative, sample.positive), strict=True)
    ):
        heights, _ = np.histogram(positions, axis.edges, weights=np.diff(rate, prepend=0))
        layers.append(
            Bars(axis.edges, heights, f"{('Negative', 'Positive')[series]}: {name}", series)
        )
    return Figure(
        "distribution" + suffix,
        f"Scores by class: {label}",
        axis.axis,
        Axis("Share of the class"),
        [*layers, *axis.marks(point, zone, between_bars=True)],
        "Each bar is a share of its own class." + _marked(point, zone),
    )


def tradeoff_figure(
    axis: ScoreAxis,
    point: OperatingPoint | None,
    label: str,
    suffix: str = "",
    zone: GreyZone | None = None,
) -> Figure:
    marker = axis.marker
    fpr, tpr = rates(marker, marker.drawn)
    x = axis.of_keys(marker.drawn.keys)
    # Between two observed scores the rates are those of the stricter one.
    x, fpr, tpr = x.repeat(2)[1:], fpr.repeat(2)[:-1], tpr.repeat(2)[:-1]
    if axis.categorical:
        x, fpr, tpr = x[::2], fpr[::2], tpr[::2]
    return Figure(
        "cutoffs" + suffix,
        f"Accuracy by cutoff: {label}",
        Axis(f"Cutoff of {axis.axis.label}", axis.axis.limits, axis.axis.ticks, axis.axis.log),
        Axis("Proportion", UNIT),
        [
            Line(x, tpr, "Sensitivity", 1),
            Line(x, 1 - fpr, "Specificity", 0),
            *axis.marks(point, zone),
        ],
        "Sensitivity and specificity at every cutoff." + _marked(point, zone),
    )
