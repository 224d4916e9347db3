"""The partial AUC and the average precision, with their intervals."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import ScoreRange, Steps
from rocwise.core.source import RankedRows
from rocwise.stats.curves.auc_intervals import FEW_EVENTS, events, newcombe_limits
from rocwise.stats.cutoffs.proportions import wilson_limits
from rocwise.stats.inference.influence import Gradient, Linearized, totals_from_the_end
from rocwise.stats.inference.method import NEWCOMBE, STUDENT, Component, Guard
from rocwise.stats.inference.recipe import (
    LOGIT,
    Estimated,
    Limits,
    Link,
    SmallSample,
    Uncertainty,
    effective_rows,
    hull,
)
from rocwise.stats.inference.unsampled import crossed_rows

# Under this share of positives, the average precision is shown unasked.
RARE_SHARE = 0.1
_ROUNDING = 1e-12
# The part of a subject that is added to each class, for a partial area with few events.
_ADDED_SUBJECT = 0.6
# The part of a negative that is added at the top of a ranking with fewer than so many there.
_ADDED_NEGATIVE = 0.1
_FEW_AT_THE_TOP = 100

_ARCSINE = Component("arcsine", "arcsine", "the arcsine interval on {variance}")
_ARCSINE_STUDENT = Component("arcsine-t", "arcsine t", f"{STUDENT.words}, on the arcsine scale")
_SCORE_INTERVALS = Component(
    "newcombe-wilson",
    "Newcombe and Wilson",
    "both score intervals (Newcombe 2006; Wilson 1927) for the area as a share of its range",
)
_PADDED_AREA = Guard(
    "padded",
    "pseudo-observations",
    "As the partial area had few events, its limits were widened to those of the sample with 0.6 "
    "of a subject added to each class, at the worst end of the ranking and then at the best",
)
_PADDED_AREA_ALONE = Component(
    _PADDED_AREA.name,
    _PADDED_AREA.label,
    "the arcsine interval with 0.6 of a subject added to each class (rocwise's own rule)",
)
_TOP_NEGATIVE = _PADDED_AREA._replace(
    words="The lower limit of the average precision is that of the sample with a tenth of a "
    "negative spread among the positives that outrank every negative, as few negatives decide it",
)
_TOP_NEGATIVE_ALONE = _PADDED_AREA_ALONE._replace(
    words="the logit interval with a tenth of a negative spread among the positives that outrank "
    "every negative (rocwise's own rule)",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class WithInfluence(Estimated):
    """An estimate with the influences behind it: the arguments of `Uncertainty.of`."""

    found: Linearized
    crossed: Linearized | None


def influences(
    gradient: Callable[[Steps], Gradient], steps: Steps, rows: RankedRows | None
) -> tuple[Linearized, Linearized | None]:
    return Linearized.of(steps, gradient(steps), rows), rows and crossed_rows(rows, gradient)


def _snapped(share: float) -> float:
    """Return a share, at exactly 0 or 1 if only rounding keeps it from there."""
    return 0.0 if share < _ROUNDING else 1.0 if share > 1 - _ROUNDING else share


def _angle(most: float, value: float) -> float:
    return math.asin(math.sqrt(value / most))


def _from_angle(most: float, angle: float) -> float:
    return most * math.sin(min(max(angle, 0), math.pi / 2)) ** 2


def _angle_slope(most: float, value: float) -> float:
    return 0.5 / math.sqrt(value * (most - value))


def arcsine(most: float) -> Link:
    """Return the arcsine scale of a value between 0 and `most`."""
    maps = (partial(each, most) for each in (_angle, _from_angle, _angle_slope))
    return Link(next(maps), next(maps), next(maps), (0.0, most), (_ARCSINE, _ARCSINE_STUDENT))


def _score_limits(share: float, in_range: float, others: float, width: float, z: float) -> Limits:
    """Return the limits of a partial area with few events.

    As a share of its range, it is the AUC of the subjects in the range against the other class.
    It is also a mean over that class, and so varies at most as a proportion of it does.
    """
    newcombe = newcombe_limits(share, in_range, others, z)
    low, high = hull(newcombe, wilson_limits(share, others, z))
    return low * width, high * width


def _resized(steps: Steps, m: float, n: float) -> Steps:
    """Return the steps with the classes scaled to the effective sizes m and n."""
    up, across = m / steps.n_positive, n / steps.n_negative
    tp, fp_before, fp = steps.tp * up, steps.fp_before * across, steps.fp * across
    return Steps(steps.keys, steps.gain * up, tp, fp_before, fp, m, n)


def _padded(steps: Steps, *, best: bool) -> Steps:
    """Add part of a subject to each class: both ranked rightly against all, or both wrongly."""
    extra = _ADDED_SUBJECT
    m, n = steps.n_positive + extra, steps.n_negative + extra
    if best:
        gain, tp = np.append(extra, steps.gain), np.append(0, steps.tp) + extra
        fp_before, fp = (np.append(0, each) for each in (steps.fp_before, steps.fp))
    else:
        gain, tp = np.append(steps.gain, extra), np.append(steps.tp, m)
        fp_before, fp = (np.append(each + extra, n) for each in (steps.fp_before, steps.fp))
    return Steps(steps.keys, gain, tp, fp_before, fp, m, n)


def _padded_uncertainty(
    gradient: Callable[[Steps], Gradient], padded: Steps, resized: Steps | None, own: Uncertainty
) -> Uncertainty:
    """Return that of a padded sample, with the design effect and degrees of freedom of its `own`.

    `resized` is the sample at its effective sizes, or None for independent, unweighted subjects.
    """

    def variance(steps: Steps) -> float:
        return Linearized.of(steps, gradient(steps), None).variance()

    # Separate classes have no variance, and so no design effect or degrees of freedom.
    if own.variance <= _ROUNDING**2:
        return Uncertainty(variance(padded))
    effect = 1 if resized is None else own.variance / max(variance(resized), _ROUNDING**2)
    return Uncertainty(variance(padded) * effect, own.final_df)


def _outer_limits(ends: list[Estimated], z: float) -> Limits:
    worst, best = ends
    return worst.limits(z)[0], best.limits(z)[1]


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
    """The area over a range of specificity or sensitivity."""

    focus: str
    low: float
    high: float

    def focused(self, steps: Steps) -> Steps:
        """Merge the steps before the range, and those after it, for independent subjects."""
        if self.focus == "specificity":
            called, ends = steps.fp, np.array([1 - self.high, 1 - self.low]) * steps.n_negative
        else:
            called, ends = steps.tp, np.array([self.low, self.high]) * steps.n_positive
        first, last = called.searchsorted(ends.astype(called.dtype) + np.array([-2, 2]))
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
        return float(np.sum(rise * widths))

    def gradient(self, steps: Steps) -> Gradient:
        start, run, rise, enters, leaves = self._segments(steps)
        left, right = 1 - self.high, 1 - self.low
        if self.focus == "sensitivity":
            first, last = np.flatnonzero(leaves > enters)[[0, -1]]
            left = start[first] + run[first] * enters[first]
            right = start[last] + run[last] * leaves[last]
        positive = _mean_clipped(start, run, left, right) / -steps.n_positive
        moved = rise * (leaves - enters) / -steps.n_negative
        at_end = moved * (enters + leaves) / 2
        return Gradient(positive, moved - at_end, at_end)

    def standardized(self, area: float) -> float:
        """Return McClish's (1989) form: 0.5 on the diagonal and 1 for a perfect score."""
        chance = 1 - (self.low + self.high) / 2
        return (1 + (area / (self.high - self.low) - chance) / (1 - chance)) / 2

    def measured(self, steps: Steps, rows: RankedRows | None) -> WithInfluence:
        """Return the area on the arcsine scale, as the logit's limits are too wide near 0 and 1."""
        steps = steps if rows else self.focused(steps)
        found, crossed = influences(self.gradient, steps, rows)
        width, (m, n) = self.high - self.low, effective_rows(found)
        share = _snapped(self.value(steps) / width)
        # The subjects beyond the range count too, as they decide where it starts.
        own, others = (n, m) if self.focus == "specificity" else (m, n)
        in_range, uncertainty = own * (1 - self.low), Uncertainty.of(found, crossed)
        count, small = events(share, in_range, others), None
        value, link = share * width, arcsine(width)
        is_few = count < FEW_EVENTS or not uncertainty.variance
        if is_few and share >= 0.5 and in_range > FEW_EVENTS:
            limits = partial(_score_limits, share, in_range, others, width)
            small = SmallSample(_SCORE_INTERVALS, limits)
        elif is_few:
            # The score intervals are too wide near 0, and too short with few in the range.
            resized, ends = _resized(steps, m, n), []
            for padded in (_padded(resized, best=False), _padded(resized, best=True)):
                spread = _padded_uncertainty(self.gradient, padded, rows and resized, uncertainty)
                ends.append(Estimated(self.value(padded), Uncertainty(spread.variance), link))
            small = SmallSample(_PADDED_AREA_ALONE, partial(_outer_limits, ends), _PADDED_AREA)
        return WithInfluence(
            value, uncertainty, link, (0, width), small, count, found=found, crossed=crossed
        )


class AveragePrecision(NamedTuple):
    """Precision summed over the gains in recall, where positives have the share `prevalence`.

    If that is `estimated` from the same sample, it adds to the variance.
    """

    prevalence: float
    estimated: bool = False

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

    def of_range(self, part: ScoreRange) -> float:
        return self.value(part.steps())

    def _with_top_negative(
        self, steps: Steps, m: float, n: float, uncertainty: Uncertainty, *, plain: bool
    ) -> Estimated:
        """Return the estimate with part of a negative among the positives that lead all others.

        The classes are scaled to the effective sizes m and n, unless they are `plain` subjects.
        """
        scaled = _resized(steps, m, n)
        tp, fp_before, fp = scaled.tp, scaled.fp_before, scaled.fp
        added = _ADDED_NEGATIVE * np.minimum(1, tp / (scaled.gain[fp == 0].sum() + 1))
        padded = scaled._replace(
            fp_before=fp_before + added, fp=fp + added, n_negative=n + _ADDED_NEGATIVE
        )
        spread = _padded_uncertainty(self.gradient, padded, None if plain else scaled, uncertainty)
        return Estimated(self.value(padded), spread, LOGIT)

    def measured(self, steps: Steps, rows: RankedRows | None, value: float) -> WithInfluence:
        """Return the estimate, whose `value` is known, on the logit scale.

        Precision is decided by the top negatives that together weigh as much as the positives.
        Where each weighs as much as several, a sample often lacks them, and the estimate is high.
        """
        found, crossed = influences(self.gradient, steps, rows)
        value, uncertainty = _snapped(value), Uncertainty.of(found, crossed)
        m, n = effective_rows(found)
        at_the_top = min(m, n * self.prevalence / (1 - self.prevalence))
        count, small = events(value, m, at_the_top), None
        is_few = count < FEW_EVENTS or not uncertainty.variance
        if self._negative_weight(m, n) <= 2:
            if is_few:
                small = SmallSample(NEWCOMBE, partial(newcombe_limits, value, m, at_the_top))
        elif is_few or at_the_top < _FEW_AT_THE_TOP:
            padded = self._with_top_negative(steps, m, n, uncertainty, plain=rows is None)
            lowered = partial(_lowered, padded, value)
            small = SmallSample(_TOP_NEGATIVE_ALONE, lowered, _TOP_NEGATIVE)
        return WithInfluence(
            value, uncertainty, LOGIT, (0, 1), small, count, found=found, crossed=crossed
        )


def _lowered(padded: Estimated, value: float, z: float) -> Limits:
    return min(value, padded.limits(z)[0]), value
