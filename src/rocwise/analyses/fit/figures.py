"""The figures of fitted models."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocwise.analyses.common.estimate import Estimate
from rocwise.analyses.curve.figures import Trace, roc_figure
from rocwise.analyses.curve.result import Roc
from rocwise.analyses.fit.curve import PooledRoc
from rocwise.analyses.risk.figures import class_names, risk_figures
from rocwise.analyses.risk.model import Performance
from rocwise.core.arrays import Floats, Mask
from rocwise.document import Axis, Figure, Layer, Line, Points
from rocwise.samples.sample import Sample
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
    """What is drawn of a model."""

    roc: Roc
    auc: Estimate
    performance: Performance | None
    curve: FittedCurve | None


def _logistic_figure(curve: FittedCurve, sample: Sample) -> Figure:
    grid = np.linspace(curve.x.min(), curve.x.max(), 401)
    layers: list[Layer] = [
        Line(grid, probabilities(curve.intercept + curve.slope * grid), "Fitted probability", 2)
    ]
    for outcome, name in ((1, sample.positive), (0, sample.negative)):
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
        Axis(f"Probability that {sample.truth} is {sample.positive}", (-0.03, 1.03)),
        layers,
        caption,
    )


def roc_curves(curves: Sequence[tuple[Roc, Estimate]], *, folded: bool) -> Figure:
    figure = roc_figure([Trace(roc.score, roc.marker, auc) for roc, auc in curves])
    source = (
        " Curves pool the held-out scores of one set of folds; each AUC is the mean over all folds."
        if folded
        else " All are from the test table."
    )
    return replace(figure, caption=figure.caption + source)


def model_figures(models: Sequence[Drawn], sample: Sample) -> list[Figure]:
    folded = isinstance(models[0].roc, PooledRoc)
    figures = [roc_curves([(each.roc, each.auc) for each in models], folded=folded)]
    figures += [_logistic_figure(each.curve, sample) for each in models if each.curve][:1]
    if judged := [each.performance for each in models if each.performance]:
        figures += risk_figures(judged, class_names(sample))
    return figures
