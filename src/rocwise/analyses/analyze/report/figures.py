"""The figures of a study. A report takes five and the flow diagram; any is drawn on request."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocwise.analyses.analyze.curve_report import CurveReport
from rocwise.analyses.analyze.report.flow_chart import flow_figure
from rocwise.analyses.analyze.report.paper import Paper, within
from rocwise.analyses.common.estimate import BareEstimate
from rocwise.analyses.curve.areas import precision_recall_figure
from rocwise.analyses.curve.figures import Trace, forest_figure, roc_figure
from rocwise.analyses.curve.low_errors import low_error_figures
from rocwise.analyses.curve.whole_curve import net_benefit_figure
from rocwise.analyses.cutoff.figures import ScoreAxis, distribution_figure, tradeoff_figure
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.document import Figure, Layer, Points
from rocwise.render.palette import MOST_NAMED_CURVES

_MOST_IN_REPORT = 5
# Scores beyond this many get no figures of their own.
_MOST_SCORES = 3


def _point(paper: Paper, report: CurveReport) -> OperatingPoint | None:
    point, names = report.reported, paper.names
    return point and replace(point, score=names.short(point.score), unit=names.unit(point.score))


def _roc(
    paper: Paper, curves: Sequence[tuple[str, CurveReport]], name: str, where: str = ""
) -> Figure:
    traces = [
        Trace(
            label,
            each.roc.marker,
            each.auc,
            _point(paper, each),
            (each.band.fpr, each.band.low, each.band.high) if each.band else None,
        )
        for label, each in curves
    ]
    fit = curves[0][1].binormal if len(curves) == 1 else None
    zones: list[Layer] = []
    for series, (_, each) in enumerate(curves if len(curves) <= MOST_NAMED_CURVES else ()):
        if (zone := each.grey_zone) and zone.between:
            (m, n), points = each.roc.marker.source.totals, (zone.rule_in, zone.rule_out)
            x, y = np.array([(end.fp / n, end.tp / m) for end in points]).T
            zones.append(
                Points(x, y, "" if curves[1:] else "Ends of the grey zone", series, hollow=True)
            )
    extra = [*zones, fit.line()] if fit else zones
    figure = roc_figure(traces, extra=extra, name=name, where=where)
    ends = " Open symbols mark the cutoffs to rule in (left) and to rule out (right)."
    return replace(figure, caption=figure.caption + ends) if zones else figure


def _curves(paper: Paper, drawn: Sequence[CurveReport]) -> list[Figure]:
    """Return the main ROC figure, and one of the validation set unless that fits into it."""
    if paper.test is None:
        return [_roc(paper, [(paper.curve(each), each) for each in drawn], "roc")]
    if len(drawn) == 1 and drawn[0].by is None:
        return [_roc(paper, list(paper.columns()), "roc")]
    judged = [(paper.curve(each), each.held_out) for each in drawn if each.held_out]
    first = _roc(paper, [(paper.curve(x), x) for x in drawn], "roc", " in the derivation set")
    if not judged:
        return [first]
    return [first, _roc(paper, judged, "roc-validation", " in the validation set")]


def _of_scores(paper: Paper) -> tuple[list[Figure], list[Figure]]:
    distributions, tradeoffs = [], []
    scores, sample = paper.first.whole[:_MOST_SCORES], paper.names.sample(paper.first.sample)
    for place, each in enumerate(scores, 1):
        axis, point = ScoreAxis(each.roc.marker, paper.names), each.reported
        suffix = f"-{place}" if len(scores) > 1 else ""
        label = paper.names.short(each.score) + paper.in_derivation
        distributions.append(
            distribution_figure(axis, sample, point, label, suffix, each.grey_zone)
        )
        tradeoffs.append(tradeoff_figure(axis, point, label, suffix, each.grey_zone))
    return distributions, tradeoffs


def _as_panels(paper: Paper, distributions: Sequence[Figure]) -> Figure:
    if len(distributions) == 1:
        return distributions[0]
    title = "Scores by class" + paper.in_derivation
    caption = max((each.caption for each in distributions), key=len)
    first, *others = distributions
    return replace(first, name="distribution", title=title, caption=caption, below=others)


def _forest(paper: Paper) -> list[Figure]:
    rows = [
        (within(paper.curve(each), title), own.auc)
        for whole in paper.first.whole
        for each in (whole, *(x for x in paper.first.groups if x.score == whole.score))
        for title, cohort in paper.cohorts.items()
        if (own := cohort.at.get(each.place))
    ]
    return [forest_figure(rows)] if len(rows) > 1 else []


def _by_group(paper: Paper) -> list[Figure]:
    """Return the groups' curves of all scores together, and then of each score."""
    curves, short = [(paper.curve(x), x) for x in paper.first.groups], paper.names.short
    by = " by " + " and ".join(map(short, paper.first.group_sizes))
    figures = [_roc(paper, curves, "roc-groups", by)]
    for place, whole in enumerate(paper.first.whole[:_MOST_SCORES], 1):
        if own := [each for each in curves if each[1].score == whole.score]:
            figures.append(_roc(paper, own, f"roc-groups-{place}", f" of {short(whole.score)}{by}"))
    return figures


def study_figures(paper: Paper) -> list[Figure]:
    whole, groups = paper.first.whole, paper.first.groups
    # More curves than have a colour of their own are better read from the forest plot.
    are_many = len(whole) == 1 and len(groups) > MOST_NAMED_CURVES
    drawn = groups if groups and len(whole) == 1 and not are_many else whole
    precisions = [
        (
            paper.curve(each),
            each.precision_curve,
            each.average_precision or BareEstimate(each.precision_curve.average_precision),
        )
        for each in drawn
    ]
    precision = [precision_recall_figure(precisions)]
    benefits = [(paper.curve(each), each.net_benefit) for each in drawn if each.net_benefit]
    (distributions, tradeoffs), forest = _of_scores(paper), _forest(paper)
    most = max(map(len, (whole, *paper.first.group_sizes.values())))
    # Each set, the most wanted first, with whether it belongs in a report that has room for it.
    sets = [
        (forest if are_many else [], True),
        (_curves(paper, drawn), True),
        (precision, any(each.average_precision for each in drawn)),
        ([net_benefit_figure(benefits)] if benefits else [], True),
        ([_as_panels(paper, distributions)], len(whole) <= _MOST_SCORES),
        ([] if are_many else forest, most > _MOST_SCORES),
        (tradeoffs, len(whole) == 1),
        (low_error_figures([Trace(paper.curve(x), x.roc.marker, x.auc) for x in drawn]), False),
        (distributions if len(whole) > 1 else [], False),
    ]
    if groups and drawn is whole:
        sets.append((_by_group(paper), False))
    figures, room = [], _MOST_IN_REPORT
    for found, wanted in sets:
        fits = wanted and len(found) <= room
        room -= len(found) * fits
        figures += [replace(each, on_request=not fits) for each in found]
    return [*figures, flow_figure(paper)]
