"""The figures of ROC curves and their areas, as numbers ready to draw."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocwise.analyses.common.estimate import BareEstimate, Estimate, percent, text_of
from rocwise.analyses.cutoff.figures import UNIT, rates
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.core.arrays import Floats
from rocwise.document import Axis, Figure, Forest, Layer, Line, Points, Ribbon, Rule
from rocwise.render.palette import MOST_NAMED_CURVES
from rocwise.samples.marker import Marker


class Trace(NamedTuple):
    """A curve to draw. `band` is its FPR grid, lower edge and upper edge."""

    label: str
    marker: Marker
    auc: Estimate | BareEstimate
    point: OperatingPoint | None = None
    band: tuple[Floats, Floats, Floats] | None = None


def legend_entry(label: str, name: str, estimate: Estimate | BareEstimate) -> str:
    return f"{label}: {name} {text_of(estimate)}"


def roc_figure(
    traces: Sequence[Trace], *, extra: Sequence[Layer] = (), name: str = "roc", where: str = ""
) -> Figure:
    layers: list[Layer] = [Line(np.array(UNIT), np.array(UNIT), series=None)]
    for series, (label, marker, auc, point, band) in enumerate(traces):
        if band is not None:
            layers.append(Ribbon(*band, series=series))
        fpr, tpr = rates(marker, marker.drawn)
        layers.append(Line(np.r_[0, fpr], np.r_[0, tpr], legend_entry(label, "AUC", auc), series))
        if point is not None:
            m, n = marker.source.totals
            rule = point.printed_rule() if len(traces) == 1 else ""
            layers.append(Points(np.array([point.fp / n]), np.array([point.tp / m]), rule, series))
    level = next((trace.auc.level for trace in traces if trace.auc.level), None)
    title = ("ROC curves" if len(traces) > 1 else "ROC curve") + where
    caption = []
    if level and len(traces) <= MOST_NAMED_CURVES:
        caption.append(f"The legend gives the AUC with its {percent(level)} confidence interval.")
    if any(trace.point for trace in traces):
        caption.append("A symbol marks each cutoff." if traces[1:] else "A dot marks the cutoff.")
    if any(trace.band for trace in traces):
        caption.append("Shading is a confidence band for the whole curve at once.")
    return Figure(
        name,
        title,
        Axis("1 − specificity (false positive rate)", UNIT),
        Axis("Sensitivity (true positive rate)", UNIT),
        [*layers, *extra],
        " ".join(caption),
        square=True,
        legend="lower right",
    )


def forest_figure(rows: Sequence[tuple[str, Estimate | BareEstimate]]) -> Figure:
    level = next((f"{percent(each.level)} " for _, each in rows if each.level), "")
    return Figure(
        "forest",
        "Areas under the curves",
        Axis("AUC"),
        Axis(""),
        [Rule(0.5), Forest([(label, estimate.to_cell()) for label, estimate in rows])],
        f"Each AUC with its {level}confidence interval. The dashed line is chance.",
    )
