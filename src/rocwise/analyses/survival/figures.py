"""The AUC over time."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rocwise.analyses.common.estimate import percent
from rocwise.analyses.common.names import Names
from rocwise.analyses.survival.cohort import printed_cohort
from rocwise.analyses.survival.horizon import Horizon
from rocwise.document import Axis, Figure, Layer, Line, Points, Ribbon
from rocwise.render.progress import track
from rocwise.stats.survival.censoring import FEWEST

_TIMES = 25
_MOST_RIBBONS = 4


def _drawn(horizons: Mapping[float, Horizon]) -> list[Horizon]:
    """Return the horizons, and evenly spaced ones wherever the intervals are known to hold."""
    first = next(iter(horizons.values()))
    times, is_event = first.cohort.follow_up.times, first.cohort.follow_up.is_event
    events, more = times[is_event], []
    if len(events) >= FEWEST and events[FEWEST - 1] < times[-FEWEST]:
        last = times[times.searchsorted(times[-FEWEST]) - 1]
        more = np.linspace(float(events[FEWEST - 1]), float(last), _TIMES).tolist()
    # Times beyond the last horizon need a model of the censoring that reaches them.
    asked = max(horizons)
    longer = first.cohort.up_to(max([asked, *more]))
    every = {
        time: replace(first, time=time, cohort=longer if time > asked else first.cohort)
        for time in more
    } | dict(horizons)
    return [every[time] for time in sorted(every)]


def auc_over_time(horizons: Mapping[float, Horizon], names: Names) -> Figure:
    drawn = _drawn(horizons)
    aucs = [each.aucs for each in track(drawn, len(drawn), "AUC over time")]
    first, times = drawn[0], np.array([each.time for each in drawn], float)
    asked = np.isin(times, list(horizons))
    span = (0.0, 1.04 * times[-1])
    layers: list[Layer] = [Line(np.array(span), np.full(2, 0.5), series=None)]
    shaded, lowest = len(first.scores) <= _MOST_RIBBONS, 0.5
    for series, name in enumerate(aucs[0]):
        value, low, high = np.array(
            [(x[name].value, x[name].low, x[name].high) for x in aucs], float
        ).T
        held = ~np.isnan(low) & shaded
        if held.sum() > 1:
            layers.append(Ribbon(times[held], low[held], high[held], series=series))
        elif held.any():
            layers.append(Line(times[held].repeat(2), np.r_[low[held], high[held]], "", series))
        layers.append(Line(times, value, names.short(name), series))
        layers.append(Points(times[asked], value[asked], "", series))
        lowest = min(lowest, value.min(), low[held].min(initial=1))
    caption = "The AUC for events by each time. Symbols mark the horizons, and 0.5 is chance."
    if shaded:
        caption += (
            f" Shading is the {percent(first.options.level)} confidence interval at each time."
        )
    cohort = printed_cohort(first.cohort, names)
    return Figure(
        "auc-over-time",
        "AUC over time",
        Axis(f"Time since entry ({cohort.unit or cohort.time})", span),
        Axis("AUC", (max(0.0, lowest - 0.05), 1.0)),
        layers,
        caption,
    )
