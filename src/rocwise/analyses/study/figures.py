"""The figures of a study."""

from collections.abc import Sequence

from rocwise.analyses.common.estimate import BareEstimate
from rocwise.analyses.curve.areas import precision_recall_figure
from rocwise.analyses.curve.figures import Trace, forest_figure, roc_figure
from rocwise.analyses.curve.whole_curve import net_benefit_figure
from rocwise.analyses.cutoff.figures import ScoreAxis, distribution_figure, tradeoff_figure
from rocwise.analyses.study.curve_report import CurveReport
from rocwise.datasets.sample import Sample
from rocwise.document import Figure

# Scores beyond this many get no figures of their own.
_MOST_SCORES = 3


def study_figures(
    curves: Sequence[CurveReport], all_rows: Sequence[CurveReport], sample: Sample
) -> list[Figure]:
    traces = [
        Trace(
            each.label,
            each.roc.marker,
            each.auc,
            each.operating_point,
            (each.band.fpr, each.band.low, each.band.high) if each.band else None,
        )
        for each in curves
    ]
    fit = curves[0].binormal if len(curves) == 1 else None
    figures = [roc_figure(traces, extra=[fit.line()] if fit else [])]
    if len(curves) > 1:
        figures.append(forest_figure([(each.label, each.auc) for each in (*all_rows, *curves)]))
    scores = (all_rows or curves)[:_MOST_SCORES]
    for place, each in enumerate(scores, 1):
        axis, point = ScoreAxis(each.roc.marker), each.operating_point
        suffix = f"-{place}" if len(scores) > 1 else ""
        figures.append(distribution_figure(axis, sample, point, each.score, suffix))
        figures.append(tradeoff_figure(axis, point, each.score, suffix))
    precisions = [
        (
            each.label,
            each.precision_curve,
            each.average_precision or BareEstimate(each.precision_curve.average_precision),
        )
        for each in curves
    ]
    figures.append(precision_recall_figure(precisions))
    if benefits := [(each.label, each.net_benefit) for each in curves if each.net_benefit]:
        figures.append(net_benefit_figure(benefits))
    return figures
