"""The partial AUC and the average precision, and the interval that they share."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from rocwise.arrays import Array, Floats
from rocwise.counts import ScoreRange, Steps
from rocwise.source import RankedRows
from rocwise.stats.influence import Gradient, Linearized, totals_from_the_end
from rocwise.stats.intervals import Limits, hull, logit_limits


class Share(Protocol):
    """A statistic between 0 and 1 that is a sum over the steps of the curve."""

    def value(self, steps: Steps) -> float: ...

    def gradient(self, steps: Steps) -> Gradient: ...


def range_value(share: Share, part: ScoreRange) -> float:
    return share.value(part.steps())


def _fraction_before(bound: float, start: Floats, length: Floats) -> Floats:
    """Return the fraction of each segment that lies before `bound`."""
    fraction = (start < bound).astype(np.float64)
    np.divide(bound - start, length, out=fraction, where=length > 0)
    return fraction.clip(0, 1, out=fraction)


def _mean_clipped(start: Floats, length: Floats, low: float, high: float) -> Floats:
    """Return the mean along each segment of its position, clipped to `low`..`high`."""
    enters, leaves = _fraction_before(low, start, length), _fraction_before(high, start, length)
    inside = (leaves - enters) * (start + length * (enters + leaves) / 2)
    return low * enters + inside + high * (1 - leaves)


class PartialArea(NamedTuple):
    """The area over a range of specificity or sensitivity, divided by the range's width."""

    focus: str
    low: float
    high: float

    def _segments(self, steps: Steps) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Return each step's first FPR, run and rise, and where it enters and leaves the range."""
        start = steps.fp_before / steps.n_negative
        run = (steps.fp - steps.fp_before) / steps.n_negative
        rise = steps.gain / steps.n_positive
        if self.focus == "specificity":
            bounds, origin, length = (1 - self.high, 1 - self.low), start, run
        else:
            bounds, length = (self.low, self.high), rise
            origin = (steps.tp - steps.gain) / steps.n_positive
        enters, leaves = (_fraction_before(bound, origin, length) for bound in bounds)
        return start, run, rise, enters, leaves

    def value(self, steps: Steps) -> float:
        start, run, rise, enters, leaves = self._segments(steps)
        if self.focus == "specificity":
            widths = 1 - self.low - _mean_clipped(start, run, 1 - self.high, 1 - self.low)
        else:
            widths = (leaves - enters) * (1 - start - run * (enters + leaves) / 2)
        return float(np.sum(rise * widths)) / (self.high - self.low)

    def gradient(self, steps: Steps) -> Gradient:
        start, run, rise, enters, leaves = self._segments(steps)
        left, right = 1 - self.high, 1 - self.low
        if self.focus == "sensitivity":
            first, last = np.flatnonzero(leaves > enters)[[0, -1]]
            left = start[first] + run[first] * enters[first]
            right = start[last] + run[last] * leaves[last]
        width = self.high - self.low
        positive = _mean_clipped(start, run, left, right) / (-width * steps.n_positive)
        moved = rise * (leaves - enters) / (-width * steps.n_negative)
        at_end = moved * (enters + leaves) / 2
        return Gradient(positive, moved - at_end, at_end)

    def raw(self, share: float) -> float:
        return share * (self.high - self.low)

    def standardized(self, share: float) -> float:
        """Return McClish's (1989) form: 0.5 on the diagonal and 1 for a perfect score."""
        chance = 1 - (self.low + self.high) / 2
        return (1 + (share - chance) / (1 - chance)) / 2


class AveragePrecision(NamedTuple):
    """Precision summed over the gains in recall, where positives have the share `prevalence`."""

    prevalence: float

    def _negative_weight(self, m: float, n: float) -> float:
        return (1 - self.prevalence) / self.prevalence * m / n

    def precision(self, tp: Array, fp: Array, m: float, n: float) -> Floats:
        precision: Floats = tp / (tp + self._negative_weight(m, n) * fp)
        return precision

    def _at_steps(self, steps: Steps) -> Floats:
        return self.precision(steps.tp, steps.fp, float(steps.n_positive), float(steps.n_negative))

    def value(self, steps: Steps) -> float:
        return float(np.einsum("i,i->", steps.gain, self._at_steps(steps)) / steps.n_positive)

    def gradient(self, steps: Steps) -> Gradient:
        m, n = float(steps.n_positive), float(steps.n_negative)
        precision = self._at_steps(steps)
        leverage = steps.gain / m * precision / steps.tp
        positive = precision / m + totals_from_the_end(leverage * (1 - precision))
        per_negative = -self._negative_weight(m, n) * leverage * precision
        return Gradient(positive, np.zeros_like(precision), per_negative)

    def prevalence_variance(self, steps: Steps, sizes: tuple[float, float]) -> float:
        """Return the variance that comes of estimating the prevalence from the sample."""
        precision = self._at_steps(steps)
        slope = np.sum(steps.gain * precision * (1 - precision)) / steps.n_positive
        return float(slope**2 * (1 / sizes[0] + 1 / sizes[1]))


def _padded(steps: Steps, sizes: tuple[float, float], *, favourable: bool) -> Steps:
    """Scale each class to its size, and add a subject to each at the best or the worst end."""
    gain, tp = (mass * (sizes[0] / steps.n_positive) for mass in (steps.gain, steps.tp))
    before, fp = (mass * (sizes[1] / steps.n_negative) for mass in (steps.fp_before, steps.fp))
    m, n = sizes[0] + PADDING, sizes[1] + PADDING
    if favourable:
        parts = (np.r_[PADDING, gain], np.r_[0, tp] + PADDING, np.r_[0, before], np.r_[0, fp])
    else:
        parts = (
            np.r_[gain, PADDING],
            np.r_[tp, m],
            np.r_[before + PADDING, n],
            np.r_[fp + PADDING, n],
        )
    return Steps(steps.keys, *parts, m, n)


PADDING = 0.5


def share_limits(
    share: Share,
    steps: Steps,
    rows: RankedRows | None,
    sizes: tuple[float, float],
    z: float,
    extra_variance: float = 0.0,
) -> tuple[Limits, float]:
    """Return the limits and the standard error of a share.

    This is the logit interval on the linearised variance. Both statistics hang on the few most
    extreme subjects, whom a sample may lack, so the interval is widened to contain those that
    result from adding half a subject to each class at the worst end, and at the best.
    """
    value = min(1.0, share.value(steps))
    variance = Linearized.of(steps, share.gradient(steps), rows).variance()
    se = math.sqrt(variance + extra_variance)
    intervals = [logit_limits(value, se, z) if _INSIDE < value < 1 - _INSIDE else (value, value)]
    for favourable in (False, True):
        padded = _padded(steps, sizes, favourable=favourable)
        moved = share.value(padded)
        if _INSIDE < moved < 1 - _INSIDE:
            own = Linearized.of_cells(padded, share.gradient(padded)).variance()
            spread = math.sqrt(
                (
                    own
                    if rows is None
                    else variance
                    if sizes[0] * sizes[1] > 1e4
                    else max(own, variance)
                )
                + extra_variance
            )
            limit = logit_limits(moved, spread, z)[favourable]
            intervals.append((limit, limit))
    return hull(*intervals), se


_INSIDE = 1e-12
