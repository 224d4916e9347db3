"""Where an axis has its ticks, in figures and under the cutoff slider."""

from matplotlib.ticker import Locator, LogLocator, MaxNLocator


def tick_locator(low: float, high: float, *, log: bool) -> Locator:
    """Return round ticks, few enough that their labels stay apart."""
    if log and high > 5 * low:
        return LogLocator(subs=(1.0,) if high > 300 * low else (1.0, 2.0, 5.0), numticks=9)
    return MaxNLocator(7 if max(abs(low), abs(high)) < 1e5 else 4, steps=[1, 2, 5, 10])
