"""Choosing a cutoff, and the optimism of that choice."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.counts import Cutoffs, Mass, ScoreRange, Steps
from rocwise.stats.inference.resampling import Draw, Track, Units, resample

# Merits and rates this close may differ by rounding alone.
_ROUNDING = 1e-13
# With a class under this size, a chosen cutoff's optimism is large enough to show unasked.
VALIDATED_BELOW = 2_000
# A validation needs the first share of its resamples, and gets a note under the second.
LEAST_USABLE, MOSTLY_USABLE = 0.1, 0.95


class Criterion(NamedTuple):
    """What makes a cutoff best: a named rule, or the most "sensitivity" or "specificity".

    `cost_ratio` is the cost of a false negative over that of a false positive. Without
    `prevalence`, the cost and F1 use the sample's own.
    """

    rule: str
    min_sensitivity: float | None = None
    min_specificity: float | None = None
    cost_ratio: float = 1.0
    prevalence: float | None = None

    def merit(self, tp: Array, fp: Array, m: Any, n: Any) -> Any:
        """Return a number near -1..1 to maximise. It is exact when given fractions."""
        number = (lambda value: Fraction(repr(value))) if tp.dtype == object else float
        tpr, fpr = tp / m, fp / n
        share = m / (m + n) if self.prevalence is None else number(self.prevalence)
        if self.rule == "youden":
            merit = tpr - fpr
        elif self.rule == "closest":
            merit = -((1 - tpr) ** 2 + fpr**2)
        elif self.rule == "cost":
            miss = number(self.cost_ratio) * share
            merit = (miss * tpr - (1 - share) * fpr) / (miss + 1 - share)
        elif self.rule == "f1":
            merit = 2 * share * tpr / (share * (1 + tpr) + (1 - share) * fpr)
        else:
            merit = tpr if self.rule == "sensitivity" else -fpr
        return merit

    def allowed_merit(self, tp: Array, fp: Array, m: Any, n: Any) -> Floats:
        """Return the merit, or minus infinity where a minimum is not met."""
        merit: Floats = self.merit(tp, fp, m, n)
        # Counts divide to the float nearest the true rate, so 4 of 5 meets 0.8 with no slack.
        slack = _ROUNDING if tp.dtype.kind == "f" else 0.0
        if self.min_sensitivity is not None:
            merit[tp / m < self.min_sensitivity - slack] = -np.inf
        if self.min_specificity is not None:
            merit[(n - fp) / n < self.min_specificity - slack] = -np.inf
        return merit

    def _near_best(self, cutoffs: Cutoffs, m: Mass, n: Mass) -> Cutoffs:
        merit = self.allowed_merit(cutoffs.tp, cutoffs.fp, m, n)
        best = merit.max(initial=-np.inf)
        return cutoffs.take((merit >= best - _ROUNDING) & (merit > -np.inf))

    def shortlist(self, part: ScoreRange) -> Cutoffs:
        """Return the cutoffs of a range that may be best.

        A cutoff that only adds negatives is worse than the one before it, so only the steps
        and the very first cutoff can win.
        """
        steps = part.steps()
        candidates = Cutoffs(steps.keys, steps.tp, steps.fp)
        negatives = part.counts.negatives
        is_first = not part.positives_before and not part.negatives_before
        if is_first and (not len(steps.keys) or steps.fp_before[0] > 0):
            fp = negatives.mass_before(np.array([1]))
            candidates = Cutoffs.join([Cutoffs(negatives.keys[:1], fp * 0, fp), candidates])
        return self._near_best(candidates, part.n_positive, part.n_negative)

    def best(self, shortlists: list[Cutoffs], m: Mass, n: Mass) -> Cutoffs:
        """Return all the best cutoffs, strictest first; none if the minimums cannot be met."""
        best = self._near_best(Cutoffs.join(shortlists), m, n)
        if len(best.keys) < 2:
            return best
        if best.tp.dtype.kind != "f":
            tp, fp = best.tp.astype(object), best.fp.astype(object)
            merit = self.merit(tp, fp, Fraction(m), Fraction(n))
            best = best.take(merit == merit.max())
        # More true positives at no further false positive is better under every rule.
        undominated: Mask = np.append(best.fp[1:] != best.fp[:-1], True)
        return best.take(undominated)


class Trials(NamedTuple):
    """The choice of a cutoff, repeated on resamples.

    `steps` has each resample's chosen step, and `rates` its sensitivity and specificity there.
    """

    steps: Array
    rates: Floats

    def step_limits(self, level: float) -> Array:
        tails = [(1 - level) / 2, (1 + level) / 2]
        limits: Array = np.quantile(self.steps, tails, method="nearest")
        return limits

    def optimism(self, sample: Steps) -> list[float]:
        """Return the optimism of the sensitivity and specificity at a cutoff chosen on the sample.

        That is the mean excess of each rate on a resample over that of the same cutoff on the
        sample (Harrell et al. 1996), or 0 if there is none.
        """
        tpr, fpr = (
            sample.tp[self.steps] / sample.n_positive,
            sample.fp[self.steps] / sample.n_negative,
        )
        excess = self.rates - np.column_stack((tpr, 1 - fpr))
        return [max(0.0, each) for each in excess.mean(axis=0).tolist()]


def repeat_choice(
    units: Units, criterion: Criterion, resamples: int, seed: int, track: Track
) -> Trials:
    """Choose a cutoff on each resample, skipping those where none meets the minimums."""

    def choose_and_score(draws: list[Draw]) -> Floats:
        drawn = units.positions.reweigh(draws[0].mass, draws[1].mass)
        merit = criterion.allowed_merit(drawn.tp, drawn.fp, drawn.n_positive, drawn.n_negative)
        merit[drawn.gain == 0] = -np.inf
        best = merit.max(axis=1, keepdims=True)
        winners = merit >= best - _ROUNDING
        # Of equally specific cutoffs the most sensitive wins; otherwise the strictest.
        if criterion.rule == "specificity":
            step = winners.shape[1] - 1 - winners[:, ::-1].argmax(axis=1)
        else:
            step = winners.argmax(axis=1)
        found = np.where(np.isfinite(best[:, 0]), step, np.nan)
        tpr, fpr = (
            np.take_along_axis(called, step[:, None], axis=1) / total
            for called, total in ((drawn.tp, drawn.n_positive), (drawn.fp, drawn.n_negative))
        )
        return np.column_stack((found, tpr[:, 0], 1 - fpr[:, 0]))

    trials = resample(units.strata, choose_and_score, resamples, seed, track)
    return Trials(trials[:, 0].astype(int), trials[:, 1:])
