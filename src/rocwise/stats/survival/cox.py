"""A Cox (1972) model of censoring, and its weights.

Rows are in order of time, with the censored last at a tied time. Tied censorings take Efron's
(1977) approximation, which amounts to averaging over them before any running total. Under
separation, or with fewer censorings than terms, the fit takes a ridge penalty (Verweij and van
Houwelingen 1994).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Floats
from rocwise.core.counts import run_edges
from rocwise.stats.models.algebra import serial_algebra

# Newton's method stops when its next step is under 1e-5 standard errors.
_CONVERGED = 1e-10
_MOST_STEPS = 200
_LARGEST_EXPONENT = 200
# This much penalty for each censoring only settles the coefficients of collinear terms.
_NEGLIGIBLE = 1e-9
# Hazards that differ by more than this ratio mean that a coefficient is running to infinity.
_SEPARATED = 1e7


class CoxTerms(NamedTuple):
    """A centred (terms, rows) matrix, and each coefficient's ridge penalty, if one is needed."""

    values: Floats
    penalties: Floats


def normal_scores(keys: Array) -> Floats:
    """Return the normal quantile of (mid-rank - 1/2) / n for each of the sorted keys."""
    from scipy.special import ndtri

    n = len(keys)
    if (edges := run_edges(keys)) is None:
        lower = ndtri((np.arange((n + 1) // 2) + 0.5) / n)
        return np.concatenate((lower, -lower[: n // 2][::-1]))
    scores: Floats = ndtri((edges[:-1] + edges[1:]) / (2 * n)).repeat(np.diff(edges))
    scores -= scores.mean()
    return scores


def covariate_terms(values: Array, n_labels: int | None) -> Iterator[Floats]:
    """Yield a number in standard deviations from its mean, or a centred indicator of each label."""
    if n_labels is not None:
        yield from (own - own.mean() for own in (values == code for code in range(n_labels)))
    elif values.min() < values.max():
        scaled = values / np.abs(values, dtype=float).max()
        yield (scaled - scaled.mean()) / scaled.std()


class _RiskSets(NamedTuple):
    """The places of the censorings, and the edges of their runs of tied times if any are tied."""

    places: Array
    edges: Array | None

    def tie_means(self, values: Floats) -> Floats:
        """Return a value for each censoring, averaged over those tied with it."""
        if self.edges is None:
            return values
        sizes = np.diff(self.edges)
        means: Floats = np.add.reduceat(values, self.edges[:-1]) / sizes
        return means.repeat(sizes)

    def totals(self, values: Floats) -> Floats:
        """Return the total of the rows at risk of each censoring."""
        end = int(self.places[-1]) + 1
        ended = values[:end]
        if self.edges is not None:
            ended = ended.copy()
            ended[self.places] = self.tie_means(ended.take(self.places))
        totals: Floats = ended[::-1].cumsum().take(end - 1 - self.places)
        totals += values[end:].sum()
        return totals

    def accrued(self, steps: Floats, n_rows: int) -> Floats:
        """Return each row's total of the steps of the censorings that it was at risk of."""
        running = np.append(0.0, steps).cumsum()
        totals = running.repeat(np.diff(self.places, prepend=0, append=n_rows))
        if self.edges is not None:
            totals[self.places] = self.tie_means(running[1:])
        return totals


class _CoxFit(NamedTuple):
    """The model at given coefficients.

    Each row has its `hazard_ratios` and its `cumulative` hazard. Each censoring has its step of the
    `baseline` hazard.
    """

    hazard_ratios: Floats
    cumulative: Floats
    baseline: Floats
    gradient: Floats
    information: Floats

    @classmethod
    def at(cls, coefficients: Floats, terms: CoxTerms, sets: _RiskSets) -> "_CoxFit":
        values, penalties = terms
        ratios = np.einsum("i,ij->j", coefficients, values)
        np.exp(ratios.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT, out=ratios), out=ratios)
        baseline = 1 / sets.totals(ratios)
        cumulative = sets.accrued(baseline, len(ratios))
        cumulative *= ratios
        means = np.array([sets.totals(term * ratios) * baseline for term in values])
        gradient = values.take(sets.places, axis=1).sum(axis=1) - means.sum(axis=1)
        information = (values * cumulative) @ values.T - means @ means.T + np.diag(penalties)
        gradient -= penalties * coefficients
        return cls(ratios, cumulative, baseline, gradient, information)


def _maximised(terms: CoxTerms, sets: _RiskSets) -> _CoxFit:
    """Maximise the penalised partial likelihood, which is strictly concave, by Newton's method."""
    coefficients = np.zeros(len(terms.values))
    fit, fraction = _CoxFit.at(coefficients, terms, sets), 1.0
    for _ in range(_MOST_STEPS):
        step = np.linalg.solve(fit.information, fit.gradient)
        if (slope := fit.gradient @ step) < _CONVERGED:
            break
        trial = _CoxFit.at(coefficients + fraction * step, terms, sets)
        # A step that goes well past the maximum along its line is halved.
        if trial.gradient @ step < -slope / 2:
            fraction /= 2
        else:
            coefficients, fit, fraction = coefficients + fraction * step, trial, 1.0
    return fit


@dataclass(frozen=True, eq=False)
class CoxCensoring:
    """The model of the censorings at `places`, whose `times` are given. It is fitted on demand."""

    build_terms: Callable[[], CoxTerms]
    places: Array
    times: Array

    @cached_property
    def _fit(self) -> tuple[_CoxFit, bool]:
        terms, sets = self.build_terms(), _RiskSets(self.places, run_edges(self.times))
        n_terms, n_censorings = len(terms.values), len(self.places)
        with serial_algebra():
            if n_censorings >= n_terms:
                slight = np.full(n_terms, _NEGLIGIBLE * n_censorings)
                fit = _maximised(terms._replace(penalties=slight), sets)
                if fit.hazard_ratios.max() < _SEPARATED * fit.hazard_ratios.min():
                    return fit, False
            return _maximised(terms, sets), True

    @property
    def is_penalised(self) -> bool:
        return self._fit[1]

    def log_weights(self, n_ended: int) -> Floats:
        """Return each row's cumulative hazard of censoring, to its own end or to the horizon."""
        fit = self._fit[0]
        baseline = fit.baseline[: self.places.searchsorted(n_ended)].sum()
        hazards: Floats = fit.hazard_ratios * baseline
        hazards[:n_ended] = fit.cumulative[:n_ended]
        return hazards
