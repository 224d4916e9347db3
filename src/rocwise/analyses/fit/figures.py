"""The figures of fitted models."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocwise.analyses.common.estimate import Estimate
from rocwise.analyses.curve.figures import Trace, roc_figure
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.curve.whole_curve import net_benefit_figure
from rocwise.analyses.cutoff.figures import UNIT
from rocwise.analyses.fit.curve import PooledRoc
from rocwise.core.arrays import Floats, Mask
from rocwise.document import Axis, Figure, Layer, Line, Points
from rocwise.stats.models.calibration import grouped
from rocwise.stats.models.logistic import probabilities

MOST_POINTS = 2_000


class FittedCurve(NamedTuple):
    """Up to `MOST_POINTS` training rows, whose log odds are `intercept + slope * x`."""

    label: str
    x: Floats
    positive: Mask
    intercept: float
    slope: float
    n_rows: int


class Drawn(NamedTuple):
    """What is drawn of a model. `held_out` has its probabilities, outcomes and weights."""

    roc: Roc
    auc: Estimate
    held_out: tuple[Floats, Mask, Floats | None] | None
    curve: FittedCurve | None


def _logistic_figure(curve: FittedCurve, roc: Roc) -> Figure:
    grid = np.linspace(curve.x.min(), curve.x.max(), 401)
    layers: list[Layer] = [
        Line(grid, probabilities(curve.intercept + curve.slope * grid), "Fitted probability", 2)
    ]
    for outcome, name in ((1, roc.positive), (0, roc.sample.negative)):
        x = curve.x[curve.positive == outcome]
        label = f"{('Negative', 'Positive')[outcome]}: {name}"
        layers.append(Points(x, np.full(len(x), outcome), label, outcome, faint=True))
    caption = "The logistic regression on all training rows, with their outcomes at 0 and 1."
    if curve.n_rows > len(curve.x):
        caption += f" Of {curve.n_rows:,} rows, {len(curve.x):,} are shown."
    return Figure(
        "logistic",
        "Fitted logistic curve",
        Axis(curve.label),
        Axis(f"Probability that {roc.sample.truth} is {roc.positive}", (-0.03, 1.03)),
        layers,
        caption,
    )


def _calibration_figure(models: Sequence[Drawn]) -> Figure:
    layers: list[Layer] = []
    top = 0.0
    for series, model in enumerate(models):
        if model.held_out is not None:
            predicted, observed = grouped(*model.held_out)
            layers += [
                Line(predicted, observed, model.roc.score, series),
                Points(predicted, observed, series=series),
            ]
            top = max(top, predicted.max(), observed.max())
    # Rare outcomes would otherwise be drawn in one corner.
    limits = UNIT if top > 0.5 else (0.0, 1.2 * top)
    return Figure(
        "calibration",
        "Calibration",
        Axis("Predicted probability", limits),
        Axis("Observed share of positives", limits),
        [Line(np.array(limits), np.array(limits), series=None), *layers],
        "Held-out rows in groups of equal size, by predicted probability. The diagonal is perfect "
        "calibration.",
        square=True,
        legend="upper left",
    )


def roc_curves(curves: Sequence[tuple[Roc, Estimate]], *, folded: bool) -> Figure:
    figure = roc_figure([Trace(roc.score, roc.marker, auc) for roc, auc in curves])
    source = (
        " Curves pool the held-out scores of one set of folds; each AUC is the mean over all folds."
        if folded
        else " All are from the test table."
    )
    return replace(figure, caption=figure.caption + source)


def model_figures(models: Sequence[Drawn]) -> list[Figure]:
    folded = isinstance(models[0].roc, PooledRoc)
    figures = [roc_curves([(each.roc, each.auc) for each in models], folded=folded)]
    figures += [_logistic_figure(each.curve, each.roc) for each in models if each.curve][:1]
    if benefits := [(each.roc.score, each.roc.net_benefit()) for each in models if each.held_out]:
        figures += [_calibration_figure(models), net_benefit_figure(benefits)]
    return figures
