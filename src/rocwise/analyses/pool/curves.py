"""The curves of the parts, and their means."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rocwise.analyses.analyze.result import Study
from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.entry_tables import EntryWords
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.curve.figures import legend_entry, roc_figure
from rocwise.analyses.curve.whole_curve import benefit_figure
from rocwise.analyses.cutoff.figures import UNIT, rates
from rocwise.analyses.risk.result import Risk
from rocwise.analyses.survival.result import Survival
from rocwise.core.arrays import Floats
from rocwise.document import Axis, Figure, Layer, Line, Ribbon
from rocwise.samples.marker import Marker
from rocwise.stats.curves.curve import net_benefit
from rocwise.stats.inference.pooling import ledell_variance

_GRID = np.linspace(0, 1, 501)


def marker_of(result: AnalysisResult, entry: Entry) -> Marker | None:
    """Return the counted scores behind the AUC of one score, where the result keeps them."""
    if entry.group is not None:
        groups = result.groups
        result = groups.get(entry.group) or groups.get(f"{entry.by}:{entry.group}") or result
    is_plain = entry.against is None and entry.sample == "data" and not entry.details
    if entry.measure != "auc" or not is_plain:
        return None
    markers: Mapping[str, Marker] = {}
    if isinstance(result, Study):
        markers = {x.score: x.roc.marker for x in result.all_rows or result.curves}
    elif isinstance(result, Comparison) and result.paired:
        markers = {name: curve.marker for name, curve in result.curves.items()}
    elif isinstance(result, Risk):
        markers = {x.label: x.marker for x in result._discrimination.traces}
    elif isinstance(result, Survival) and entry.at is not None:
        return result.horizons[entry.at].curves[entry.score or ""].marker
    return markers.get(entry.score or "")


def fold_variance(entry: Entry, results: Sequence[AnalysisResult]) -> float | None:
    """Return LeDell's own variance, where it applies: to an AUC of independent, unweighted rows."""
    markers = [found for each in results if (found := marker_of(each, entry))]
    if len(markers) < len(results) or entry.at is not None or markers[0].design_option:
        return None
    return ledell_variance([each.source.summary() for each in markers])


def _own_lines(curves: Iterable[tuple[Floats, Floats]], noun: str) -> Iterator[Line]:
    return (
        Line(x, y, "" if at else f"Each {noun}", None, faint=True)
        for at, (x, y) in enumerate(curves)
    )


def roc_figures(
    parts: Sequence[AnalysisResult], entries: Sequence[Entry], words: EntryWords, noun: str
) -> Iterator[Figure]:
    """Yield the mean ROC curves at each horizon, over the parts' own if there is one score."""
    by_horizon: dict[float | None, list[tuple[Entry, list[tuple[Floats, Floats]]]]] = {}
    for entry in entries:
        markers = filter(None, (marker_of(part, entry) for part in parts))
        points = (rates(each, each.drawn) for each in markers)
        if curves := [(np.r_[0, fpr], np.r_[0, tpr]) for fpr, tpr in points]:
            by_horizon.setdefault(entry.at, []).append((entry, curves))
    for at, scores in by_horizon.items():
        layers: list[Layer] = [] if scores[1:] else list(_own_lines(scores[0][1], noun))
        for series, (entry, curves) in enumerate(scores):
            mean = np.mean([np.interp(_GRID, *curve) for curve in curves], axis=0)
            label = legend_entry(words.subject(entry), words.measure(entry), entry.estimate)
            layers.append(Line(np.r_[0, _GRID], np.r_[0, mean], label, series))
        empty = roc_figure([], extra=layers, name="roc" if len(by_horizon) == 1 else f"roc-{at:g}")
        caption = (
            f"The mean sensitivity of the {noun}s at each specificity. The legend gives the pooled "
            "AUC with its confidence interval."
        )
        yield replace(empty, title="Mean ROC curve", caption=caption)


def risk_figures(
    parts: Sequence[AnalysisResult], entries: Sequence[Entry], words: EntryWords, noun: str
) -> Iterator[Figure]:
    """Yield the mean calibration curves, and the curves of the pooled net benefit."""
    if not (risks := [each for each in parts if isinstance(each, Risk)]):
        return
    calibration: list[Layer] = [Line(np.array(UNIT), np.array(UNIT), "Perfect calibration", None)]
    decision: list[Layer] = []
    top, prevalence = 0.0, float(np.mean([each.prevalence for each in risks]))
    for series, name in enumerate(risks[0].models):
        own = [each.models[name].calibration_curve for each in risks]
        top, label = max(top, *(x.predicted[-1] for x in own)), words.names.short(name)
        if len(risks[0].models) == 1:
            calibration += _own_lines(((x.predicted, x.observed) for x in own), noun)
        grid = np.linspace(max(x.predicted[0] for x in own), min(x.predicted[-1] for x in own), 100)
        if grid[0] <= grid[-1]:
            mean = np.mean([np.interp(grid, x.predicted, x.observed) for x in own], axis=0)
            calibration.append(Line(grid, mean, label, series))
        rows = sorted(
            (x.at, x.estimate.value, x.estimate.low, x.estimate.high)
            for x in entries
            if (x.measure, x.score, x.against) == ("net_benefit", name, None)
        )
        if len(rows) > 1:
            at, value, low, high = np.array(rows, float).T
            decision += [Ribbon(at, low, high, series=series), Line(at, value, label, series)]
    axis = (0.0, min(1.0, 1.1 * top))
    yield Figure(
        "calibration",
        "Mean calibration curve",
        Axis("Predicted risk", axis),
        Axis("Observed risk", axis),
        calibration,
        f"The mean of the {noun}s' calibration curves, over the risks that all of them have.",
        square=True,
        legend="upper left",
    )
    if decision:
        decision.append(Line(at, net_benefit(1, 1, prevalence, at), "Treat all", None))
        remark = f" It is pooled over the {noun}s, and shading gives pointwise confidence limits."
        yield benefit_figure(decision, at, prevalence, (at[0], at[-1]), remark)
