"""The partial AUC and the average precision, and the interval that they share."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import ScoreRange, Steps
from rocwise.core.source import RankedRows
from rocwise.core.threads import map_threads
from rocwise.stats.allowance import Allowance, crossed_rows
from rocwise.stats.influence import Gradient, Linearized, effective_size, totals_from_the_end
from rocwise.stats.intervals import Limits, hull, logit_limits

_ROUNDING = 1e-12
# The subjects added to each class: for a partial area, and for the average precision.
_AREA_PADDING = 0.6
_PRECISION_PADDING = 0.1
# The share of the positives that stay ahead of the added negative when the classes are separate.
_STAY_AHEAD = 0.3
_FEW_POSITIVES = 50


class Share(Protocol):
    """A statistic between 0 and 1 that is a sum over the steps of the curve."""

    def padded(self, steps: Steps, *, favourable: bool) -> Steps:
        """Return the steps with part of a subject in each class: enough to hold the level."""

    def limits(self, value: float, se: float, z: float) -> Limits:
        """Return the large-sample limits of a value inside 0 to 1."""

    def value(self, steps: Steps) -> float: ...

    def gradient(self, steps: Steps) -> Gradient: ...


def range_value(share: Share, part: ScoreRange) -> float:
    return share.value(part.steps())


def _fraction_before(bound: float, start: Floats, length: Floats) -> Floats:
    """Return the fraction of each of the consecutive segments that lies before `bound`."""
    fraction = np.zeros(len(start))
    begun = start.searchsorted(bound)
    fraction[:begun] = 1.0
    if begun and length[begun - 1]:
        fraction[begun - 1] = min(1.0, (bound - start[begun - 1]) / length[begun - 1])
    return fraction


def _mean_clipped(start: Floats, length: Floats, low: float, high: float) -> Floats:
    """Return the mean along each of the consecutive segments of its position, clipped."""
    mean = (start + length / 2).clip(low, high)
    # Only the last segment to begin before a bound can cross it.
    for begun in start.searchsorted([low, high]):
        if begun and (run := length[begun - 1]):
            origin = start[begun - 1]
            enters, leaves = (min(1.0, max(0.0, (bound - origin) / run)) for bound in (low, high))
            inside = (leaves - enters) * (origin + run * (enters + leaves) / 2)
            mean[begun - 1] = low * enters + inside + high * (1 - leaves)
    return mean


class PartialArea(NamedTuple):
    """The area over a range of specificity or sensitivity, divided by the range's width."""

    focus: str
    low: float
    high: float

    def padded(self, steps: Steps, *, favourable: bool) -> Steps:
        return _padded(steps, _AREA_PADDING, favourable=favourable)

    def limits(self, value: float, se: float, z: float) -> Limits:
        """Return the limits on the arcsine scale. The logit's are far too wide near 0 and 1."""
        angle, margin = math.asin(math.sqrt(value)), z * se / math.sqrt(4 * value * (1 - value))
        low, high = max(angle - margin, 0), min(angle + margin, math.pi / 2)
        return min(value, math.sin(low) ** 2), max(value, math.sin(high) ** 2)

    def focused(self, steps: Steps) -> Steps:
        """Merge the steps before the range, and those after it, for independent subjects."""
        if self.focus == "specificity":
            called, ends = steps.fp, np.array([1 - self.high, 1 - self.low]) * steps.n_negative
        else:
            called, ends = steps.tp, np.array([self.low, self.high]) * steps.n_positive
        # Padding moves the range by less than this.
        margin = int(_AREA_PADDING) + 2
        first, last = called.searchsorted(ends.astype(called.dtype) + np.array([-margin, margin]))
        kept = np.append(np.arange(max(first - 1, 0), min(last + 1, len(called) - 1)), -1)
        tp, fp_before = steps.tp[kept], steps.fp_before[kept]
        fp = fp_before if steps.fp is steps.fp_before else steps.fp[kept]
        return Steps(steps.keys[kept], np.diff(tp, prepend=0), tp, fp_before, fp, *steps[-2:])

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
    """Precision summed over the gains in recall, where positives have the share `prevalence`.

    If that is `estimated` from the same sample, it adds to the variance.
    """

    prevalence: float
    estimated: bool = False

    def padded(self, steps: Steps, *, favourable: bool) -> Steps:
        if self.estimated:
            return _padded(steps, _PRECISION_PADDING, favourable=favourable)
        if favourable:
            # The estimate already errs upwards, unless positives are few or the best one is tied.
            needed = steps.n_positive < _FEW_POSITIVES or steps.fp[0] > steps.fp_before[0]
            return _padded(steps, _PRECISION_PADDING, favourable=True) if needed else steps
        # A stated prevalence is mostly low, so that a negative ahead of all would count for many.
        # The more positives lead every negative, the fewer an unseen one is taken to pass.
        leading = float(steps.gain[steps.fp == 0].sum())
        ahead = _STAY_AHEAD * leading * leading / float(steps.n_positive)
        return _padded(steps, _PRECISION_PADDING, favourable=False, ahead=ahead)

    def limits(self, value: float, se: float, z: float) -> Limits:
        return logit_limits(value, se, z)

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
        balance = float(np.sum(leverage * steps.tp * (1 - precision))) if self.estimated else 0.0
        return Gradient(positive, np.zeros_like(precision), per_negative, balance)


def _resized(steps: Steps, sizes: Floats) -> Steps:
    """Scale each class's mass to its effective size."""
    up, across = sizes[0] / steps.n_positive, sizes[1] / steps.n_negative
    fp_before = steps.fp_before * across
    fp = fp_before if steps.fp is steps.fp_before else steps.fp * across
    return Steps(steps.keys, steps.gain * up, steps.tp * up, fp_before, fp, sizes[0], sizes[1])


def _padded(steps: Steps, extra: float, *, favourable: bool, ahead: float = 0) -> Steps:
    """Add `extra` subjects to each class, at the best end or at the worst.

    At the worst, the steps that hold the first `ahead` of the positives stay ahead of the negative.
    """
    m, n = steps.n_positive + extra, steps.n_negative + extra

    def moved(fp: Array) -> Array:
        return np.append(0, fp) if favourable else np.append(fp + extra * (steps.tp > ahead), n)

    fp_before = moved(steps.fp_before)
    fp = fp_before if steps.fp is steps.fp_before else moved(steps.fp)
    gain = np.append(extra, steps.gain) if favourable else np.append(steps.gain, extra)
    tp = np.append(0, steps.tp) + extra if favourable else np.append(steps.tp, m)
    return Steps(steps.keys, gain, tp, fp_before, fp, m, n)


def share_limits(
    share: Share, steps: Steps, rows: RankedRows | None, z: float
) -> tuple[Limits, float]:
    """Return the limits and the standard error of a share.

    This is the share's own interval on the linearised variance. Both statistics hang on the few
    most extreme subjects, whom a sample may lack. So it is widened to the lower limit of the sample
    with part of a subject added at the worst end, and the upper limit with it at the best.
    Heavy rows that were not sampled widen the result.
    """

    def variance_of(steps: Steps) -> float:
        return Linearized.of(steps, share.gradient(steps), None).variance()

    def limits(value: float, variance: float, z: float) -> Limits:
        if not _ROUNDING < value < 1 - _ROUNDING:
            return min(value, 1.0), min(value, 1.0)
        return share.limits(value, math.sqrt(variance), z)

    found, value = Linearized.of(steps, share.gradient(steps), rows), share.value(steps)
    allowance = Allowance.of(found, crossed_rows(rows, share.gradient)) if rows else Allowance()
    variance, design_effect = found.variance(), 1.0
    own = limits(value, variance, allowance.critical(z))
    if rows is not None:
        # A design is worth between its independent units and its subjects, as its variance says.
        least = np.maximum([effective_size(each) for each in rows.strata], 2)
        most = np.maximum([effective_size(each._replace(cluster=None)) for each in rows.strata], 2)
        varies = variance > _ROUNDING**2
        worth = variance_of(_resized(steps, most)) / variance if varies else 0.0
        steps = _resized(steps, np.clip(most * worth, least, most))
        design_effect = variance / variance_of(steps) if varies else 1.0

    def padded_limit(favourable: bool) -> float:
        padded = share.padded(steps, favourable=favourable)
        return limits(share.value(padded), variance_of(padded) * design_effect, z)[favourable]

    low, high = map_threads(padded_limit, (False, True), elements=len(steps.keys))
    return allowance.widened(hull(own, (low, high)), value, z), math.sqrt(variance)
