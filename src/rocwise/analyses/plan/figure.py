"""The figure of study size against width or power."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from rocwise.document import Axis, Figure, Layer, Line, Points
from rocwise.stats.planning.accuracy import Accuracy
from rocwise.stats.planning.allocation import Groups
from rocwise.stats.planning.goal import LARGEST_TOTAL, Goal
from rocwise.stats.planning.power import Power
from rocwise.stats.planning.precision import AucWidth

Design = AucWidth | Power | Accuracy | Goal
# A design, and the groups planned under it with the width or power that they reach.
Series = tuple[Design, Sequence[tuple[Groups, float]]]


def _curve(design: Design, planned: Sequence[tuple[Groups, float]]) -> list[tuple[int, float]]:
    """Return totals and what they reach, from half the smallest plan to twice the largest."""
    allocation = design.allocation
    positives = [m for (m, _), _ in planned]
    first = max(min(positives) // 2, allocation.fewest_positives)
    last = min(max(positives) * 2, allocation.most_positives)
    dear = design.repeats(*planned[0][0]) or getattr(design, "assurance", None)
    count = 7 if dear else 40
    if isinstance(design, Goal):
        # Enough sizes to show the sawtooth.
        count, last = 400, min(last, math.floor(LARGEST_TOTAL * allocation.prevalence) - 1)
    sizes = np.geomspace(first, max(first, last), count).round().astype(np.int64)
    groups = [allocation.groups(m) for m in set(sizes.tolist()) - set(positives)]
    points = [*planned, *((each, design.reached(*each)) for each in groups)]
    return sorted((sum(each), value) for each, value in points if math.isfinite(value))


def size_figure(series: Mapping[str, Series]) -> Figure:
    """Draw each named design as a line, with its plans marked."""
    layers: list[Layer] = []
    totals: list[int] = []
    for index, (name, (design, planned)) in enumerate(series.items()):
        sizes, values = zip(*_curve(design, planned), strict=True)
        totals += sizes
        layers.append(Line(np.array(values), np.array(sizes), name, index))
        marked = np.array([(value, sum(groups)) for groups, value in planned])
        layers.append(Points(marked[:, 0], marked[:, 1], series=index))
    is_power = isinstance(design, Power | Goal)
    caption = "Subjects to analyse, before dropout. Each plan is marked."
    return Figure(
        "size",
        f"Study size against {'power' if is_power else 'width'}",
        Axis("Power" if is_power else "Total width of the confidence interval"),
        Axis("Subjects in all", log=max(totals) > 30 * min(totals)),
        layers,
        caption,
        legend="upper left" if is_power else "upper right",
    )
